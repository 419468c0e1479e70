"""Records what rounds and reviews have shown about their coders' providers."""

from msgspec.structs import replace

from wakeful.coders.lineup import CoderChoice
from wakeful.db import outages
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.outages import ProviderOutage, after_failure
from wakeful.domain.round_results import Outage, Unavailable
from wakeful.domain.transitions.transition import Event


async def record_failure(tx: UnitOfWork, coder: CoderChoice, failure: Outage | Unavailable) -> None:
    """Begin or extend the outage of the coder's provider. An outage is announced only once."""
    known = (await outages.lock(tx.db, tx.project.id)).get(coder.provider)
    outage = after_failure(known, failure, tx.now)
    await outages.save(tx.db, tx.project.id, coder.provider, outage)
    if known is None or known.since != outage.since:
        facts = {"coder": coder.label, "until": outage.until and outage.until.isoformat()}
        tx.record(Event("coder.out", f"{coder.label}: {outage.reason}", data=facts))


async def record_answer(tx: UnitOfWork, coder: CoderChoice, earlier: ProviderOutage) -> None:
    """End the outage after which a round began, now that the provider has served that round."""
    known = (await outages.lock(tx.db, tx.project.id)).get(coder.provider)
    if known and known.until != earlier.until and known.is_in_force(tx.now):
        # It has failed again meanwhile. That is a new outage, whose delays start small.
        await outages.save(tx.db, tx.project.id, coder.provider, replace(known, since=tx.now))
    elif known:
        await outages.delete(tx.db, tx.project.id, coder.provider)
        tx.record(Event("coder.back", f"{coder.label} works again.", data={"coder": coder.label}))
