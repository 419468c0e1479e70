"""Works out which statements a change really adds or alters."""

import keyword
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import pairwise

from wakeful_gates.checks import file_kinds, syntax
from wakeful_gates.checks.diff import ChangedFile, Diff
from wakeful_gates.checks.statements.grammars import read_with_grammar
from wakeful_gates.checks.statements.python import read_python
from wakeful_gates.checks.statements.statement import CodeStatement, Source

_MAX_CHARACTERS = 500_000
_OTHER_LANGUAGES = re.compile(
    r"\.(vue|svelte|rb|php|java|kt|scala|cs|swift|c|cc|cpp|h|pyx|exs?|lua|dart|zig|sh)$"
)
_NOT_PRODUCT = re.compile(
    r"(^|/)(_?(bench(mark)?|demo|example|sample|script|fixture)s?|vendor|third_party|dist"
    r"|migrations|alembic|typings|test[_-]?(utils?|helpers?|d)|\.[^/]+)/"
    r"|^(bin|tools?|tasks|build|ci|hack|perf|fuzz\w*|website|site)/"
    r"|(^|/)(\.[^/]+|setup\.py|\w*(nox|gulp|Grunt|fab|mage)file\.\w+|manage\.py|__main__\.py)$"
    r"|^(tasks|build|hatch_build|bench\w*)\.\w+$|[.-](config|conf|d|test-d|min|stories|bench|pb)\.\w+$"
)
_GENERATED = re.compile(r"DO NOT EDIT|@generated")
_KEYWORDS = "|".join([*keyword.kwlist, "true|false|null|nil|undefined|throw|await|defer|go"])
_NAME = re.compile(rf"(?!({_KEYWORDS})$)[^\W\d]\w*")
_VALUE = re.compile(r"""[bf]?["'`]|[\d<>!]|([Tt]rue|[Ff]alse|None|null|nil|not)$""")
_PROSE = re.compile(r"""[bf]?["'`].*\w\W* .*""", re.S)
_REPORTS = re.compile(
    r"raise|throw|assert|panic|fail|warn|print|echo|console|log(ger|ging)?$|error|message|msg", re.I
)
"""In a statement with such a word, a string of several words is a message and not data."""

_Shape = tuple[str, ...]


@dataclass
class CodeChange:
    """A changed file of source code. A side on which the file does not exist is empty."""

    file: ChangedFile
    old: Source
    new: Source
    changed: list[CodeStatement] = field(default_factory=list)
    """The statements that are new or altered, and not merely moved, renamed or reworded."""
    replacing: set[CodeStatement] = field(default_factory=set)
    """Those of `changed` that stand where an old statement was removed."""
    rewritten: set[CodeStatement] = field(default_factory=set)
    """Those of `replacing` that have no value or comparison which the removed statements lacked."""

    @property
    def path(self) -> str:
        return self.file.path


def is_source(path: str) -> bool:
    """Return whether a file is source code, in any common language."""
    return _is_readable(path) or bool(_OTHER_LANGUAGES.search(path))


def _is_readable(path: str) -> bool:
    return path.endswith(".py") or syntax.has_grammar(path)


def is_product_code(file: ChangedFile) -> bool:
    """Return False for a test, an example, a script, a build file or generated code."""
    others = (file_kinds.is_test, file_kinds.is_documentation, _NOT_PRODUCT.search)
    generated = _GENERATED.search((file.old or file.new or "")[:1000])
    return not generated and not any(other(file.path) for other in others)


def read_code_changes(diff: Diff) -> list[CodeChange]:
    """Return a CodeChange for each file of source code that can be parsed on both sides."""
    changes = []
    for file in diff.files:
        if _is_readable(file.path):
            old, new = (read_source(file.path, text or "") for text in (file.old, file.new))
            if old and new:
                changes.append(CodeChange(file, old, new))
    defined = {name for change in changes for name in _defined_names(change.new)}
    removed = Counter(shape for change in changes for shape in _align(change, defined))
    for change in changes:
        candidates, change.changed = change.changed, []
        for statement in candidates:
            if removed[shape := _shape(statement)]:
                removed[shape] -= 1
            else:
                change.changed.append(statement)
        change.replacing &= set(change.changed)
    return changes


def read_source(path: str, text: str) -> Source | None:
    if len(text) > _MAX_CHARACTERS:
        return None
    try:
        return read_python(text) if path.endswith(".py") else read_with_grammar(path, text)
    except (RecursionError, MemoryError, ValueError):
        # Python refuses to write out a number that has thousands of digits.
        return None


def _defined_names(source: Source) -> Iterator[str]:
    for statement in source.statements:
        if statement.kind in ("function", "class", "declaration"):
            yield from statement.tokens
        else:
            yield from (name for name, after in pairwise(statement.tokens) if after in ("=", ":="))


def _align(change: CodeChange, defined: set[str]) -> list[_Shape]:
    """Fill in the statements that differ from the old file's. Return the shapes of those removed.

    If the file loses one name and gains one that is `defined`, that may be a rename, so the two
    count as equal.
    """
    old, new = change.old.statements, change.new.statements
    old_words, new_words = ({t for s in side for t in s.tokens} for side in (old, new))
    differing = (old_words - new_words) | ((new_words - old_words) & defined)
    renamed = set(filter(_NAME.fullmatch, differing))
    before, after = ([_shape(statement, renamed) for statement in side] for side in (old, new))
    matcher = SequenceMatcher(None, before, after, autojunk=len(new) > 3000)
    removed = []
    for verb, old_start, old_end, start, end in matcher.get_opcodes():
        if verb != "equal":
            removed += [_shape(statement) for statement in old[old_start:old_end]]
            change.changed += new[start:end]
            # Where a few statements give way to many, only those that begin alike replace them.
            openings = {statement.tokens[:1] for statement in old[old_start:old_end]}
            grows = end - start > old_end - old_start
            replacing = [s for s in new[start:end] if not grows or s.tokens[:1] in openings]
            change.replacing.update(replacing)
            values = _values(before[old_start:old_end])
            change.rewritten.update(s for s in replacing if _values([_shape(s)]) <= values)
    return removed


def _values(shapes: list[_Shape]) -> set[str]:
    return {token for shape in shapes for token in shape if _VALUE.match(token)}


def _shape(statement: CodeStatement, renamed: Collection[str] = ()) -> _Shape:
    """Return what must stay the same for a statement to count as unchanged, wherever it moves."""
    reports = any(_REPORTS.search(token) for token in statement.tokens if token.isidentifier())
    tokens = (
        "_" if token in renamed else '""' if reports and _PROSE.fullmatch(token) else token
        for token in statement.tokens
    )
    # The same statement means something else once it runs after an error.
    in_handler = statement.parent and statement.parent.kind == "handler"
    return ("handler" if in_handler else "", *tokens)
