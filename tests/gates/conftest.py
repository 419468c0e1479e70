import pytest

from tests.gates.harness import Court


@pytest.fixture
def court(tmp_path):
    return Court(tmp_path)
