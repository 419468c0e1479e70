"""One service at a time, against real Postgres and NATS. The api is there to set the scene."""

import json

import nats
import pytest


@pytest.fixture
def stack(contract_stack):
    contract_stack.run_only(["api"])
    return contract_stack


class JetStreamClient:
    """NATS, as a stranger to Wakeful's own code would use it."""

    def __init__(self, stack):
        self._stack = stack

    def publish(self, subject, body):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self._use(lambda jetstream: jetstream.publish(subject, data))

    def stored(self, stream, subjects):
        """Each subject and body in the stream that the filter matches."""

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
