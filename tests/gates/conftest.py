import pytest

from tests.gates.harness import GateHarness


@pytest.fixture
def harness(tmp_path):
    return GateHarness(tmp_path)
