"""The builtin coder, against a scripted model."""

import pytest

from tests.coders.model_server import Call, ErrorIn200, ModelServer, Refuse, Say, Shell, in_turn
from wakeful.domain.round_results import Finished, GaveUp, OutOfBudget, Unavailable

DONE = Call("report_done", {"summary": "That is all."})


@pytest.fixture
def talk(bench):
    async def talk(script, model="claude-sonnet-5-5", **options):
        with ModelServer(script) as server:
            ending = await bench.run(coder="builtin", model=model, model_url=server.url, **options)
        return ending, server.requests

    return talk


@pytest.mark.parametrize("model", ["claude-sonnet-5-5", "qwen3:8b"])
async def test_every_tool_works_with_both_kinds_of_server(bench, talk, model):
    script = in_turn(
        Call("write", {"path": "new/note.txt", "content": "a needle\n"}),
        Call("edit", {"path": "greeting.txt", "old": "hello", "new": "goodbye"}),
        Call("read", {"path": "greeting.txt"}),
        Call("search", {"pattern": "need+le"}),
        Shell("echo $((6 * 7)); exit 3"),
        DONE,
    )

    ending, requests = await talk(script, model)

    assert ending == Finished()
    assert (bench.tree / "greeting.txt").read_text() == "goodbye\n"
    for result in ("1\tgoodbye", "new/note.txt:1:a needle", "42\n[Exit status 3.]"):
        assert result in requests[-1].text


@pytest.mark.parametrize("path", ["../../outside.txt", "link/outside.txt", "{}/outside.txt"])
async def test_no_path_leads_out_of_the_worktree(bench, talk, path):
    folder = bench.folder.parent
    (folder / "outside.txt").write_text("private")
    (bench.tree / "link").symlink_to(folder)
    path = path.format(folder)
    script = in_turn(
        Call("read", {"path": path}),
        Call("search", {"pattern": "priv", "path": path}),
        Call("edit", {"path": path, "old": "priv", "new": "publ"}),
        Call("write", {"path": path, "content": "changed"}),
        DONE,
    )

    _, requests = await talk(script)

    assert requests[-1].text.count("is outside the checkout") == 4
    assert (folder / "outside.txt").read_text() == "private"


async def test_a_models_mistakes_are_told_to_it(talk):
    script = in_turn(
        Call("teleport", {}),
        Call("read", {"path": "missing.txt"}),
        Call("edit", {"path": "greeting.txt", "old": "l", "new": "L"}),
        Call("write", '{"path": '),
        DONE,
    )

    ending, requests = await talk(script, "qwen3:8b")

    assert ending == Finished()
    for told in ("no tool teleport", "No such file", "2 times", "not a JSON object"):
        assert told in requests[-1].text


async def test_it_stops_after_sixty_steps(talk):
    ending, requests = await talk(lambda request: Call("read", {"path": "."}))

    assert len(requests) == 60
    assert ending == GaveUp("model", "The coder did not finish in 60 steps. Split the task.")


async def test_a_tools_output_is_bounded(talk):
    _, requests = await talk(in_turn(Shell("seq 500000"), DONE))

    assert "500000\n[Exit status 0.]" in requests[-1].text
    assert len(requests[-1].text) - len(requests[0].text) < 17_000


async def test_a_long_conversation_is_compacted_and_keeps_the_task(talk):
    sizes = (40_000, 80_000, 130_000)
    script = in_turn(*(Shell(f"echo step-{size}", input_tokens=size) for size in sizes), DONE)

    ending, requests = await talk(script, prompt="Paint the wall.")

    assert ending == Finished()
    assert [request.turn for request in requests] == [0, 1, 2, 0]
    assert "Paint the wall." in requests[-1].text
    assert "step-130000" in requests[-1].text


async def test_no_call_is_made_that_the_budget_cannot_pay_for(talk):
    assert await talk(in_turn(DONE), budget=0) == (OutOfBudget(), [])


async def test_a_model_without_a_price_reports_no_cost(bench, talk):
    ending, _ = await talk(in_turn(DONE), "a-local-model", budget=1)

    assert (ending, bench.costs) == (Finished(), [])
    assert "no budget can stop it" in bench.log


async def test_a_call_written_as_text_is_carried_out(bench, talk):
    call = '{"name": "write", "arguments": {"path": "a.txt", "content": "a"}}'

    await talk(in_turn(Say(f"<tool_call>{call}</tool_call>"), DONE), "qwen3:8b")

    assert (bench.tree / "a.txt").read_text() == "a"


async def test_a_model_that_only_talks_has_not_finished(talk):
    ending, _ = await talk(in_turn(Say("Done! All tests pass.")))

    assert isinstance(ending, GaveUp)
    assert "calls no tools" in ending.reason


@pytest.mark.parametrize("model", ["claude-sonnet-5-5", "qwen3:8b"])
async def test_a_brief_outage_is_waited_out_and_a_long_one_is_not(talk, model):
    later = Refuse(429, headers={"retry-after": "7200"})

    ending, requests = await talk(in_turn(ErrorIn200(), Shell("true"), Refuse(529), later), model)

    assert (ending.retry_after_seconds, len(requests)) == (7200, 4)


async def test_an_unknown_model_needs_a_person(talk):
    ending, _ = await talk(in_turn(Refuse(404)))

    assert isinstance(ending, Unavailable)
    assert "model was not found" in ending.reason


async def test_with_no_key_and_no_server_it_says_what_to_set(bench):
    assert "ANTHROPIC_API_KEY" in await bench.problem(coder="builtin")
