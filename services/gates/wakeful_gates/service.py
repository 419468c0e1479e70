"""Runs the gates service's loops until the process is stopped."""

from functools import partial

from wakeful.runtime.bus import streams
from wakeful.runtime.bus.connection import Bus
from wakeful.runtime.bus.consumer import Consumer
from wakeful.runtime.health_server import HealthServer
from wakeful.runtime.main_loop import repeating
from wakeful.runtime.service_context import ServiceContext
from wakeful.runtime.telemetry.metrics import workload
from wakeful.settings.environment import Environment
from wakeful_gates.dispatch import Dispatcher
from wakeful_gates.review import check_runner

TIMER_SECONDS = 3
"""How often the gates check for a forge poll that is due, or a failed delivery to retry."""
LIMITED_DUTY_SECONDS = 0.1
"""How often a replica that takes no messages checks Postgres for work."""


async def serve(environment: Environment) -> None:
    service = ServiceContext("gates", environment)
    dispatcher = Dispatcher(service)
    bus = Bus(environment.nats_url, "gates")
    lease = environment.lease_seconds
    consumer = Consumer(
        bus,
        service.database,
        stream=streams.GATES,
        name=service.consumer_name,
        subjects=streams.gate_subject(environment.only_project or "*"),
        handle=lambda message: dispatcher.start_jobs(message.project),
        redeliver_seconds=lease,
    )

    sweep = partial(consumer.sweep, dispatcher.sweep, environment.sweep_seconds)
    listens = environment.duties == "all"
    listening = (
        (consumer.step, 0),
        (sweep, 0),
        (dispatcher.start_polls_and_retries, TIMER_SECONDS),
    )

    probes = HealthServer(
        "gates",
        environment,
        service.database,
        lambda: consumer.is_ready,
        needs_bus=listens,
        read_gauges=lambda: workload(len(service.leases.jobs), environment.max_reviews),
    )
    async with repeating((service.leases.renew, lease / 5)):
        try:
            async with repeating(
                *(listening if listens else [(dispatcher.start_due_workers, LIMITED_DUTY_SECONDS)]),
                (dispatcher.release_expired, min(lease / 10, 1)),
                (service.leases.free_stalled_locks, lease / 2),
                (lambda: check_runner.remove_abandoned(service.workspace), 60),
            ):
                await probes.serve_forever()
        finally:
            service.stopping.set()
            await consumer.handling.finish(2)
            # An interrupted review simply runs again, so there is nothing to wait for.
            await service.leases.jobs.finish(0)
    await bus.close()
    await service.close()
