"""Rebuilds the tagger's weights. Each network of the ensemble trains on a core of its own."""

import argparse
import json
import multiprocessing
import random
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice, repeat
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from onnxruntime.quantization import quantize_dynamic

from agents.language.parser import features, labels, tagger, vocabulary
from agents.language.parser.language import load_languages
from agents.language.parser.lexicon import Lexicon
from robots.loader.plugins import installed_kinds, load_kind
from tools.parser.generate import Generator
from tools.parser.network import Ensemble, Network
from tools.parser.teacher import words_and_vectors

MEMBERS = 2
SHARES = {"en": 0.78, "pt": 0.22}
BATCH_TOKENS = 800
"""A short sentence counts as ten, so that each of its words weighs more."""
CHECKPOINT = Path(".tools/parser.pt")
LEARNING_RATE = 3e-3
Sentences = dict[int, NDArray[np.int32]]
"""By length, so that a batch needs no padding."""


def generated(seed: int, count: int) -> Sentences:
    lexicon = Lexicon(load_languages(None, [load_kind("forklift")]), vocabulary.load_vocabulary())
    by_length: dict[int, list[NDArray[np.int32]]] = defaultdict(list)
    for language, share in SHARES.items():
        for _, rows in islice(Generator(language, lexicon, seed).sentences(), int(count * share)):
            by_length[len(rows)].append(np.array(rows, np.int32))
    return {length: np.stack(rows) for length, rows in by_length.items()}


def trained(
    sentences: Sentences, teacher: torch.Tensor, epochs: int, rate: float, network: Network, seed: int
) -> Network:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    network.train()
    batches: list[tuple[int, torch.Tensor]] = []
    for _ in range(epochs):
        epoch = [
            (length, chosen)
            for length, rows in sentences.items()
            for chosen in torch.randperm(len(rows)).chunk(1 + len(rows) * max(length, 10) // BATCH_TOKENS)
        ]
        random.Random(seed + len(batches)).shuffle(epoch)
        batches += epoch
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, len(batches), pct_start=0.06, anneal_strategy="linear", cycle_momentum=False
    )
    began_s, losses = time.monotonic(), []
    for step, (length, chosen) in enumerate(batches, 1):
        rows = torch.from_numpy(sentences[length])[chosen].long()
        with torch.autocast("cpu", torch.bfloat16):
            heads = network(rows[..., :4], teacher)
        each = zip(heads, rows[..., 4:].unbind(-1), (1, 1, 2, 2), strict=True)
        loss = sum(w * torch.nn.functional.cross_entropy(s.flatten(0, 1), want.flatten()) for s, want, w in each)
        assert isinstance(loss, torch.Tensor)
        optimiser.zero_grad()
        (loss * min(1, len(rows) / 16)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 1000 == 0:
            print(
                f"{step}/{len(batches)}: loss {np.mean(losses[-1000:]):.3f}, {time.monotonic() - began_s:.0f} s",
                flush=True,
            )
    network.eval()
    return network


def export(ensemble: Ensemble, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        exact, axes = Path(scratch, "exact.onnx"), {name: {0: "tokens"} for name in ("features", *labels.HEADS)}
        names = {"input_names": ["features"], "output_names": list(labels.HEADS)}
        example = (torch.zeros(5, 4, dtype=torch.long),)
        torch.onnx.export(ensemble.eval(), example, exact, dynamic_axes=axes, dynamo=False, **names)
        quantize_dynamic(exact, folder / tagger.WEIGHTS.name)
    learned = (skill for kind in installed_kinds() for skill in kind.skills if skill.name in labels.LEARNED_SKILLS)
    known = sorted({phrase for skill in learned for phrase in skill.phrases})
    manifest = {"labels": tagger.fingerprint(), "phrases": known}
    (folder / tagger.MANIFEST.name).write_text(json.dumps(manifest, indent=0) + "\n")


def untrained(folder: Path) -> Ensemble:
    """Choose the words, write them into the folder, and make networks that know only the teacher's vectors."""
    words, vectors = words_and_vectors()
    (folder / vocabulary.WORDS.name).write_text("".join(f"{word} {marks}\n" for word, marks in words))
    specials = len(features.SPECIAL_WORDS)
    teacher = torch.cat((torch.zeros(specials, vectors.shape[1]), torch.from_numpy(vectors)))
    trained_words = specials + sum(marks.isupper() for _, marks in words)
    torch.manual_seed(0)
    return Ensemble([Network(teacher.shape[1], trained_words) for _ in range(MEMBERS)], teacher)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="each has sentences of its own, and its own schedule")
    parser.add_argument("--sentences", type=int, default=400_000, help="in a round")
    parser.add_argument("--epochs", type=int, default=2, help="in a round")
    parser.add_argument("--go-on", action="store_true", help=f"begin from {CHECKPOINT}, with its words")
    options = parser.parse_args()
    done, ensemble = torch.load(CHECKPOINT, weights_only=False) if options.go_on else (0, untrained(vocabulary.FOLDER))
    with ProcessPoolExecutor(MEMBERS, multiprocessing.get_context("spawn")) as pool:
        for number in range(done, done + options.rounds):
            seeds = range(number * MEMBERS, (number + 1) * MEMBERS)
            parts = list(pool.map(generated, seeds, repeat(options.sentences // MEMBERS)))
            sentences = {n: np.concatenate([part[n] for part in parts if n in part]) for n in set().union(*parts)}
            train = partial(trained, sentences, ensemble.teacher.data, options.epochs, LEARNING_RATE / (1 + number / 2))
            ensemble = Ensemble(list(pool.map(train, ensemble.members, seeds)), ensemble.teacher.data)
            CHECKPOINT.parent.mkdir(exist_ok=True)
            torch.save((number + 1, ensemble), CHECKPOINT)
    export(ensemble, vocabulary.FOLDER)


if __name__ == "__main__":
    main()
