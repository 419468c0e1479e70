"""Starts the engine's loops, and shuts them down in order."""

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
"""How long a shutdown waits for running rounds to save their work."""


async def serve(environment: Environment) -> None:
    """Run the engine until it is cancelled."""
    service = ServiceContext("engine", environment)
    scheduler = Scheduler(service)
    bus = Bus(environment.nats_url, "engine")
    lease_seconds = environment.lease_seconds
    consumer = Consumer(
        bus,
        service.database,
        stream=streams.AGENTS,
        name=service.consumer_name,
        subjects=f"wakeful.agent.{environment.only_project or '*'}.*",
        handle=scheduler.handle_wake,
        redeliver_seconds=lease_seconds,
        concurrency=256,
    )
    sweep = partial(consumer.sweep, scheduler.wake_runnable_agents, environment.sweep_seconds)
    health_server = HealthServer(
        "engine",
        environment,
        service.database,
        lambda: consumer.is_ready,
        read_gauges=lambda: workload(len(service.leases.jobs), environment.max_rounds),
    )
    # Renewal is the outer loop, so that rounds keep their leases while they save their work.
    async with repeating((service.leases.renew, lease_seconds / 5)):
        try:
            async with repeating(
                (consumer.step, 0),
                (sweep, 0),
                *scheduler.watcher.loops,
                (scheduler.wake_due_agents, 0.5),
                (lambda: rescue.rescue_expired_rounds(service), min(lease_seconds / 10, 1)),
                (service.leases.free_stalled_locks, lease_seconds / 2),
                (lambda: worktree_cleanup.clean_up_worktrees(service), min(lease_seconds / 2, 5)),
                (lambda: worktree_cleanup.remove_spares(service), 60),
            ):
                await health_server.serve_forever()
        finally:
            service.stopping.set()
            await consumer.handling.finish(2)
            await scheduler.finish_claims()
            await service.leases.jobs.finish(SAVING_SECONDS)
    await bus.close()
    await service.close()
