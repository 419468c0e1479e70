"""Fixtures for the dashboard and its authentication. Only browser tests need more than the api."""

import httpx
import pytest


@pytest.fixture
def stack(contract_stack):
    contract_stack.run_only(["api"])
    return contract_stack


@pytest.fixture
def stranger(stack):
    """An HTTP client that sends no token."""
    with httpx.Client(base_url=stack.api.url, timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture
def add_token(stack):
    """A function that creates a token, which is revoked after the test."""
    names = []

    def add(name, **rights):
        names.append(name)
        response = stack.http.post(f"{stack.api.url}/v1/tokens", json={"name": name, **rights})
        return response.raise_for_status().json()["token"]

    yield add
    for name in names:
        stack.http.delete(f"{stack.api.url}/v1/tokens/{name}")
