"""Tests the builtin coder against a scripted model."""

import pytest

from tests.coders.model_server import Call, ErrorIn200, ModelServer, Refuse, Say, Shell, in_turn
from wakeful.domain.round_results import Finished, GaveUp, OutOfBudget, Unavailable

# Importing the model clients takes seconds, so only one worker should do it.
pytestmark = pytest.mark.xdist_group("model_clients")

DONE = Call("report_done", {"summary": "That is all."})


@pytest.fixture
def run_builtin(harness):
    async def run_builtin(script, model="claude-sonnet-5-5", **options):
        with ModelServer(script) as server:
            result = await harness.run(
                coder="builtin", model=model, model_url=server.url, **options
            )
        return result, server.requests

    return run_builtin


@pytest.mark.parametrize("model", ["claude-sonnet-5-5", "qwen3:8b"])
async def test_every_tool_works_with_both_kinds_of_server(harness, run_builtin, model):
    script = in_turn(
        Call("write", {"path": "new/note.txt", "content": "a needle\n"}),
        Call("edit", {"path": "greeting.txt", "old": "hello", "new": "goodbye"}),
        Call("read", {"path": "greeting.txt"}),
        Call("search", {"pattern": "need+le"}),
        Shell("echo $((6 * 7)); exit 3"),
        DONE,
    )

    result, requests = await run_builtin(script, model)

    assert result == Finished()
    assert (harness.tree / "greeting.txt").read_text() == "goodbye\n"
    for output in ("1\tgoodbye", "new/note.txt:1:a needle", "42\n[Exit status 3.]"):
        assert output in requests[-1].text


@pytest.mark.parametrize("path", ["../../outside.txt", "link/outside.txt", "{}/outside.txt"])
async def test_no_path_leads_out_of_the_worktree(harness, run_builtin, path):
    folder = harness.folder.parent
    (folder / "outside.txt").write_text("private")
    (harness.tree / "link").symlink_to(folder)
    path = path.format(folder)
    script = in_turn(
        Call("read", {"path": path}),
        Call("search", {"pattern": "priv", "path": path}),
        Call("edit", {"path": path, "old": "priv", "new": "publ"}),
        Call("write", {"path": path, "content": "changed"}),
        DONE,
    )

    _, requests = await run_builtin(script)

    assert requests[-1].text.count("is outside the checkout") == 4
    assert (folder / "outside.txt").read_text() == "private"


async def test_a_bad_tool_call_is_reported_to_the_model(run_builtin):
    script = in_turn(
        Call("teleport", {}),
        Call("read", {"path": "missing.txt"}),
        Call("edit", {"path": "greeting.txt", "old": "l", "new": "L"}),
        Call("write", '{"path": '),
        DONE,
    )

    result, requests = await run_builtin(script, "qwen3:8b")

    assert result == Finished()
    for message in ("no tool teleport", "No such file", "2 times", "not a JSON object"):
        assert message in requests[-1].text


async def test_the_loop_stops_after_sixty_steps(run_builtin):
    result, requests = await run_builtin(lambda request: Call("read", {"path": "."}))

    assert len(requests) == 60
    assert result == GaveUp("model", "The coder did not finish in 60 steps. Split the task.")


async def test_report_done_can_say_that_a_part_is_not_done(harness, run_builtin):
    said = {"summary": "No tests yet.", "complete": False, "commit_message": "Paint the wall"}

    await run_builtin(in_turn(Call("report_done", said)))

    assert {name: getattr(harness.report, name) for name in said} == said


async def test_report_done_can_propose_follow_ups(harness, run_builtin):
    await run_builtin(in_turn(Call("report_done", {"follow_ups": ["Fix the door\nIt squeaks."]})))

    (proposed,) = harness.report.follow_ups
    assert (proposed.title, proposed.description) == ("Fix the door", "It squeaks.")


async def test_a_tools_output_is_bounded(run_builtin):
    _, requests = await run_builtin(in_turn(Shell("seq 500000"), DONE))

    assert "500000\n[Exit status 0.]" in requests[-1].text
    assert len(requests[-1].text) - len(requests[0].text) < 17_000


async def test_a_long_conversation_is_compacted_and_keeps_the_task(run_builtin):
    sizes = (40_000, 80_000, 130_000)
    script = in_turn(*(Shell(f"echo step-{size}", input_tokens=size) for size in sizes), DONE)

    result, requests = await run_builtin(script, prompt="Paint the wall.")

    assert result == Finished()
    assert [request.turn for request in requests] == [0, 1, 2, 0]
    assert "Paint the wall." in requests[-1].text
    assert "step-130000" in requests[-1].text


async def test_no_call_is_made_that_the_budget_cannot_pay_for(run_builtin):
    assert await run_builtin(in_turn(DONE), budget=0) == (OutOfBudget(), [])


async def test_a_model_without_a_price_reports_no_cost(harness, run_builtin):
    result, _ = await run_builtin(in_turn(DONE), "a-local-model", budget=1)

    assert (result, harness.costs) == (Finished(), [])
    assert "no budget can stop it" in harness.log


async def test_a_call_written_as_text_is_carried_out(harness, run_builtin):
    call = '{"name": "write", "arguments": {"path": "a.txt", "content": "a"}}'

    await run_builtin(in_turn(Say(f"<tool_call>{call}</tool_call>"), DONE), "qwen3:8b")

    assert (harness.tree / "a.txt").read_text() == "a"


async def test_a_model_that_only_talks_has_not_finished(run_builtin):
    result, _ = await run_builtin(in_turn(Say("Done! All tests pass.")))

    assert isinstance(result, GaveUp)
    assert "calls no tools" in result.reason


@pytest.mark.parametrize("model", ["claude-sonnet-5-5", "qwen3:8b"])
async def test_a_brief_outage_is_waited_out_and_a_long_one_is_not(run_builtin, model, monkeypatch):
    monkeypatch.setattr("wakeful.coders.models._RETRY_DELAYS", (0.01, 0.02))
    later = Refuse(429, headers={"retry-after": "7200"})

    result, requests = await run_builtin(
        in_turn(ErrorIn200(), Shell("true"), Refuse(529), later), model
    )

    assert (result.retry_after_seconds, len(requests)) == (7200, 4)


async def test_an_unknown_model_needs_a_person(run_builtin):
    result, _ = await run_builtin(in_turn(Refuse(404)))

    assert isinstance(result, Unavailable)
    assert "model was not found" in result.reason


async def test_with_no_key_and_no_server_it_says_what_to_set(harness):
    assert "ANTHROPIC_API_KEY" in await harness.problem(coder="builtin")
