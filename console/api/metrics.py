"""The station's state and the API's own calls, in Prometheus's text format."""

from collections import Counter as Tally
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, disable_created_metrics, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from agents.alerts.lifecycle import Priority
from agents.jobs import ENDED, JobState
from console.api.caller import Caller
from console.protocol.callers import CountWork, WorkCounts
from console.protocol.events import FleetUpdate

_SECONDS = (0.005, 0.025, 0.1, 0.5, 2.5, 10.0)


class Metrics:
    """Counts the API's calls, and reads the rest from the station at each scrape."""

    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        own = self._own = CollectorRegistry()
        self._calls = Counter(
            "watchfloor_api_calls", "Calls answered.", ["caller", "operation", "status"], registry=own
        )
        self._seconds = Histogram(
            "watchfloor_api_call_seconds", "The time to answer a call.", ["operation"], registry=own, buckets=_SECONDS
        )

    def answered(self, caller: str, operation: str, status: int, took_s: float) -> None:
        self._calls.labels(caller, operation, status).inc()
        self._seconds.labels(operation).observe(took_s)

    async def text(self, caller: Caller) -> bytes:
        """Raises `Refused`, since a station that does not answer must fail the scrape."""
        station = _StationCollector(await caller.fleet(), await caller.ask(CountWork(), WorkCounts))
        return generate_latest(station) + generate_latest(self._own)


@dataclass(frozen=True)
class _StationCollector:
    fleet: FleetUpdate
    work: WorkCounts

    def collect(self) -> Iterator[Metric]:
        yield from self._robots()
        fleet, work, priorities = self.fleet, self.work, Tally(alert.priority for alert in self.fleet.alerts)
        waiting = {(state.value,): work.open_jobs.get(state, 0) for state in JobState if state not in ENDED}
        yield _gauge("jobs_open", "Open jobs.", ["state"], waiting)
        ended = CounterMetricFamily(
            "watchfloor_jobs_ended", "Jobs ended, without charging and parking.", labels=["state"]
        )
        for state in sorted(ENDED):
            ended.add_metric([state.value], work.ended_jobs.get(state, 0))
        yield ended
        yield _gauge(
            "alerts", "Alerts on the board.", ["priority"], {(p.name.lower(),): priorities[p] for p in Priority}
        )
        unanswered = sum(alert.unanswered for alert in fleet.alerts)
        yield _gauge("alerts_unacknowledged", "Alerts that nobody has acknowledged.", [], {(): unanswered})
        yield _gauge("incidents_open", "Open incidents.", [], {(): work.open_incidents})
        paused = {(robot.zone,): robot.zone in fleet.paused for robot in fleet.robots}
        yield _gauge("zone_paused", "1 while the zone's dispatcher is paused.", ["zone"], paused)
        yield _gauge("journal_writable", "0 while nothing new may move.", [], {(): not fleet.journal_fault})

    def _robots(self) -> Iterator[Metric]:
        robots = self.fleet.robots
        info = {(r.id, r.kind, r.zone, str(r.simulated).lower()): 1 for r in robots}
        yield _gauge("robot_info", "Each robot of the site.", ["robot", "kind", "zone", "simulated"], info)
        states = {(robot.id, robot.state.lower()): 1 for robot in robots}
        yield _gauge("robot_state", "Each robot's state, as in the fleet pane.", ["robot", "state"], states)
        charged = {(r.id,): r.battery / 100 for r in robots if r.fresh and r.battery is not None}
        yield _gauge("robot_battery_ratio", "The charge, while it is known.", ["robot"], charged)
        yield _gauge("robot_fresh", "0 while a robot is silent.", ["robot"], {(r.id,): r.fresh for r in robots})
        yield _gauge("robot_held", "1 while a robot is on hold.", ["robot"], {(r.id,): r.held for r in robots})


def _gauge(name: str, summary: str, labels: Sequence[str], values: Mapping[Any, float]) -> Metric:
    family = GaugeMetricFamily(f"watchfloor_{name}", summary, labels=labels)
    for own_labels, value in values.items():
        family.add_metric(own_labels, float(value))
    return family
