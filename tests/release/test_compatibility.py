"""The public interface may grow if the addition is recorded, but must not break a release."""

import copy

import pytest

from tests.release import CURRENT, RELEASES, interface
from tests.release.compatibility import breaks

DELETE = object()
TASKS = "openapi paths /v1/projects/{project}/tasks"
SCHEMAS = "openapi components schemas"
MESSAGE = "messages body $defs Message"


def test_there_is_a_release_to_compare_with():
    assert "0.1.0" in [release.name for release in RELEASES]


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_the_interface_is_compatible_with_each_release(release):
    assert breaks(interface.read(release), interface.describe()) == []


def test_the_current_copy_matches_the_interface():
    recorded = interface.read(CURRENT)
    stale = [name for name, part in interface.describe().items() if part != recorded[name]]
    assert not stale, "If the change is meant to be public, run scripts/record-interface."


def breaks_after_edit(path, value):
    """Edit one value in a copy of the current interface, and return the breaks that are reported.

    `path` is a list of keys separated by spaces, and `~` stands for a space within a key. `value`
    is the new value, a function of the old value, or DELETE.
    """
    old = interface.describe()
    new = node = copy.deepcopy(old)
    steps = [int(step) if step.isdecimal() and step < "200" else step for step in path.split()]
    steps = [step.replace("~", " ") if isinstance(step, str) else step for step in steps]
    for step in steps[:-1]:
        node = node[step]
    if value is DELETE:
        del node[steps[-1]]
    else:
        node[steps[-1]] = value(node[steps[-1]]) if callable(value) else value
    return "\n".join(breaks(old, new))


def test_a_flag_that_becomes_a_settings_must_work_as_before():
    new = interface.describe()
    old = copy.deepcopy(new)
    old["commands"]["run"]["flags"] |= {
        flag: {"type": "text"} for flag in ("--issues", "--in-order", "--agents")
    }
    old["commands"]["status"]["flags"]["--issues"] = {"type": "text"}
    assert sorted(breaks(old, new)) == [
        "wakeful run --agents default: was None, is 1",
        "wakeful run --in-order type: was 'text', is 'switch'",
        "wakeful status: --issues is gone",
    ]


def plus(item):
    return lambda items: [*items, item]


def minus(item):
    return lambda items: [each for each in items if each != item]


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        (TASKS, DELETE, "GET /v1/projects/{project}/tasks is gone"),
        (f"{TASKS} post", DELETE, "POST /v1/projects/{project}/tasks is gone"),
        (f"{TASKS} post responses 201", DELETE, "201 is gone"),
        (f"{TASKS} get responses 200 content", {}, "application/json is gone"),
        (f"{TASKS} get operationId", "other", "operationId has changed"),
        (f"{TASKS} get parameters", lambda items: items[:1], "query:limit is gone"),
        (f"{TASKS} get parameters 2 required", True, "is required"),
        (f"{TASKS} get parameters 2 schema maximum", 10, "its maximum is 10"),
        (f"{TASKS} get parameters 2 schema minimum", 5, "its minimum is 5"),
        (f"{TASKS} get parameters 2 schema default", 10, "its default was"),
        ("openapi paths /healthz get security", [{"token": []}], "security has changed"),
        ("openapi paths /healthz get requestBody", {"required": True}, "a body is required"),
        (f"{SCHEMAS} TaskView properties rounds", DELETE, "rounds is gone"),
        (f"{SCHEMAS} TaskView properties rounds type", "string", "rounds: may be string"),
        (f"{SCHEMAS} TaskView properties title type", ["string", "null"], "may be null"),
        (f"{SCHEMAS} TaskView properties after items type", "integer", "after[]: may be integer"),
        (f"{SCHEMAS} TaskView properties status enum", minus("done"), "done is gone"),
        (f"{SCHEMAS} TaskView required", minus("key"), "key may be missing"),
        (f"{SCHEMAS} Block properties origin", DELETE, "blocked: origin is gone"),
        (f"{SCHEMAS} EventView properties at format", DELETE, "is no date-time"),
        (f"{SCHEMAS} NewTask properties check", DELETE, "check is gone"),
        (f"{SCHEMAS} NewTask properties check", {"type": "string"}, "no longer takes null"),
        (f"{SCHEMAS} NewTask properties title maxLength", 80, "its maxLength is 80"),
        (f"{SCHEMAS} NewTask properties title pattern", "^a", "its pattern is"),
        (f"{SCHEMAS} NewTask properties module enum", ["main"], "takes only"),
        (f"{SCHEMAS} NewTask required", plus("module"), "module is required"),
        (f"{MESSAGE} properties agent", DELETE, "message: agent is gone"),
        (f"{MESSAGE} properties v enum", [2], "1 is gone"),
        (f"{MESSAGE} required", plus("task"), "task is required"),
        (f"{MESSAGE} required", minus("project"), "project may be missing"),
        (f"{MESSAGE} additionalProperties", False, "refuses unknown fields"),
        ("messages kinds", minus("agent.woken"), "agent.woken is gone"),
        ("messages subjects 2", "wakeful.gates.shop", "wakeful.gate.shop is gone"),
        ("commands task~cancel", DELETE, "task cancel is gone"),
        ("commands run flags --watch", DELETE, "wakeful run: --watch is gone"),
        ("commands run flags --watch type", "text", "was 'switch'"),
        ("commands run flags --watch required", True, "--watch is required"),
        ("commands run flags --token", {"type": "text", "required": True}, "--token is required"),
        ("commands run takes_settings", False, "takes no settings"),
        ("commands run arguments", [], "argument 1 is gone"),
        ("commands run arguments 0 required", True, "argument 1 is required"),
        ("commands task~add flags --after repeats", DELETE, "repeats is gone"),
        ("commands task~add flags --module default", "core", "was 'main'"),
        ("commands task~list flags --module default", "main", "was None"),
        ("commands serve arguments 0 choices", minus("drain"), "drain is gone"),
        ("settings until", DELETE, "until is gone"),
        ("settings agents default", 2, "was 1, is 2"),
        ("settings protect default", ["*.lock"], "was []"),
        ("settings coder takes", minus("aider"), "aider is gone"),
        ("settings task_budget takes", minus("unlimited"), "unlimited is gone"),
        ("names events", minus("task.done"), "task.done is gone"),
        ("names variables", minus("WAKEFUL_HOME"), "WAKEFUL_HOME is gone"),
        ("names metrics", minus("wakeful_tasks"), "wakeful_tasks is gone"),
        ("migrations 0001_initial.sql", "another digest", "0001_initial.sql: was"),
        ("migrations 0001_initial.sql", DELETE, "0001_initial.sql is gone"),
        ("migrations 0001_late.sql", "a digest", "comes before the released"),
    ],
)
def test_a_breaking_change_is_reported(path, value, expected):
    assert expected in breaks_after_edit(path, value)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("openapi paths /v1/more", {"get": {"responses": {}}}),
        (f"{TASKS} get summary", "Other words"),
        (f"{TASKS} get parameters", plus({"in": "query", "name": "more", "schema": {}})),
        (f"{TASKS} get parameters 2 schema maximum", 10**6),
        (f"{SCHEMAS} TaskView properties more", {"type": "string"}),
        (f"{SCHEMAS} TaskView properties story", {"type": "string"}),
        (f"{SCHEMAS} NewTask properties more", {"type": "string"}),
        (f"{SCHEMAS} NewTask properties title type", ["string", "null"]),
        (f"{SCHEMAS} NewTask properties priority enum", plus("lowest")),
        (f"{SCHEMAS} NewTask required", []),
        (f"{MESSAGE} properties more", {"type": "string"}),
        ("messages kinds", plus("task.more")),
        ("commands more", {}),
        ("commands run flags --more", {"type": "text"}),
        ("commands task~show arguments 0 required", DELETE),
        ("commands status arguments", plus({"type": "text"})),
        ("settings more", {}),
        ("settings coder takes", plus("more")),
        ("names events", plus("task.more")),
        ("migrations 9999_more.sql", "a digest"),
    ],
)
def test_an_addition_is_not_reported(path, value):
    assert breaks_after_edit(path, value) == ""
