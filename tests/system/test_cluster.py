"""The services keep working on a NATS cluster that loses a node.

The sweep is off, so every wake has to come through the cluster.
"""

import pytest

from tests.support.cluster import Cluster
from tests.support.stack import Stack
from tests.support.waiting import until

GROUPS = {"wakeful-agents", "wakeful-gates", "wakeful-events", "engine", "gates"}


@pytest.fixture
def stack(tmp_path):
    with Stack(tmp_path, fork=True) as stack:
        stack.nats = Cluster(tmp_path / "cluster")
        stack.start()
        yield stack


@pytest.mark.crash
@pytest.mark.extended
def test_work_goes_on_when_the_leader_of_the_wakes_is_lost(stack, project):
    project.scripts.hold("first")
    project.add("first", "pass first; work")
    project.activate()
    project.until_reached("first")
    leaders = until(lambda: (found := stack.nats.leaders()).keys() >= GROUPS and found)

    leaders["wakeful-agents"].child.kill()
    project.scripts.release()
    project.add("second", after=["first"])

    assert project.settle() == {"first": "done", "second": "done"}
    assert project.repository.landed() == ["first", "second"]
    assert [round[:2] for round in project.scripts.rounds()] == [("first", "1"), ("second", "1")]
    assert "the-cluster-password" not in stack.logs()
