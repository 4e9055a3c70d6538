"""Recall among 100,000 incidents, each with a signature of its own, beside a search of the same vectors in full.

Embedding that many would take minutes, so a stored vector is the mean of the model's vectors for the signature's
lines. The queries are new signatures, which the model embeds whole inside the time shown.
"""

import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random
from statistics import fmean, median
from typing import TypeVar

import numpy as np

from agents.incidents.archivist.archivist import Archivist
from agents.incidents.archivist.catalogue import Floats, Signatures, text_of
from agents.incidents.archivist.query import Query, Tags
from agents.incidents.embedding import SiteEmbedder
from backends.embeddings import NO_MODEL, Embedder
from benchmarks.report import figure, percentile
from console.protocol.home import DEMO_SITE
from memory.cases import Case, CaseAttempt, Cases
from memory.store import Store
from memory.vectors import Vectors
from robots.core.action import Action
from robots.core.clock import SimulatedClock
from robots.loader.site import load_site
from robots.site.settings import MemorySettings

CASES, QUERIES, TARGET_MS = 100_000, 100, 25
PARTS = {
    "drive_fault": ("motor controller", "wheel encoder", "CAN bus drive", "brake unit"),
    "sensor_fault": ("lidar", "depth camera", "IMU", "sonar ring"),
    "localization": ("particle filter", "scan matcher", "pose estimate", "map transform"),
    "network": ("wifi link", "MQTT broker", "access point", "VPN tunnel"),
}
SIDES = ("front", "rear", "left", "right", "main")
FAILURES = ("timed out after # ms", "is not responding", "reported error #", "was disconnected", "dropped to # Hz")
REMEDIES = ("reset_controllers", "reset_sensors", "relocalize", "inspect")
LINES = {cause: [" ".join(words) for words in product(SIDES, parts, FAILURES)] for cause, parts in PARTS.items()}
T = TypeVar("T")


def main() -> None:
    site, clock = load_site(DEMO_SITE), SimulatedClock()
    drawn = list(_cases(CASES + QUERIES, clock.now()))
    queries = [Query(c.signature, c.cause, Tags(c.site, c.zone, c.kind, "", c.robot, "")) for c in drawn[CASES:]]
    texts = [text_of(case.signature) for case in drawn[:CASES]]
    embedder = SiteEmbedder(site)
    with tempfile.TemporaryDirectory() as folder, closing(Store(Path(folder) / "store.duckdb")) as store:
        Cases(store).put(drawn[:CASES])
        del drawn
        if model := embedder.get():
            vectors = _vectors(model, texts)
            stored = {text: row.tobytes() for text, row in zip(texts, vectors.astype("<f2"), strict=True)}
            Vectors(store, f"{model.name}/{vectors.shape[1]}").add(stored)
            asked = [text_of(query.signature) for query in queries]
            bare = _timed(lambda text: np.argpartition(vectors @ model.embed([text])[0], -5), asked)
            _recall(
                "by meaning", Archivist(store, embedder, clock), queries, f"{median(bare):.1f} ms to embed and scan"
            )
            _agreement(model, texts, vectors, asked)
        else:
            print(f"Recall by meaning is skipped. {embedder.lacking()}")
        no_model = SiteEmbedder(replace(site, memory=MemorySettings(embedding=NO_MODEL)))
        _recall("by words", Archivist(store, no_model, clock), queries, "")


def _recall(how: str, archivist: Archivist, queries: list[Query], baseline: str) -> None:
    (load_ms,) = _timed(Archivist.warm, [archivist])
    found: list[bool] = []
    began_s = time.thread_time()
    ms = _timed(lambda query: found.append(bool(archivist.recall(query).precedents)), queries)
    busy_ms = (time.thread_time() - began_s) * 1000 / len(queries)
    spread = (
        f"median {median(ms):.1f} ms, 95 % {percentile(ms, 0.95):.1f} ms, {sum(found)}/{len(found)} with precedents"
    )
    figure(
        f"recall among {CASES:,} {how}",
        spread,
        baseline=baseline,
        target=f"{TARGET_MS} ms",
        met=median(ms) <= TARGET_MS,
    )
    figure("  of which on the processor", f"mean {busy_ms:.1f} ms")
    figure("  loading them, once", f"{load_ms / 1000:.1f} s")


def _agreement(model: Embedder, texts: list[str], vectors: Floats, asked: list[str]) -> None:
    signatures = Signatures(model)
    signatures.set_vectors(texts, vectors.astype(np.float16))
    exact = (np.argpartition(vectors @ vector, -20)[-20:] for vector in model.embed(asked))
    kept = fmean(np.count_nonzero(signatures.meaning(text)[best]) / 20 for text, best in zip(asked, exact, strict=True))
    figure("of the exact nearest 20, still compared", f"{kept:.1%}", baseline="100 % by a full scan")


def _cases(count: int, now_s: float) -> Iterator[Case]:
    random, seen = Random(1), set[tuple[str, ...]]()
    while len(seen) < count:
        cause = random.choice(list(PARTS))
        if (signature := tuple(random.sample(LINES[cause], 3))) in seen:
            continue
        seen.add(signature)
        robot, at_s = f"courier-{random.randint(1, 50)}", now_s - random.uniform(0, 3e7)
        tried = CaseAttempt(
            (Action(robot, random.choice(REMEDIES)), Action(robot, "retry_mission")), random.random() < 0.8
        )
        tags = ("demo", "mall", "delivery", "", robot, "")
        outcome = "recovered" if tried.recovered else "failed"
        name = f"{random.getrandbits(48):012x}"
        yield Case(name, at_s, at_s, *tags, cause, cause, signature[0], outcome, (), signature, signature, (), (tried,))


def _vectors(model: Embedder, texts: list[str]) -> Floats:
    lines = {line: number for number, line in enumerate(line for lines in LINES.values() for line in lines)}
    table = model.embed(list(lines))
    numbers = np.array([[lines[line] for line in text.splitlines()] for text in texts])
    sums = table[numbers[:, 0]] + table[numbers[:, 1]] + table[numbers[:, 2]]
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), np.float32)


def _timed(work: Callable[[T], object], inputs: Iterable[T]) -> list[float]:
    times = []
    for given in inputs:
        began_s = time.perf_counter()
        work(given)
        times.append((time.perf_counter() - began_s) * 1000)
    return times


if __name__ == "__main__":
    main()
