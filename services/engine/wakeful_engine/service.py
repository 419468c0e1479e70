"""The engine's loops."""

from functools import partial

from wakeful.runtime.bus import streams
from wakeful.runtime.bus.connection import Bus
from wakeful.runtime.bus.consumer import Consumer
from wakeful.runtime.health_server import HealthServer
from wakeful.runtime.main_loop import repeating
from wakeful.runtime.service_context import ServiceContext
from wakeful.runtime.telemetry.metrics import workload
from wakeful.settings.environment import Environment
from wakeful_engine.recovery import rescue, worktree_cleanup
from wakeful_engine.scheduler.wakes import Scheduler

SAVING_SECONDS = 12
"""How long a requested stop waits for rounds to save their work."""


async def serve(environment: Environment) -> None:
    service = ServiceContext("engine", environment)
    wakes = Scheduler(service)
    bus = Bus(environment.nats_url, "engine")
    lease = environment.lease_seconds
    consumer = Consumer(
        bus,
        service.database,
        stream=streams.AGENTS,
        name=service.consumer_name,
        subjects=f"wakeful.agent.{environment.only_project or '*'}.*",
        handle=wakes.handle_wake,
        redeliver_seconds=lease,
        at_once=256,
    )

    sweep = partial(consumer.sweep, wakes.sweep, environment.sweep_seconds)
    probes = HealthServer(
        "engine",
        environment,
        service.database,
        lambda: consumer.is_ready,
        readings=lambda: workload(len(service.leases.jobs), environment.max_rounds),
    )
    async with repeating((service.leases.renew, lease / 5)):
        try:
            async with repeating(
                (consumer.step, 0),
                (sweep, 0),
                (wakes.wake_due_agents, 0.5),
                (lambda: rescue.rescue_expired_rounds(service), min(lease / 10, 1)),
                (lambda: worktree_cleanup.clean_up_worktrees(service), min(lease / 2, 5)),
                (lambda: worktree_cleanup.remove_spares(service), 60),
            ):
                await probes.answer_until_cancelled()
        finally:
            service.stopping.set()
            await consumer.handling.finish(2)
            await wakes.finish()
            await service.leases.jobs.finish(SAVING_SECONDS)
    await bus.close()
    await service.close()
