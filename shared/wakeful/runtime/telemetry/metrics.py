"""Prometheus metrics. Counters move with the work; all else is read when somebody scrapes."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version

from prometheus_client import REGISTRY, Counter, Metric, disable_created_metrics, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

CONTENT_TYPE = "text/plain; version=0.0.4"

disable_created_metrics()  # type: ignore[no-untyped-call]

ERRORS = Counter("wakeful_errors", "Unexpected errors. The service's log has each.")


def gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"wakeful_{name}", meaning, value)


def gauges(
    name: str, meaning: str, labels: Sequence[str], values: Mapping[tuple[str, ...], float]
) -> Metric:
    family = GaugeMetricFamily(f"wakeful_{name}", meaning, labels=labels)
    for names, value in values.items():
        family.add_metric(names, value)
    return family


def workload(running: int, limit: int) -> list[Metric]:
    return [
        gauge("jobs", "Rounds, reviews and landings under way in this process.", running),
        gauge("jobs_limit", "The rounds, or the reviews, that it runs at once.", limit),
    ]


def exposition(service: str, readings: Iterable[Metric], *, postgres: bool, nats: bool) -> bytes:
    """This process's own metrics, then the readings of this scrape."""
    running: dict[tuple[str, ...], float] = {(service, version("wakeful")): 1.0}
    now = _Readings(
        gauges("info", "The service and its version.", ["service", "version"], running),
        gauge("postgres_up", "Whether Postgres answers this process.", postgres),
        gauge("nats_up", "Whether JetStream answers this process.", nats),
        *readings,
    )
    return generate_latest(REGISTRY) + generate_latest(now)


class _Readings(Collector):
    def __init__(self, *families: Metric) -> None:
        self._families = families

    def collect(self) -> Iterable[Metric]:
        return self._families
