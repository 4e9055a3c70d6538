"""Recovery from simulated incidents, with and without memory.

Memory is given nothing but the outcomes of an earlier shift at the same site: other incidents, drawn in the same way,
with the same wordings and quirks, and with no hint from the operator. The reference plans are model-written.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from statistics import fmean, median

from agents.incidents.embedding import SiteEmbedder
from agents.incidents.solver.solver import modules
from backends.embeddings import Embedder
from benchmarks.incident_runs import CAUSE_OF, FAMILIES, PERSON_S, IncidentRun, Scenario, play_incidents, scenarios
from benchmarks.report import figure, percentile
from console.protocol.home import DEMO_SITE
from memory.store import Store
from robots.core.clock import SimulatedClock
from robots.loader.site import load_site

EACH = 30
REFERENCE = {
    "play_audio": "announce a request for people to please step aside, wait a moment",
    "relocalize": "relocalize on the map",
    "reset_controllers": "reset the motor controllers",
    "reset_sensors": "reset the sensor drivers",
    "teleoperate": "teleoperate the robot round the people in the way",
}
Runs = Sequence[IncidentRun]


def main() -> None:
    site, clock = load_site(DEMO_SITE), SimulatedClock()
    embedder = SiteEmbedder(site).get()
    drawn = scenarios(site, EACH, seed=2)
    without = list(play_incidents(site, drawn, None, clock))
    with closing(Store()) as store:
        earlier = list(play_incidents(site, scenarios(site, EACH, seed=1), store, clock))
        remembering = list(play_incidents(site, drawn, store, clock))
    print(f"Twins only. {len(drawn)} incidents, {sum(s.quirk for s in drawn)} with a quirk,", end=" ")
    print(
        f"{sum(len(s.faults) > 1 for s in drawn)} with two faults. Recall is by {'meaning' if embedder else 'words'}."
    )
    print(f"Memory holds the outcomes of {len(earlier)} earlier incidents, and no hints. The baseline has no memory.")
    _recoveries(remembering, without)
    figure("first plan, while memory fills from empty", _share(earlier, _on_first_plan))
    _times(remembering, without)
    figure("token overlap with the reference (F1)", _mean(remembering, _overlap), baseline=_mean(without, _overlap))
    if embedder:
        alike = [_mean(runs, lambda run: _cosine(run, embedder)) for runs in (remembering, without)]
        figure("embedding similarity to the reference", alike[0], baseline=alike[1])
    for name, module in modules().items():
        counts = [sum(name in run.first.plan.modules for run in runs) for runs in (remembering, without)]
        figure(f"module chosen: {module.title}", f"{counts[0]} first plans", baseline=str(counts[1]))


def _recoveries(remembering: Runs, without: Runs) -> None:
    shares = [_share(runs, _on_first_plan) for runs in (remembering, without)]
    met = fmean(map(_on_first_plan, remembering)) >= 0.97
    figure("recovered on the first plan", shares[0], baseline=shares[1], target="97 %", met=met)
    for family in FAMILIES:
        own, peer = ([run for run in runs if run.scenario.family == family] for runs in (remembering, without))
        figure(f"  {family}", _share(own, _on_first_plan), baseline=_share(peer, _on_first_plan))
    counted: dict[str, Callable[[IncidentRun], bool]] = {
        "recovered on the first attempt": lambda run: run.recovered and run.attempts == 1,
        "recovered in the end": lambda run: run.recovered,
        "cause right": lambda run: run.first.analysis.cause in [CAUSE_OF[f.name] for f in run.scenario.faults],
    }
    for name, holds in counted.items():
        figure(name, _share(remembering, holds), baseline=_share(without, holds))


def _times(remembering: Runs, without: Runs) -> None:
    own, peer = ([run.diagnosis_ms for run in runs] for runs in (remembering, without))
    spread = [f"median {median(ms):.0f} ms, 95 % {percentile(ms, 0.95):.0f} ms" for ms in (own, peer)]
    met = percentile(own, 0.95) < 1000
    figure("a one-minute incident, warm", spread[0], baseline=spread[1], target="1 s", met=met)
    took = [f"{fmean(run.took_s for run in runs):.0f} s" for runs in (remembering, without)]
    figure(f"simulated time to the end (a person: {PERSON_S:.0f} s)", f"mean {took[0]}", baseline=took[1])


def _on_first_plan(run: IncidentRun) -> bool:
    return run.recovered and run.plans == 1


def _share(runs: Runs, holds: Callable[[IncidentRun], bool]) -> str:
    return f"{sum(map(holds, runs))}/{len(runs)} ({fmean(map(holds, runs)):.0%})"


def _mean(runs: Runs, score: Callable[[IncidentRun], float]) -> str:
    return f"{fmean(map(score, runs)):.2f}"


def _reference(scenario: Scenario) -> str:
    return ", ".join(REFERENCE[min(fault.remedies)] for fault in scenario.faults) + ", then retry the mission"


def _overlap(run: IncidentRun) -> float:
    own, wanted = (Counter(re.findall("[a-z]+", text.lower())) for text in (run.proposed, _reference(run.scenario)))
    return 2 * (own & wanted).total() / (own.total() + wanted.total())


def _cosine(run: IncidentRun, embedder: Embedder) -> float:
    own, wanted = embedder.embed([run.proposed, _reference(run.scenario)])
    return float(own @ wanted)


if __name__ == "__main__":
    main()
