"""Prometheus metrics. Counters are updated as work happens, and gauges are read at each scrape."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version

from prometheus_client import REGISTRY, Counter, Metric, disable_created_metrics, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

CONTENT_TYPE = "text/plain; version=0.0.4"

disable_created_metrics()  # type: ignore[no-untyped-call]

ERRORS = Counter("wakeful_errors", "Unexpected errors. The service's log has each.")


def gauge(name: str, help_text: str, value: float) -> Metric:
    return GaugeMetricFamily(f"wakeful_{name}", help_text, value)


def gauges(
    name: str, help_text: str, labels: Sequence[str], values: Mapping[tuple[str, ...], float]
) -> Metric:
    """Return a gauge with one sample for each tuple of label values."""
    family = GaugeMetricFamily(f"wakeful_{name}", help_text, labels=labels)
    for label_values, value in values.items():
        family.add_metric(label_values, value)
    return family


def workload(running: int, limit: int) -> list[Metric]:
    """Return the gauges that show how busy an engine or gates process is."""
    return [
        gauge("jobs", "Rounds, reviews and landings under way in this process.", running),
        gauge("jobs_limit", "The rounds, or the reviews, that it runs at once.", limit),
    ]


def exposition(service: str, readings: Iterable[Metric], *, postgres: bool, nats: bool) -> bytes:
    """Return the body of /metrics: this process's counters, then the gauges of this scrape."""
    info: dict[tuple[str, ...], float] = {(service, version("wakeful")): 1.0}
    scraped = _FixedCollector(
        gauges("info", "The service and its version.", ["service", "version"], info),
        gauge("postgres_up", "Whether Postgres answers this process.", postgres),
        gauge("nats_up", "Whether JetStream answers this process.", nats),
        *readings,
    )
    return generate_latest(REGISTRY) + generate_latest(scraped)


class _FixedCollector(Collector):
    def __init__(self, *families: Metric) -> None:
        self._families = families

    def collect(self) -> Iterable[Metric]:
        return self._families
