"""The engine's loops."""

from functools import partial

from wakeful.bus import messages
from wakeful.bus.connection import Bus
from wakeful.environment import Environment
from wakeful.service.consumer import Consumer
from wakeful.service.probes import Probes
from wakeful.service.runner import repeating
from wakeful.service.worker import Worker
from wakeful.telemetry.metrics import workload
from wakeful_engine import janitor, rescue
from wakeful_engine.wakes import Wakes

SAVING_SECONDS = 12
"""How long a requested stop waits for rounds to save their work."""


async def serve(environment: Environment) -> None:
    worker = Worker("engine", environment)
    wakes = Wakes(worker)
    bus = Bus(environment.nats_url, "engine")
    lease = environment.lease_seconds
    consumer = Consumer(
        bus,
        worker.database,
        stream=messages.AGENTS,
        name=worker.consumer_name,
        subjects=f"wakeful.agent.{environment.only_project or '*'}.*",
        handle=wakes.handle,
        redeliver_seconds=lease,
        at_once=256,
    )

    sweep = partial(consumer.sweep, wakes.sweep, environment.sweep_seconds)
    probes = Probes(
        "engine",
        environment,
        worker.database,
        lambda: consumer.is_ready,
        readings=lambda: workload(len(worker.leases.jobs), environment.max_rounds),
    )
    async with repeating((worker.leases.renew, lease / 5)):
        try:
            async with repeating(
                (consumer.step, 0),
                (sweep, 0),
                (wakes.wake_those_due, 0.5),
                (lambda: rescue.rescue_expired(worker), min(lease / 10, 1)),
                (lambda: janitor.tidy(worker), min(lease / 2, 5)),
                (lambda: janitor.remove_spares(worker), 60),
            ):
                await probes.answer_until_cancelled()
        finally:
            worker.stopping.set()
            await consumer.handling.finish(2)
            await wakes.finish()
            await worker.leases.jobs.finish(SAVING_SECONDS)
    await bus.close()
    await worker.close()
