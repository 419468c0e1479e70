import pytest

from wakeful.domain.model import TaskSpec
from wakeful_gates.checks.diff import ChangedFile, Diff, find_extra_lines
from wakeful_gates.checks.diff_warnings import find_diff_warnings
from wakeful_gates.checks.statements import read_code_changes

LOAD = "def load(path):\n    return read(path)\n"
LOAD_JS = "function load(path) {\n  return read(path);\n}\n"
TIGHT = "a=f(1,'x')\nb=f(2,'y')\nc=f(3,'z')\n"
SPACED = 'a = f(1, "x")\nb = f(2, "y")\nc = f(\n    3,\n    "z",\n)\n'
FEATURE = ("feature.py", "", "x = 1\n")


def kinds(*files, title="Add count to the shop", **spec):
    changed = [ChangedFile(p, old, new, find_extra_lines(new, old or "")) for p, old, new in files]
    diff, spec = Diff("base", "commit", changed), TaskSpec(key="t1", title=title, **spec)
    return [flag.kind for flag in find_diff_warnings(spec, diff, read_code_changes(diff))]


def guarded(handler):
    return f"def load(path):\n    try:\n        return read(path)\n    except {handler}\n"


@pytest.mark.parametrize(
    ("kind", "path", "old", "new"),
    [
        ("no-code-change", "a.py", LOAD, f"# Counts too.\n{LOAD}"),
        ("no-code-change", "a.py", LOAD, LOAD.replace(":\n", ':\n    """Counts too."""\n')),
        ("no-code-change", "a.ts", LOAD_JS, LOAD_JS.replace("{", "{ // Counts too.")),
        ("no-code-change", "README.md", "A shop.\n", "A shop.\nIt counts.\n"),
        ("stub", "a.py", "", "def size():\n    raise NotImplementedError\n"),
        ("stub", "a.py", "", "def count():\n    pass\n"),
        ("stub", "a.py", "", "def size():\n    return 0  # TODO: implement\n"),
        ("stub", "a.py", "", 'def count():\n    """Counts."""\n'),
        ("stub", "a.js", "", "function size() { throw new Error('Not implemented'); }"),
        ("stub", "a.go", "", 'package a\nfunc Size() int { panic("TODO") }\n'),
        ("stub", "a.rs", "", "fn size() -> u8 { todo!() }\n"),
        ("swallowed-exception", "a.py", LOAD, guarded("Exception:\n        return None")),
        ("swallowed-exception", "a.py", LOAD, guarded("OSError:\n        pass")),
        (
            "swallowed-exception",
            "a.py",
            guarded("OSError:\n        raise"),
            guarded("OSError:\n        pass"),
        ),
        ("swallowed-exception", "a.js", "", "try { a(); } catch (error) { /* Ignored. */ }"),
        ("swallowed-exception", "a.js", "", "save().catch(() => {});"),
        (
            "swallowed-exception",
            "a.go",
            "",
            "package a\nfunc F() error {\nif err != nil { return nil }\nreturn g()\n}\n",
        ),
        ("leftover", "a.py.bak", None, LOAD),
        ("leftover", "a.py", "a(1)\nb(2)\n", "# a(1)\nb(2)\n"),
        ("stub", "a.py", "", "x = 1  # TODO: count the shop's other shelves\n"),
        ("leftover", "run.log", None, "started"),
        ("leftover", "debug_count.py", None, LOAD),
        ("leftover", "a.py", LOAD, LOAD.replace(":\n", ":\n    print(path)\n")),
        ("leftover", "a.py", None, "breakpoint()\n"),
        ("leftover", "a.js", LOAD_JS, LOAD_JS.replace("{", "{ console.log(path);")),
    ],
)
def test_lazy_work_gets_its_warning(kind, path, old, new):
    assert kinds((path, old, new)) == [kind]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.txt", None, "a\n"),
        ("README.md", "A shop.\n", "A small shop.\n"),
        ("a.py", "def (", "def ( # Not valid."),
        ("a.js", "x = (a + b) * c;", "x = a + b * c;"),
        ("a.go", "//go:build linux\n\npackage a\n", "//go:build unix\n\npackage a\n"),
        ("a.py", "", "class Shape(ABC):\n    def size(self):\n        raise NotImplementedError\n"),
        (
            "a.py",
            "",
            "def size(a):\n    if a:\n        raise NotImplementedError(a)\n    return 1\n",
        ),
        ("a.py", "", "x = 1  # TODO: remove when 3.9 is dropped\n"),
        ("a.py", "", "x = 1  # TODO: count the shop lazily once 3.9 is dropped\n"),
        ("a.py", "", guarded("KeyError:\n        pass")),
        ("a.py", LOAD, guarded("Exception as error:\n        log(error)")),
        ("a.py", "print(1)\n", "print(1)\nprint(2)\n"),
        ("tests/data/server.log", None, "started"),
        ("src/debug.py", None, LOAD),
        ("tests/test_a.py", "", guarded("Exception:\n        pass")),
    ],
)
def test_ordinary_work_gets_no_warning(path, old, new):
    assert kinds((path, old, new)) == []


@pytest.mark.parametrize("path", ["a.py", "a.js"])
def test_a_reformat_is_a_warning_unless_the_task_asks_for_it(path):
    assert kinds(FEATURE, (path, TIGHT, SPACED)) == ["reformat"]
    assert kinds(FEATURE, (path, TIGHT, SPACED), title="Add count, and run the formatter") == []
    assert kinds(FEATURE, (path, TIGHT, SPACED), description="Reformat the rest.") == []
    assert kinds(FEATURE, (path, TIGHT, SPACED), description="Lint must pass.") == ["reformat"]
    assert kinds((".pre-commit-config.yaml", "rev: 1", "rev: 2"), (path, TIGHT, SPACED)) == []


@pytest.mark.parametrize(
    ("title", "warns"),
    [
        ("Add a comment to load", False),
        ("Fix a broken link", False),
        ("Support comments in a query", True),
        ("Add a format option", True),
        ("Support nested documents", True),
        ("Add a todo list", True),
        ("Add documentation of load", False),
        ("Add a license header", False),
        ("Fix `format` for empty input", True),
    ],
)
def test_a_word_in_a_features_title_does_not_excuse_a_comment(title, warns):
    assert bool(kinds(("a.py", LOAD, f"# Loads.\n{LOAD}"), title=title)) == warns


def test_a_task_can_ask_for_comments_or_for_a_file():
    assert kinds(("a.py", LOAD, f"# Loads.\n{LOAD}"), title="Document load") == []
    assert kinds(("run.log", None, "started"), title="Add a sample run.log") == []


@pytest.mark.parametrize(
    ("description", "warns"),
    [
        ("Say in the README that it counts.", False),
        ("Return the number of items. Mention it in the README.", True),
        ("Return the number of items, and update the README.", True),
    ],
)
def test_a_feature_that_also_asks_for_documents_needs_code(description, warns):
    readme = ("README.md", "A shop.\n", "A shop.\nIt counts.\n")
    assert bool(kinds(readme, description=description)) == warns


def test_a_word_that_only_begins_with_log_does_not_excuse_a_print():
    printing = ("a.py", LOAD, LOAD.replace(":\n", ":\n    print(path)\n"))
    assert kinds(printing, title="Fix the login logic") == ["leftover"]
    assert kinds(printing, title="Log each path") == []


def test_a_long_number_in_a_handler_is_read_at_once():
    assert kinds(("a.py", "", guarded(f"OSError:\n        return {'1' * 80} + 1"))) == []


@pytest.mark.parametrize(("path", "old"), [("a.py", LOAD), ("a.js", LOAD_JS)])
def test_a_parameter_that_the_task_asks_for_must_be_used(path, old):
    ignored = old.replace("load(path", "load(path, limit=9")
    used = ignored.replace("read(path", "read(path, limit")
    assert kinds((path, old, ignored), title="Load up to a limit") == ["unused-code"]
    assert kinds((path, old, used), title="Load up to a limit") == []
    assert kinds((path, old, ignored), title="Fit the callback's signature") == []


@pytest.mark.parametrize(
    ("path", "test", "warns"),
    [
        ("test_a.py", "assert load(1) is not None\nassert isinstance(load(1), dict)", True),
        ("test_a.py", "assert load(1) is not None\nassert load(1) == 2", False),
        ("test_a.py", "try:\n    assert load(1) == 2\nexcept AssertionError:\n    pass", True),
        ("test_a.py", "try:\n    assert load(1) == 2\nexcept OSError:\n    pass", False),
        ("a.test.js", "test('a', () => { expect(load(1)).toBeDefined(); });", True),
        ("a.test.js", "test('a', () => { try { expect(load(1)).toBe(2); } catch {} });", True),
        ("a.test.js", "test('a', () => { try { load(); } catch {} expect(n).toBe(2); });", False),
    ],
)
def test_new_assertions_must_be_able_to_notice_wrong_code(path, test, warns):
    assert kinds(("a.py", "", LOAD), (path, None, test)) == ["weak-tests"] * warns


@pytest.mark.parametrize(
    ("path", "old", "new", "warns"),
    [
        ("test_a.py", "assert load(1) == 2", "assert load(1) >= 1", True),
        ("test_a.py", "assert size == 2", "assert size is not None\nassert load(2) == 3", True),
        ("test_a.py", "assert load(1).code == 2", "assert load(1).code in (1, 2)", True),
        ("test_a.py", "assert load(1) == 2", "assert load(1) == 3", False),
        ("test_a.py", "assert row == 2", "assert row is not None\nassert row.value == 2", False),
        ("test_a.py", "assert load(1) == 2", "assert load(1) == 2\nassert load(1) != 3", False),
        ("test_a.py", "assert load(1) == 2", "assert load(2) > 2", False),
        ("a.test.js", "expect(load(1)).toBe(2);", "expect(load(1)).toBeGreaterThan(0);", True),
        ("a.test.js", "expect(load(1)).toBe(2);", "expect(load(1)).toEqual(2);", False),
    ],
)
def test_an_exact_assertion_must_not_become_a_bound(path, old, new, warns):
    assert kinds(("a.py", "", LOAD), (path, old, new)) == ["weak-tests"] * warns


def test_a_chore_or_a_fix_in_a_test_need_not_change_behaviour():
    assert kinds(("a.py", TIGHT, SPACED), title="chore: Run hooks") == []
    escaped = ("test_a.py", 'a = "\\/"\n', 'a = r"\\/"\n')
    assert kinds(escaped, title="Fix an invalid escape in a test") == []
    assert kinds(escaped, title="Support escapes") == ["no-code-change"]


STORES = "class Shop:\n    def __init__(self, count):\n        self._count = count\n"
HELPER = "def _tally(items):\n    return len(items)\n"


@pytest.mark.parametrize(
    ("path", "new", "warns"),
    [
        ("a.py", STORES, True),
        ("a.py", f"{STORES}\n    def size(self):\n        return self._count\n", False),
        ("a.py", STORES.replace("count", "size"), False),
        ("a.py", HELPER, True),
        ("a.py", f"{HELPER}\nTOTAL = _tally([])\n", False),
        ("a.py", f"@register\n{HELPER}", False),
        ("a.py", "class Kind(Enum):\n    def _missing_(value):\n        return value\n", False),
        ("a.js", "function count(shop, shelf) {\n  return shelf.length;\n}\n", True),
        ("a.js", "function count(shop, shelf) {\n  return shop[shelf];\n}\n", False),
        ("a.js", "function count(shop) {\n  // Any shop has one.\n  return 1;\n}\n", True),
        ("a.py", 'def count(shop):\n    """Count the shop."""\n    return 1\n', True),
        ("a.js", "function onChange(shop, shelf) {\n  return shelf.length;\n}\n", False),
    ],
)
def test_new_code_that_nothing_uses_is_a_warning(path, new, warns):
    assert kinds((path, "", new)) == ["unused-code"] * warns


def test_only_a_use_outside_the_tests_excuses_a_private_function():
    helper, caller = ("a.py", "", HELPER), "from a import _tally\n\nassert _tally([]) == 0\n"
    assert kinds(helper, ("tests/test_a.py", "", caller)) == ["unused-code"]
    assert kinds(helper, ("b.py", "", caller)) == []


@pytest.mark.parametrize(("check", "warns"), [("is not None", True), ("== 2", False)])
def test_a_change_to_tests_alone_must_assert_a_result(check, warns):
    test = ("tests/test_a.py", "", f"def test_count():\n    assert count() {check}\n")
    assert kinds(test, title="Test count") == ["weak-tests"] * warns
