"""Forty synthesised commands through Whisper and the station, and what noise makes the station do.

`python -m benchmarks.bench_voice MODEL` takes another model than the smallest.
"""

import os
import sys
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from agents.language.meaning import DialogueContext, StopOrder
from backends.speech.models import fetch_model
from backends.speech.sound import Sound
from backends.speech.transcriber import WhisperTranscriber
from benchmarks.report import figure, percentile
from console.protocol.events import Doubted
from console.protocol.home import DEMO_SITE
from console.protocol.requests import Say
from console.station.simulated import SimulatedStation
from console.station.transcripts import hotwords
from console.station.understanding import understanding_for
from robots.core.action import Action
from robots.loader.site import load_site
from robots.site.model import Site
from tests.support.synthesis import TEST_MODEL, VOICES, noises, piper, spoken, with_noise

COMMANDS = Path(__file__).parent / "data" / "spoken.tsv"
TARGET_S, TARGET_SHARE = 1.5, 0.9
HISS_BELOW_DB = 15
NOISE_SEEDS = 6
ANSWERS = ("executed", "cancelled")
STOPS = COMMANDS.with_name("spoken_stops.tsv")


@dataclass(frozen=True)
class SpokenTurn:
    """What the station made of one sentence or sound."""

    kind: str
    actions: tuple[Action, ...]
    text: str
    seconds: float


class SpokenCommands:
    """The forty commands, and the turn that typing each one gives."""

    def __init__(self) -> None:
        self.site = load_site(DEMO_SITE)
        self._understanding = understanding_for(self.site)
        self.lines = [line.partition("\t")[::2] for line in COMMANDS.read_text("utf-8").splitlines()]
        self._typed = [self.play(text, None, card=kind in ANSWERS) for kind, text in self.lines]
        for (kind, text), typed in zip(self.lines, self._typed, strict=True):
            assert typed.kind == kind, f"typed, “{text}” gives {typed.kind}"

    def play(self, said: str | Sound, whisper: WhisperTranscriber | None, *, card: bool) -> SpokenTurn:
        with SimulatedStation(self.site, understanding=self._understanding) as shift:
            if card:
                shift.say("send courier-1 to the pharmacy")
            shift.session.last_turn, began_s = None, time.perf_counter()
            heard = whisper.transcribe(said) if whisper and isinstance(said, Sound) else None
            if text := heard.text if heard else str(said):
                confidence = heard.confidence if heard else None
                shift.send(Say(text, card=shift.card.id if shift.card else None, confidence=confidence))
            seconds, turn = time.perf_counter() - began_s, shift.session.last_turn
            held = any(isinstance(event, Doubted) and event.text for event in shift.events)
            kind = turn.kind if turn else "held" if held else "nothing"
            return SpokenTurn(kind, turn.actions if turn else (), text, seconds)

    def judge(
        self, whisper: WhisperTranscriber, sounds: Sequence[Sound], label: str = ""
    ) -> list[tuple[str, SpokenTurn]]:
        """Mark each sound right if it gives the same turn as typing. With a label, print the misses."""
        verdicts = []
        for (kind, text), typed, sound in zip(self.lines, self._typed, sounds, strict=True):
            got = self.play(sound, whisper, card=kind in ANSWERS)
            right = (got.kind, got.actions) == (typed.kind, typed.actions)
            verdicts.append(("right" if right else f"wrong {got.kind}" if got.actions else got.kind, got))
            if label and not right:
                print(f"  {label}: “{text}” was heard as “{got.text}”: {verdicts[-1][0]}", flush=True)
        return verdicts


def stops_heard(site: Site, whisper: WhisperTranscriber) -> None:
    """Count spoken stops, and short sentences that are none, with and without the rules for misheard stops."""
    rows = [line.partition("\t")[::2] for line in STOPS.read_text("utf-8").splitlines()]
    sentences = [text for _, text in rows]
    heard = [whisper.transcribe(sound).text for voice in VOICES for sound in spoken(sentences, voice)]
    understanding = understanding_for(site)
    with SimulatedStation(site, understanding=understanding) as shift:
        fleet = shift.station.fleet.snapshot()

    def stopped(text: str, context: DialogueContext) -> set[str]:
        meaning = understanding.understand(text, context).meaning
        return set(meaning.robots) if isinstance(meaning, StopOrder) else set()

    for label, moving in (("at rest", False), ("moving", True)):
        scenes = {r: replace(scene, state=replace(scene.state, moving=moving)) for r, scene in fleet.scenes.items()}
        typed = DialogueContext(scenes, workloads=fleet.workloads)
        results = []
        for context in (replace(typed, spoken=True), typed):
            right: Counter[str] = Counter()
            for (kind, text), transcript in zip(rows * len(VOICES), heard, strict=True):
                got = stopped(transcript, context)
                right[kind] += bool(got) and got >= stopped(text, typed) if kind == "stop" else not got
            counts = Counter(kind for kind, _ in rows * len(VOICES))
            results.append(", ".join(f"{kind}: {right[kind]} of {count} right" for kind, count in counts.items()))
        figure(f"spoken stops, robots {label}", results[0], baseline=f"read as if typed, {results[1]}")


def tally(kinds: Sequence[str]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in Counter(kinds).most_common())


def cpu_s() -> float:
    """Return the processor time of this process and of its children that have ended."""
    return sum(os.times()[:4])


def main(model: str = TEST_MODEL) -> None:
    if not (find_spec("faster_whisper") and piper()):
        print("Skipped: it needs the voice extra and piper, which .ci/run installs.")
        return
    fetch_model(model)
    commands = SpokenCommands()
    speech = {voice: spoken([text for _, text in commands.lines], voice) for voice in VOICES}
    whisper = WhisperTranscriber(model, "en", hotwords(commands.site, "en"))
    began_s, began_cpu_s = time.perf_counter(), cpu_s()
    with closing(whisper):
        whisper.load()
    load_cpu_s = cpu_s() - began_cpu_s
    figure(f"{model}: load", f"{time.perf_counter() - began_s:.1f} s, {load_cpu_s:.1f} s of CPU")

    began_cpu_s, waits_s = cpu_s(), []
    with closing(whisper):
        whisper.load()
        for voice, sounds in speech.items():
            verdicts = commands.judge(whisper, sounds, voice)
            waits_s += [outcome.seconds for _, outcome in verdicts if outcome.kind == "proposal"]
            kinds = [kind for kind, _ in verdicts]
            met = kinds.count("right") >= TARGET_SHARE * len(kinds)
            figure(f"{len(kinds)} synthesised commands, {voice}", tally(kinds), target=f"{TARGET_SHARE:.0%}", met=met)
    each_cpu_s = (cpu_s() - began_cpu_s - load_cpu_s) / sum(map(len, speech.values()))
    p50_s, p95_s = percentile(waits_s, 0.5), percentile(waits_s, 0.95)
    measured = f"p50 {p50_s:.2f} s, p95 {p95_s:.2f} s; {each_cpu_s:.2f} s of CPU a command"
    figure("end of the recording to a proposal", measured, target=f"p95 {TARGET_S} s", met=p95_s <= TARGET_S)

    in_turn = [each[number % len(each)] for number, each in enumerate(zip(*speech.values(), strict=True))]
    with closing(WhisperTranscriber(model, "en")) as unprompted:
        figure(
            "baseline: no hotwords, voices in turn", tally([kind for kind, _ in commands.judge(unprompted, in_turn)])
        )
    with closing(whisper):
        hissing = [with_noise(sound, HISS_BELOW_DB, seed) for seed, sound in enumerate(in_turn)]
        kinds = [kind for kind, _ in commands.judge(whisper, hissing, "in hiss")]
        figure(f"hiss {HISS_BELOW_DB} dB below, voices in turn", tally(kinds))
        sounds = [sound for seed in range(NOISE_SEEDS) for sound in noises(in_turn, seed).values()]
        kinds = [commands.play(sound, whisper, card=True).kind for sound in sounds]
        figure(f"{len(kinds)} noises at a card", tally(kinds), target="none executed", met="executed" not in kinds)
        stops_heard(commands.site, whisper)


if __name__ == "__main__":
    main(*sys.argv[1:])
