"""How a Batcher groups items, and what becomes of them after a failure or a cancellation."""

import asyncio

from wakeful.db.connection import DatabaseUnavailableError
from wakeful.runtime.batching import Batcher


class Doubler:
    """A batcher that doubles numbers. Its batches wait until the test asks for the results."""

    def __init__(self):
        self.handled = []
        self.released = asyncio.Event()
        self.batcher = Batcher(self._handle)

    async def submit(self, *items, key="shop"):
        jobs = [asyncio.create_task(self.batcher.submit(key, item)) for item in items]
        for _ in range(3):
            await asyncio.sleep(0)
        return jobs

    async def results(self, jobs):
        self.released.set()
        return await asyncio.gather(*jobs, return_exceptions=True)

    async def _handle(self, key, items):
        self.handled.append(items)
        await self.released.wait()
        if "outage" in items:
            raise DatabaseUnavailableError
        return [2 * item for item in items]


async def test_items_that_arrive_during_a_batch_share_the_next_and_other_keys_do_not_wait():
    doubler = Doubler()
    jobs = [*await doubler.submit(1), *await doubler.submit(2), *await doubler.submit(3)]
    jobs += await doubler.submit(4, key="other")
    assert doubler.handled == [[1], [4]]
    assert await doubler.results(jobs) == [2, 4, 6, 8]
    assert doubler.handled == [[1], [4], [2, 3]]


async def test_an_item_that_fails_fails_alone():
    doubler = Doubler()
    first, faulty, last = await doubler.results(await doubler.submit(1, None, 3))
    assert (first, type(faulty), last) == (2, TypeError, 6)


async def test_an_outage_is_not_tried_again_for_each_item():
    doubler = Doubler()
    results = await doubler.results(await doubler.submit(1, "outage"))
    assert [type(result) for result in results] == [DatabaseUnavailableError] * 2
    assert doubler.handled == [[1, "outage"]]


async def test_an_item_that_is_cancelled_while_it_waits_is_left_out():
    doubler = Doubler()
    jobs = [*await doubler.submit(1), *await doubler.submit(2, 3)]
    jobs.pop(1).cancel()
    assert await doubler.results(jobs) == [2, 6]
    assert doubler.handled == [[1], [3]]


async def test_a_shutdown_cancels_every_waiting_item():
    doubler = Doubler()
    jobs = [*await doubler.submit(1), *await doubler.submit(2)]
    await doubler.batcher.jobs.finish(0)
    assert [type(r) for r in await doubler.results(jobs)] == [asyncio.CancelledError] * 2
