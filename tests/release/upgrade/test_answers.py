"""The comparison of two versions' answers notices what would break a script, and nothing else."""

import pytest

from tests.release.upgrade.answers import differences

TASK = {"key": "cache", "status": "done", "commit": "a1", "ready": True, "after": ["parse"]}


@pytest.mark.parametrize(
    "tasks",
    [
        [],
        {"cache": TASK},
        [TASK | {"status": "landed"}],
        [TASK | {"commit": 1}],
        [TASK | {"ready": False}],
        [TASK | {"after": ["rank"]}],
        [{name: value for name, value in TASK.items() if name != "commit"}],
    ],
)
def test_a_lost_or_changed_part_is_a_difference(tasks):
    assert len(list(differences("status", [TASK], tasks))) == 1


def test_a_new_field_a_new_item_and_another_hash_are_no_difference():
    tasks = [TASK | {"key": "parse"}, TASK | {"commit": "b2", "flags": []}]
    assert list(differences("status", [TASK], tasks)) == []
