"""What every forge's client does alike."""

from tests.forges.hosted import COLLABORATOR, OUTSIDER, OWNER
from wakeful_gates.forges import detect


async def test_life(hosted, forge):
    assert await detect(hosted.address.root) == hosted.kind
    await forge.verify()
    assert [await forge.may_write(x) for x in (OWNER, COLLABORATOR, OUTSIDER, "no")] == [
        True,
        True,
        False,
        False,
    ]
    n = hosted.create_issue("One", labels=["a"])
    assert [i.number for i in await forge.issues("a")] == [n]
    head = hosted.commit("w/a", {"a.txt": "a\n"})
    pull = await forge.open_pull(branch="w/a", base="main", title="A", body=f"Closes #{n}")
    hosted.request_changes(pull.number, "No.", [("a.txt", 1, "Here.")])
    assert [o.text for o in await forge.objections(pull.number)] == ["No.\n\na.txt:1: Here."]
    await forge.set_status(head, "x", "success", "ok")
    assert [c.name for c in await forge.checks(head)] == ["x"]
    await forge.comment("pull", pull.number, "hi", once="x")
    tip = hosted.merge(pull.number, delete_branch=True)
    [merged] = await forge.pulls("w/a")
    assert (merged.head, merged.merged_as) == (head, tip)
    assert await forge.pull(99) is None
    assert hosted.statuses(head) == {"x": ("success", "ok")}
    assert hosted.pull(pull.number).state == "merged"
