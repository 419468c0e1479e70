"""Fixtures for the fake trackers, which tests in several folders use."""

import pytest

from tests.sources.jira_server import FakeJira
from tests.sources.linear_server import FakeLinear


def _serve(tracker, monkeypatch):
    for name, value in tracker.variables.items():
        monkeypatch.setenv(name, value)
    yield tracker
    tracker.server.stop()
    assert tracker.violations == []


@pytest.fixture
def linear(monkeypatch):
    yield from _serve(FakeLinear(), monkeypatch)


@pytest.fixture
def jira(monkeypatch):
    yield from _serve(FakeJira(), monkeypatch)
