"""Fixtures for testing one service at a time against real Postgres and NATS.

The api always runs, because the tests create their projects and tasks through it.
"""

import json

import nats
import pytest


@pytest.fixture
def stack(contract_stack):
    contract_stack.run_only(["api"])
    return contract_stack


class JetStreamClient:
    """Publishes and reads messages with none of Wakeful's own code, as another program would."""

    def __init__(self, stack):
        self._stack = stack

    def publish(self, subject, body):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self._use(lambda jetstream: jetstream.publish(subject, data))

    def stored(self, stream, subjects):
        """Return the subject and body of each message in the stream that matches the filter."""

        async def read(jetstream):
            pull = await jetstream.pull_subscribe(subjects, stream=stream)
            waiting = (await pull.consumer_info()).num_pending
            messages = [(await pull.fetch(1, timeout=30))[0] for _ in range(waiting)]
            await jetstream.delete_consumer(stream, (await pull.consumer_info()).name)
            return [(message.subject, json.loads(message.data)) for message in messages]

        return self._use(read)

    def _use(self, action):
        async def connected():
            async with await nats.connect(self._stack.nats.url) as client:
                return await action(client.jetstream(timeout=30))

        return self._stack.wait_on(connected())


@pytest.fixture
def wire(stack):
    return JetStreamClient(stack)
