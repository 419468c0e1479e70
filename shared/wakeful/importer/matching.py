"""Decides which stored task each task of a backlog file is, after the user has edited the file.

Tasks rarely have stable ids: users reword, renumber and move them, and rename whole files. So this
module pairs the file's tasks ("new") with stored tasks ("old") on the evidence that there is. It
does no I/O. There are three passes, and each sees only what earlier passes left unpaired:

1. Tasks stored from this file: those that are unchanged, then by title, then by key.
2. Tasks stored from other files or added by hand, unless their own file still has them.
3. Started or finished tasks whose titles differ only by a typo.

`_is_different_work` can veto any pair. What is left in the file is new, and what is left of the
file's stored tasks has been removed. Where the evidence is weak, a finished task is not repeated,
and a warning says how to have the work done.

The file's namesakes compete for stored tasks too. A namesake is an item that is not to be done,
such as a ticked one, but has the title of a task that is. If it takes the stored task, the task
with the same title is new work.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import Generic, TypeVar

from msgspec import Struct

from wakeful.db.importing import StoredTask
from wakeful.domain.issues import source_kind
from wakeful.foundation.keys import make_key, title_key
from wakeful.schemas.backlog import Backlog, BacklogTask, Namesake

_MAX_TYPO_COMPARISONS = 20_000
_MAX_WARNINGS = 20
_ARTICLES = {"a", "an", "the"}
# These parts of a description can change while the work stays the same: the checkboxes of its
# steps, and the lines that a backlog reader adds to say where the task was listed.
_INCIDENTAL = re.compile(r"\[[ xX]\]|^Listed under: .*|^Part of: (?s:.*)", re.MULTILINE)


class MatchResult(Struct, frozen=True):
    matched: dict[str, StoredTask]
    """The stored tasks, by their keys in the file. The file's other tasks are new."""
    repurposed: set[int]
    """The ids of matched tasks that now ask for different work."""
    removed: list[StoredTask]
    """Tasks that came from this file, and are now ticked or no longer in it."""
    ticked: list[StoredTask]
    warnings: list[str]


_T = TypeVar("_T", BacklogTask | Namesake, StoredTask)


@dataclass(eq=False)
class _Item(Generic[_T]):
    """A task from the file or the database, with the normalised forms in which it is compared."""

    task: _T
    key: str
    """Its key in its file."""

    @cached_property
    def slug(self) -> str:
        """Its title, without case or punctuation."""
        return make_key(self.task.title)

    @cached_property
    def text(self) -> str:
        """Its description, without case, punctuation or incidental parts."""
        return " ".join(re.findall(r"\w+", _INCIDENTAL.sub("", self.task.description).lower()))

    @property
    def heading(self) -> str:
        """The nearest heading above it. Its `place` also includes the outer headings."""
        return self.task.place.rpartition("/")[2]

    @cached_property
    def label(self) -> str:
        """The id or label that the user gave it, or "" if its key was made from its title."""
        if self.key.startswith(self.slug) or self.key.startswith(title_key(self.task.title)):
            return ""
        return self.key


_New = _Item[BacklogTask | Namesake]
_Old = _Item[StoredTask]
_Rule = Callable[[_New | _Old], Hashable]
"""A rule pairs two items if it gives the same value for both, unless that value is None."""

_SAME_TITLE_RULES: list[_Rule] = [
    lambda item: (item.slug, item.task.place, item.text),
    lambda item: (item.slug, item.text) if item.text else None,
    lambda item: (item.slug, item.label) if item.label else None,
    lambda item: (item.slug, item.task.place),
    lambda item: (item.slug, item.heading),
    lambda item: item.slug,
]
"""How to choose among several items with one title, from the strongest evidence to the weakest."""


def match_tasks(backlog: Backlog, stored: Sequence[StoredTask]) -> MatchResult:
    """Pair the backlog's tasks with the project's stored tasks."""
    if kind := source_kind(backlog.source):
        return _match_issues(backlog, [task for task in stored if source_kind(task.source) == kind])
    matcher = _Matcher(backlog, [task for task in stored if not source_kind(task.source)])
    matcher.pair_within_file()
    matcher.pair_with_other_files()
    matcher.pair_despite_typos()
    return matcher.build_result()


def _match_issues(backlog: Backlog, stored: Sequence[StoredTask]) -> MatchResult:
    """Match a tracker's issues by key alone, however their text or labels have changed."""
    issues = {task.file_key: task for task in stored}
    matched = {task.key: issues.pop(task.key) for task in backlog.tasks if task.key in issues}
    ticked = [issues[key] for key in backlog.ticked if key in issues]
    # A task with an open pull request stays when its issue closes. A merge closes the issue before
    # the gates learn of it, and on Gitea so does a merge into any branch.
    removed = [old for old in issues.values() if old.source == backlog.source and not old.published]
    return MatchResult(matched, repurposed=set(), removed=removed, ticked=ticked, warnings=[])


class _Matcher:
    """The pairs that have been made so far, and the passes that add to them."""

    def __init__(self, backlog: Backlog, stored: Sequence[StoredTask]) -> None:
        self.backlog = backlog
        self.tasks: list[_New] = [_Item(task, task.key) for task in backlog.tasks]
        self.namesakes: list[_New] = [_Item(other, other.key) for other in backlog.namesakes]
        latest_first = sorted(stored, key=lambda task: -task.id)
        self.stored: list[_Old] = [_Item(task, task.file_key or task.key) for task in latest_first]
        self.own_sources: set[str | None] = {backlog.source}
        """This file's name, and the names that it had before it was renamed."""
        self.pairs: dict[_New, _Old] = {}
        self.taken: set[_Old] = set()
        self.contested: set[_New] = set()
        """Paired items that were chosen over an equally good rival only by their order."""
        self.lookalikes: dict[_New, _Old] = {}
        """For an unpaired task, a finished task with a similar title."""

    def pair_within_file(self) -> None:
        """Pair with the tasks that were stored from this file."""
        olds = [old for old in self.stored if old.task.source == self.backlog.source]
        self._pair(olds, lambda i: (i.key, i.task.title, i.task.place, i.task.description))
        self._pair_by_title(olds)
        self._pair(olds, lambda item: item.key, self.tasks)

    def pair_with_other_files(self) -> None:
        """Pair with tasks that moved here: their file has lost them, or this file is its copy."""
        others = [old for old in self.stored if old.task.source != self.backlog.source]
        if not others:
            return
        existing = {source: set(slugs) for source, slugs in self.backlog.elsewhere.items()}
        originals = self._find_original_files(others)
        self.own_sources |= originals - existing.keys()
        movable = [
            old
            for old in others
            if old.task.source in originals
            or old.slug not in existing.get(old.task.source or "", ())
        ]
        from_files = [old for old in movable if old.task.source]
        self._pair_by_title(from_files)
        # A task that was added by hand must have the same key as well as the same title.
        self._pair(movable, lambda item: (item.key, item.slug), self.tasks)
        # Unrelated files reuse keys such as T001, so a key also needs the same description...
        keys = {old.key for old in from_files}
        self._pair(
            from_files, lambda i: (i.key, i.text) if i.key in keys and i.text else None, self.tasks
        )
        # ...unless the task's file is this file under an earlier name.
        renamed = [old for old in from_files if old.task.source in self.own_sources]
        self._pair(renamed, lambda item: item.key, self.tasks)

    def pair_despite_typos(self) -> None:
        """Pair with started tasks whose titles were misspelt, and note titles that are similar."""
        ticked = set(self.backlog.ticked)
        news = [new for new in self.tasks if new not in self.pairs]
        started = [
            old
            for old in self._filter_unpaired(self.stored)
            if old.task.source in self.own_sources
            and old.task.status not in ("todo", "cancelled")
            and old.key not in ticked
        ]
        if len(news) * len(started) > _MAX_TYPO_COMPARISONS:
            return
        for new in news:
            for old in self._filter_unpaired(started):
                if not new.label and _differ_by_typos(new, old) and self._try_pair(new, old):
                    break
                if old.task.status == "done" and _are_similar(new.task.title, old.task.title):
                    self.lookalikes[new] = old
                    break

    def build_result(self) -> MatchResult:
        pairs = {new: self.pairs[new] for new in self.tasks if new in self.pairs}
        kept, ticked = set(pairs.values()), self._find_ticked()
        removed = [
            old.task
            for old in reversed(self.stored)
            if old in ticked or (old.task.source == self.backlog.source and old not in kept)
        ]
        warnings = list(self._generate_warnings())
        if more := len(warnings[_MAX_WARNINGS:]):
            warnings[_MAX_WARNINGS:] = [f"{more:,} more tasks are in doubt like these."]
        return MatchResult(
            matched={new.key: old.task for new, old in pairs.items()},
            repurposed={old.task.id for new, old in pairs.items() if _is_repurposed(new, old)},
            removed=removed,
            ticked=[old.task for old in ticked],
            warnings=warnings,
        )

    def _find_original_files(self, others: Sequence[_Old]) -> set[str]:
        """Return the files that this file is a copy of, or was renamed from.

        More than half of the smaller file's tasks must be in both, with the same description. One
        shared task is enough only if it was the other file's only task, and that file is gone.
        """
        slugs = {old.slug for old in others} & {new.slug for new in self.tasks}
        here = {(new.slug, new.text) for new in self.tasks if new.slug in slugs}
        sizes = Counter(old.task.source for old in others)
        shared = Counter(
            o.task.source for o in others if o.slug in slugs and (o.slug, o.text) in here
        )
        return {
            source
            for source, count in shared.items()
            if source
            and 2 * count > min(sizes[source], len(self.tasks))
            and (count > 1 or (sizes[source] == 1 and source not in self.backlog.elsewhere))
        }

    def _find_ticked(self) -> set[_Old]:
        """Return the stored tasks that the file ticks, either as a namesake or by key."""
        keys = set(self.backlog.ticked)
        unpaired = self._filter_unpaired(self.stored)
        return {
            *(o for n, o in self.pairs.items() if isinstance(n.task, Namesake) and n.task.ticked),
            *(old for old in unpaired if old.key in keys and old.task.source in self.own_sources),
        }

    def _filter_unpaired(self, olds: Iterable[_Old]) -> Iterator[_Old]:
        return (old for old in olds if old not in self.taken)

    def _pair_by_title(self, candidates: Sequence[_Old]) -> None:
        olds = list(self._filter_unpaired(candidates))
        news = [new for new in (*self.tasks, *self.namesakes) if olds and new not in self.pairs]
        if not news:
            return
        # A title that occurs once on each side needs no other evidence, which is slow to compute.
        old_counts, new_counts = Counter(o.slug for o in olds), Counter(n.slug for n in news)
        unique = {old.slug: old for old in olds if old_counts[old.slug] == 1}
        for new in news:
            if new_counts[new.slug] == 1 and new.slug in unique:
                self._try_pair(new, unique[new.slug])
        if ambiguous := [new for new in news if new.slug in old_counts and new not in self.pairs]:
            for rule in _SAME_TITLE_RULES:
                self._pair(olds, rule, ambiguous)

    def _pair(self, olds: Iterable[_Old], rule: _Rule, news: Sequence[_New] = ()) -> None:
        """Pair the items on which a rule agrees. By default `news` is every task and namesake.

        If several items tie, the first in the file gets the latest stored task, and so on.
        """
        news = [new for new in news or (*self.tasks, *self.namesakes) if new not in self.pairs]
        if not news:
            return
        old_groups: defaultdict[Hashable, list[_Old]] = defaultdict(list)
        for old in self._filter_unpaired(olds):
            old_groups[rule(old)].append(old)
        old_groups.pop(None, None)
        new_groups: defaultdict[Hashable, list[_New]] = defaultdict(list)
        for new in news:
            if old_groups and (value := rule(new)) in old_groups:
                new_groups[value].append(new)
        for value, rivals in new_groups.items():
            for new, old in zip(rivals, old_groups[value], strict=False):
                if self._try_pair(new, old) and len(rivals) > len(old_groups[value]):
                    self.contested.add(new)

    def _try_pair(self, new: _New, old: _Old) -> bool:
        if self._is_different_work(new, old):
            return False
        self.pairs[new] = old
        self.taken.add(old)
        return True

    def _is_different_work(self, new: _New, old: _Old) -> bool:
        """Return whether to veto a pair, because the stored task's history is of other work."""
        if old.task.status == "todo":
            return False
        if old.task.status in ("cancelled", "reverted") and not _is_same_request(new, old):
            return True
        same_file = old.task.source in self.own_sources
        if same_file and new.label and new.key == old.key:
            return False
        has_moved = not same_file or new.heading != old.heading
        return has_moved and _has_unrelated_text(new, old)

    def _generate_warnings(self) -> Iterator[str]:
        """Yield a warning wherever a wrong guess would skip new work, or repeat finished work."""
        has_new_work = any(new not in self.pairs for new in self.tasks)
        finished = {o.slug: o for o in self.stored if has_new_work and o.task.status == "done"}
        twins = {(other.slug, other.text) for other in self.namesakes if other not in self.pairs}
        for new in self.tasks:
            assert isinstance(new.task, BacklogTask)
            at = self.backlog.source + (f":{new.task.line}" if new.task.line else "")
            if old := self.pairs.get(new):
                has_twin = twins and new.text and (new.slug, new.text) in twins
                if old.task.status == "done" and (has_twin or self._is_doubtful(new, old)):
                    yield (
                        f'{at}: "{new.task.title}" is taken as the finished task {_describe(old)}, '
                        "and is not done again. If it is new work, reword its title and give it a "
                        f'new id, as in "id: {old.task.key}-again".'
                    )
            elif old := finished.get(new.slug) or self.lookalikes.get(new):
                yield (
                    f'{at}: "{new.task.title}" is taken as a new task, though it reads like the '
                    f"finished {_describe(old)}. If it is that task, tick it and import again."
                )

    def _is_doubtful(self, new: _New, old: _Old) -> bool:
        """Return whether enough has changed that a paired task might be new work after all."""
        if new in self.contested or new.task.title != old.task.title:
            return True
        if old.task.source not in self.own_sources:
            return True
        has_moved = new.task.place != old.task.place
        if not has_moved and (new.key, new.task.description) == (old.key, old.task.description):
            return False
        return new.label != old.label or new.text != old.text or (has_moved and not new.text)


def _describe(old: _Old) -> str:
    return f'{old.task.key} ("{old.task.title}" in {old.task.source or "no file"})'


def _is_repurposed(new: _New, old: _Old) -> bool:
    """Return whether a paired task now asks for different work, so that its saved work is stale."""
    if (new.task.title, new.task.description) == (old.task.title, old.task.description):
        return False
    # Users rewrite a blocked task's description to help it along, so that alone is not enough.
    has_moved = old.task.left_file or new.heading != old.heading
    return not _is_same_request(new, old) or (has_moved and _has_unrelated_text(new, old))


def _is_same_request(new: _New, old: _Old) -> bool:
    """Return whether the descriptions are the same, or the titles are nearly so."""
    if new.task.title == old.task.title or (new.text and new.text == old.text):
        return True
    return _either_contains(_split_title(new), _split_title(old)) or _differ_by_typos(new, old)


def _has_unrelated_text(new: _New, old: _Old) -> bool:
    """Return whether each description has a word that the other lacks."""
    if new.task.description == old.task.description:
        return False
    return not _either_contains(_stem_words(new.text), _stem_words(old.text))


def _stem_words(text: str) -> list[str]:
    """Strip common endings, so that "write" and "writes" count as one word."""
    return [re.sub(r"(?<=\w{3})(e?s|e?d|ing|e)$", "", word) for word in text.split()]


def _either_contains(one: list[str], other: list[str]) -> bool:
    return set(one) <= set(other) or set(other) <= set(one)


def _split_title(item: _New | _Old) -> list[str]:
    return [word for word in item.slug.split("-") if word not in _ARTICLES]


def _are_similar(one: str, other: str) -> bool:
    return SequenceMatcher(None, one, other).ratio() > 0.8


def _differ_by_typos(new: _New, old: _Old) -> bool:
    """Return whether the titles have the same words, apart from articles and typos."""
    new_words, old_words = _split_title(new), _split_title(old)
    return len(new_words) == len(old_words) and all(map(_is_same_word, new_words, old_words))


def _is_same_word(one: str, other: str) -> bool:
    """Allow one dropped inner letter or one swapped pair, in words of five letters or more.

    This is strict, because "login" and "logout", or "v1" and "v2", are different work.
    """
    short, long = sorted((one, other), key=len)
    if one == other or len(short) < 5 or not (one + other).isalpha():
        return one == other
    dropped = (long[:i] + long[i + 1 :] for i in range(1, len(long) - 1))
    swapped = (long[:i] + long[i + 1] + long[i] + long[i + 2 :] for i in range(len(long) - 1))
    return short in {*dropped, *swapped}
