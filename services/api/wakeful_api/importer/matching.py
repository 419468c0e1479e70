"""Which stored task each task of a backlog file is, after a person has edited the file.

The evidence is a task's key, title, place and description, and whether the stored task still
stands somewhere else. Where it is not enough, a finished task is not repeated, and a warning says
how to have the work done.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import Generic, TypeVar

from msgspec import Struct

from wakeful.domain.issues import ISSUE_SOURCE_PREFIX
from wakeful.domain.model import Status
from wakeful.foundation.keys import make_key, title_key
from wakeful.schemas.backlog import Backlog, BacklogTask, Namesake

_MOST_COMPARISONS = 20_000
_MOST_WARNINGS = 20
_ARTICLES = {"a", "an", "the"}
# Ticking a step changes no task, and neither do the lines in which a reader says where it stands.
_INCIDENTAL = re.compile(r"\[[ xX]\]|^Listed under: .*|^Part of: (?s:.*)", re.MULTILINE)


class StoredTask(Struct, frozen=True):
    id: int
    key: str
    source: str | None
    file_key: str | None
    title: str
    status: Status
    left_file: bool
    digest: str | None
    position: int
    place: str
    description: str
    """As the file last had it."""
    published: bool = False


class MatchResult(Struct, frozen=True):
    known: dict[str, StoredTask]
    """By key in the file. The file's other tasks are new."""
    repurposed: set[int]
    """The ids of those among them that ask for other work than they did."""
    gone: list[StoredTask]
    """They came from this file, and are ticked or no longer in it."""
    ticked: list[StoredTask]
    warnings: list[str]


_T = TypeVar("_T", BacklogTask | Namesake, StoredTask)


@dataclass(eq=False)
class _Item(Generic[_T]):
    """What is compared of a task, whether it is in the file or stored."""

    of: _T
    key: str

    @cached_property
    def name(self) -> str:
        return make_key(self.of.title)

    @cached_property
    def text(self) -> str:
        return " ".join(re.findall(r"\w+", _INCIDENTAL.sub("", self.of.description).lower()))

    @property
    def place(self) -> str:
        return self.of.place

    @property
    def heading(self) -> str:
        return self.of.place.rpartition("/")[2]

    @cached_property
    def id(self) -> str:
        """Its key, unless that comes from its title."""
        from_title = self.key.startswith(self.name) or self.key.startswith(title_key(self.of.title))
        return "" if from_title else self.key


_New = _Item[BacklogTask | Namesake]
_Old = _Item[StoredTask]
_Mark = Callable[[_New | _Old], Hashable]

# Strongest first. A mark of None pairs nothing.
_BY_TITLE: list[_Mark] = [
    lambda item: (item.name, item.place, item.text),
    lambda item: (item.name, item.text) if item.text else None,
    lambda item: (item.name, item.id) if item.id else None,
    lambda item: (item.name, item.place),
    lambda item: (item.name, item.heading),
    lambda item: item.name,
]


def match(backlog: Backlog, stored: Sequence[StoredTask]) -> MatchResult:
    if backlog.source.startswith(ISSUE_SOURCE_PREFIX):
        return _match_issues(backlog, stored)
    matcher = _Matcher(backlog, [known for known in stored if not _is_issue(known)])
    matcher.pair_within_the_file()
    matcher.pair_with_other_files()
    matcher.pair_through_typos()
    return matcher.result()


def _match_issues(backlog: Backlog, stored: Sequence[StoredTask]) -> MatchResult:
    """An issue is its number, whatever its words or its label have become."""
    issues = {known.file_key: known for known in stored if _is_issue(known)}
    known = {task.key: issues.pop(task.key) for task in backlog.tasks if task.key in issues}
    ticked = [issues[key] for key in backlog.ticked if key in issues]
    # A merge closes the issue before the gates hear of it, and on Gitea a merge into any branch.
    gone = [k for k in issues.values() if k.source == backlog.source and not k.published]
    return MatchResult(known=known, repurposed=set(), gone=gone, ticked=ticked, warnings=[])


def _is_issue(known: StoredTask) -> bool:
    return (known.source or "").startswith(ISSUE_SOURCE_PREFIX)


class _Matcher:
    def __init__(self, backlog: Backlog, stored: Sequence[StoredTask]) -> None:
        self.backlog = backlog
        self.tasks: list[_New] = [_Item(task, task.key) for task in backlog.tasks]
        self.namesakes: list[_New] = [_Item(other, other.key) for other in backlog.namesakes]
        latest_first = sorted(stored, key=lambda known: -known.id)
        self.stored: list[_Old] = [_Item(k, k.file_key or k.key) for k in latest_first]
        self.ours = [old for old in self.stored if old.of.source == backlog.source]
        self.pairs: dict[_New, _Old] = {}
        self.taken: set[_Old] = set()
        self.doubted: set[_New] = set()
        self.resembling: dict[_New, _Old] = {}
        self.renamed: set[str | None] = set()
        """The files of which this one is the successor."""

    def pair_within_the_file(self) -> None:
        self._pair(self.ours, lambda i: (i.key, i.of.title, i.place, i.of.description))
        self._pair_by_title(self.ours)
        self._pair(self.ours, lambda item: item.key, self.tasks)

    def pair_with_other_files(self) -> None:
        """A task has moved here only if its file has lost it, or this file is a copy of that."""
        others = [old for old in self.stored if old.of.source != self.backlog.source]
        if not others:
            return
        held = {source: set(names) for source, names in self.backlog.elsewhere.items()}
        common = {old.name for old in others} & {new.name for new in self.tasks}
        here = {(new.name, new.text) for new in self.tasks if new.name in common}
        sizes = Counter(old.of.source for old in others)
        shared = Counter(
            old.of.source for old in others if old.name in common and (old.name, old.text) in here
        )
        alike = {
            source
            for source, count in shared.items()
            if source
            and 2 * count > min(sizes[source], len(self.tasks))
            and (count > 1 or (sizes[source] == 1 and source not in held))
        }
        self.renamed = {source for source in alike if source not in held}
        free = [
            old
            for old in others
            if old.of.source in alike or old.name not in held.get(old.of.source or "", ())
        ]
        filed = [old for old in free if old.of.source]
        self._pair_by_title(filed)
        self._pair(free, lambda item: (item.key, item.name), self.tasks)
        keys = {old.key for old in filed}
        self._pair(
            filed, lambda i: (i.key, i.text) if i.key in keys and i.text else None, self.tasks
        )
        successors = [old for old in filed if old.of.source in self.renamed]
        self._pair(successors, lambda item: item.key, self.tasks)

    def pair_through_typos(self) -> None:
        ticked, sources = set(self.backlog.ticked), {self.backlog.source, *self.renamed}
        new = [task for task in self.tasks if task not in self.pairs]
        begun = [
            old
            for old in self._free(self.stored)
            if old.of.source in sources
            and old.of.status not in ("todo", "cancelled")
            and old.key not in ticked
        ]
        for task in new if len(new) * len(begun) <= _MOST_COMPARISONS else ():
            for old in self._free(begun):
                if not task.id and _same_but_for_typos(task, old) and self._join(task, old):
                    break
                if old.of.status == "done" and _reads_like(task.of.title, old.of.title):
                    self.resembling[task] = old
                    break

    def result(self) -> MatchResult:
        tasks = {new: self.pairs[new] for new in self.tasks if new in self.pairs}
        kept, ticked_keys = set(tasks.values()), set(self.backlog.ticked)
        ticked = {
            old for new, old in self.pairs.items() if isinstance(new.of, Namesake) and new.of.ticked
        }
        ticked.update(
            old
            for old in self._free(self.stored)
            if old.key in ticked_keys
            and (old.of.source == self.backlog.source or old.of.source in self.renamed)
        )
        gone = [
            old.of
            for old in reversed(self.stored)
            if old in ticked or (old.of.source == self.backlog.source and old not in kept)
        ]
        warnings = list(self._warnings())
        if more := len(warnings[_MOST_WARNINGS:]):
            warnings[_MOST_WARNINGS:] = [f"{more:,} more tasks are in doubt like these."]
        return MatchResult(
            known={new.key: old.of for new, old in tasks.items()},
            repurposed={old.of.id for new, old in tasks.items() if _is_repurposed(new, old)},
            gone=gone,
            ticked=[old.of for old in ticked],
            warnings=warnings,
        )

    def _free(self, among: Iterable[_Old]) -> Iterator[_Old]:
        return (old for old in among if old not in self.taken)

    def _pair_by_title(self, among: Sequence[_Old]) -> None:
        # A name that only one item on each side has needs no other evidence, which is costly.
        olds = list(self._free(among))
        news = [new for new in (*self.tasks, *self.namesakes) if olds and new not in self.pairs]
        if not news:
            return
        uses = Counter(old.name for old in olds)
        alone = {old.name: old for old in olds if uses[old.name] == 1}
        rivals = Counter(new.name for new in news)
        for new in news:
            if rivals[new.name] == 1 and new.name in alone:
                self._join(new, alone[new.name])
        if left := [new for new in news if new.name in uses and new not in self.pairs]:
            for mark in _BY_TITLE:
                self._pair(olds, mark, left)

    def _pair(self, among: Iterable[_Old], mark: _Mark, items: Sequence[_New] = ()) -> None:
        """Pair off items that have one mark: the file's in its order, with the latest stored."""
        items = [new for new in items or (*self.tasks, *self.namesakes) if new not in self.pairs]
        olds: defaultdict[Hashable, list[_Old]] = defaultdict(list)
        for old in self._free(among) if items else ():
            olds[mark(old)].append(old)
        olds.pop(None, None)
        news: defaultdict[Hashable, list[_New]] = defaultdict(list)
        for new in items if olds else ():
            if (marked := mark(new)) in olds:
                news[marked].append(new)
        for marked, rivals in news.items():
            for new, old in zip(rivals, olds[marked], strict=False):
                if self._join(new, old) and len(rivals) > len(olds[marked]):
                    self.doubted.add(new)

    def _join(self, new: _New, old: _Old) -> bool:
        if old.of.status != "todo" and self._is_other_work(new, old):
            return False
        self.pairs[new] = old
        self.taken.add(old)
        return True

    def _is_other_work(self, new: _New, old: _Old) -> bool:
        if old.of.status in ("cancelled", "reverted") and not _asks_the_same(new, old):
            return True
        at_home = old.of.source == self.backlog.source or old.of.source in self.renamed
        if at_home and new.id and new.key == old.key:
            return False
        return (not at_home or new.heading != old.heading) and _has_other_text(new, old)

    def _warnings(self) -> Iterator[str]:
        new_work = any(new not in self.pairs for new in self.tasks)
        finished = {o.name: o for o in self.stored if new_work and o.of.status == "done"}
        spare = {(other.name, other.text) for other in self.namesakes if other not in self.pairs}
        for new in self.tasks:
            assert isinstance(new.of, BacklogTask)
            at = self.backlog.source + (f":{new.of.line}" if new.of.line else "")
            if old := self.pairs.get(new):
                has_double = spare and new.text and (new.name, new.text) in spare
                if old.of.status == "done" and (has_double or self._is_doubtful(new, old)):
                    yield (
                        f'{at}: "{new.of.title}" is taken as the finished task {old.of.key} '
                        f'("{old.of.title}" in {old.of.source or "no file"}), and is not done '
                        "again. If it is new work, reword its title and give it a new id, as in "
                        f'"id: {old.of.key}-again".'
                    )
            elif old := finished.get(new.name) or self.resembling.get(new):
                yield (
                    f'{at}: "{new.of.title}" is taken as a new task, though it reads like the '
                    f'finished {old.of.key} ("{old.of.title}" in {old.of.source or "no file"}). '
                    "If they are one, tick it and import the file again."
                )

    def _is_doubtful(self, new: _New, old: _Old) -> bool:
        if new in self.doubted or new.of.title != old.of.title:
            return True
        if old.of.source != self.backlog.source and old.of.source not in self.renamed:
            return True
        if (new.key, new.place, new.of.description) == (old.key, old.place, old.of.description):
            return False
        return new.id != old.id or new.text != old.text or (new.place != old.place and not new.text)


def _is_repurposed(new: _New, old: _Old) -> bool:
    if (new.of.title, new.of.description) == (old.of.title, old.of.description):
        return False
    # A person rewrites the description of a blocked task to help it on, so that alone keeps it.
    was_away = old.of.left_file or new.heading != old.heading
    return not _asks_the_same(new, old) or (was_away and _has_other_text(new, old))


def _asks_the_same(new: _New, old: _Old) -> bool:
    if new.of.title == old.of.title or (new.text and new.text == old.text):
        return True
    return _one_holds_the_other(_words(new), _words(old)) or _same_but_for_typos(new, old)


def _has_other_text(new: _New, old: _Old) -> bool:
    if new.of.description == old.of.description:
        return False
    return not _one_holds_the_other(_stems(new.text), _stems(old.text))


def _stems(text: str) -> list[str]:
    """So that "write" and "writes" are one word."""
    return [re.sub(r"(?<=\w{3})(e?s|e?d|ing|e)$", "", word) for word in text.split()]


def _one_holds_the_other(one: list[str], other: list[str]) -> bool:
    return set(one) <= set(other) or set(other) <= set(one)


def _words(item: _New | _Old) -> list[str]:
    return [word for word in item.name.split("-") if word not in _ARTICLES]


def _reads_like(one: str, other: str) -> bool:
    return SequenceMatcher(None, one, other).ratio() > 0.8


def _same_but_for_typos(new: _New, old: _Old) -> bool:
    """Strict, since "login" and "logout", or "v1" and "v2", are different work."""
    ours, theirs = _words(new), _words(old)
    return len(ours) == len(theirs) and all(map(_same_word, ours, theirs))


def _same_word(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    if one == other or len(short) < 5 or not (one + other).isalpha():
        return one == other
    dropped = (long[:i] + long[i + 1 :] for i in range(1, len(long) - 1))
    swapped = (long[:i] + long[i + 1] + long[i] + long[i + 2 :] for i in range(len(long) - 1))
    return short in {*dropped, *swapped}
