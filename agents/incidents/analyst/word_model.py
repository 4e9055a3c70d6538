"""Guesses the cause of a line that no phrase matches, from the words that it shares with example lines."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import exp, log

from agents.incidents.analysis import Cause
from agents.incidents.analyst.phrases import stem, words

_SMOOTHING = 0.12
_ROOT_LETTERS = 5
_MOST_WORDS = 40


def _features(text: str) -> set[str]:
    """Return the text's stems, pairs of stems, and roots such as the one that `localizer` and `localisation` share."""
    stems = [stem(word) for word in words(text)[:_MOST_WORDS] if word.isalpha() and len(word) > 1]
    roots = (word[:_ROOT_LETTERS] + "-" for word in stems if len(word) >= _ROOT_LETTERS)
    return {*stems, *roots, *map(" ".join, pairwise(stems))}


class WordModel:
    """A naive Bayes classifier with equal priors. Once built it is only read, so threads may share it."""

    def __init__(self, examples: Iterable[tuple[Cause, str]]) -> None:
        counts: defaultdict[str, Counter[Cause]] = defaultdict(Counter)
        totals: Counter[Cause] = Counter()
        for cause, text in examples:
            for feature in _features(text):
                counts[feature][cause] += 1
                totals[cause] += 1
        self._causes = list(totals)
        self._counts = dict(counts)
        self._sizes = [totals[cause] + _SMOOTHING * len(counts) for cause in self._causes]

    def knows(self, word: str) -> bool:
        return stem(word) in self._counts

    def likeliest(self, text: str) -> tuple[Cause, float]:
        """Return the likeliest cause of the text, and its probability."""
        known = [self._counts[feature] for feature in sorted(_features(text)) if feature in self._counts]
        if not known:
            return "unknown", 0.0
        # The words of a line are far from independent, so each counts for less the more there are.
        damping = len(known) ** -0.3
        scores = [
            damping * sum(log((count.get(cause, 0) + _SMOOTHING) / size) for count in known)
            for cause, size in zip(self._causes, self._sizes, strict=True)
        ]
        return self._causes[scores.index(max(scores))], _largest_share(scores)


def _largest_share(scores: Sequence[float]) -> float:
    best = max(scores)
    return 1 / sum(exp(score - best) for score in scores)
