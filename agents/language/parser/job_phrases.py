"""Matches a sentence against the phrases that a work cell declares for its jobs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from agents.language.parser.goal_words import spell
from agents.language.parser.language import entries
from agents.language.parser.lexicon import Key, Lexicon
from agents.language.parser.normalise import Word, normalise
from agents.language.parser.spelling import one_edit_apart
from robots.core.workspace import WorkJob

_SHORTEST_RESPELT = 4
_PASSED_IN_GRAMMAR = (
    "determiner",
    "please",
    "thanks",
    "now",
    "wish",
    "hesitation",
    "greeting",
    "everyone",
    "correction",
)
_LINKS = ("from", "to", "at", "using", "links")
_PASSED_IN_GOALS = (*_LINKS, "all", "each", "finish", "goal", "around", "begin", "wanted")
CLASSES = frozenset({"begin", "wanted", "links", "around", "who", "irregular"})
"""Those of a language's `[goals]` table that only jobs use."""
_Slot = frozenset[str]
"""The forms that one word of a phrase may take."""


@dataclass(frozen=True)
class JobPhraseMatch:
    matched: int
    strange: tuple[Word, ...]
    """Words that would change the job, if they meant anything."""
    orders: bool
    """It has the shape of an order, and does not tell of the past."""
    polite: bool
    """It begins as a request, so a question mark does not make it a question."""

    @property
    def doubt(self) -> tuple[int, bool, int]:
        return len(self.strange), not self.orders, -self.matched


def best_match(job: WorkJob, text: str, lexicon: Lexicon, language: str) -> JobPhraseMatch | None:
    words = [word for word in normalise(text, lexicon.language.rewrites) if word.text.isalnum()]
    phrases = [list(_slots(phrase, lexicon)) for phrase in job.phrases.get(language, ())]
    own = frozenset().union(*(slot for phrase in phrases for slot, _ in phrase))
    found = (
        _match([slot for slot, optional in phrase if not optional], own, words, text, lexicon) for phrase in phrases
    )
    return min(filter(None, found), key=lambda match: match.doubt, default=None)


def asks_who(text: str, lexicon: Lexicon) -> bool:
    return _holds(lexicon.key(text), _entries(lexicon, lexicon.language.goals, ("who",)))


def _match(
    required: Sequence[_Slot], own: _Slot, words: Sequence[Word], text: str, lexicon: Lexicon
) -> JobPhraseMatch | None:
    places: list[int] = []
    for slot in required:
        if not (found := [n for n, word in enumerate(words) if n not in places and _is(word.text, slot, lexicon)]):
            return None
        places.append(next((n for n in found if n > max(places, default=-1)), found[0]))
    if not places:
        return None
    said, goals = spell(text, lexicon), lexicon.language.goals
    crew = [t for t in said.tokens if t.label in ("R", "Z") or (t.label in ("m", "n") and "R" in said.letters)]
    rest = [w for n, w in enumerate(words) if n not in places and not any(t.start <= w.start < t.end for t in crew)]
    strange = tuple(word for word in _not_passed(rest, lexicon) if not _is(word.text, own, lexicon))
    verb, before = words[places[0]].text, tuple(word.text for word in words[: min(places)])
    tells = required[0].isdisjoint(_forms(verb, lexicon, told=False)) and bool(required[0] & _forms(verb, lexicon))
    if places == sorted(places):
        orders = not tells or _holds(before, _entries(lexicon, goals, ("begin", "finish")))
    else:
        orders = tells and _holds(before, _entries(lexicon, goals, ("wanted",)))
    polite = _holds(before, _entries(lexicon, lexicon.language.grammar, ("please", "wish")))
    return JobPhraseMatch(len(places), strange, orders, polite)


def _slots(phrase: str, lexicon: Lexicon) -> Iterator[tuple[_Slot, bool]]:
    """Each with whether it may be left out."""
    language = lexicon.language
    small = {*_entries(lexicon, language.grammar, ("determiner",)), *_entries(lexicon, language.goals, _LINKS)}
    for part in phrase.split():
        words = [word for option in part.removesuffix("?").split("|") for word in lexicon.key(option)]
        forms = frozenset(form for word in words for form in _forms(word, lexicon, told=False))
        yield forms, part.endswith("?") or all((word,) in small for word in words)


def _is(word: str, slot: _Slot, lexicon: Lexicon) -> bool:
    if not slot.isdisjoint(_forms(word, lexicon)):
        return True
    unknown = len(word) >= _SHORTEST_RESPELT and word not in lexicon.words and not any(lexicon.base_forms(word))
    return unknown and any(form[0] == word[0] and one_edit_apart(word, form) for form in slot)


def _forms(word: str, lexicon: Lexicon, *, told: bool = True) -> set[str]:
    """`told`: also the base of a form that tells of something, such as "sorted"."""
    language = lexicon.language
    endings = [(ending, bases) for ending, bases in language.endings.items() if told or ending.endswith("s")]
    forms = {word, *(key[1] for key in _irregular(lexicon) if key[0] == word)}
    for whole in {word, word.removesuffix("s")}:
        for ending, bases in (*language.moods.items(), *endings):
            if whole.endswith(ending) and len(stem := whole.removesuffix(ending)) > 2:
                forms |= {stem + base.strip() for base in bases.split(",")}
                forms |= {stem[:-1]} if stem[-1] == stem[-2] else set()
    return forms


def _not_passed(words: Sequence[Word], lexicon: Lexicon) -> Iterator[Word]:
    texts, index, passed = tuple(word.text for word in words), 0, _passed(lexicon)
    while index < len(words):
        length = max((len(key) for key in passed if texts[index : index + len(key)] == key), default=0)
        meant = None if length or texts[index] in lexicon.words else lexicon.respelled(texts[index])
        if not length and not any((form,) in passed for form in (meant, *_forms(texts[index], lexicon, told=False))):
            yield words[index]
        index += length or 1


@lru_cache(maxsize=16)
def _passed(lexicon: Lexicon) -> frozenset[Key]:
    grammar = _entries(lexicon, lexicon.language.grammar, _PASSED_IN_GRAMMAR)
    return frozenset((*grammar, *_entries(lexicon, lexicon.language.goals, _PASSED_IN_GOALS)))


def _irregular(lexicon: Lexicon) -> tuple[Key, ...]:
    return _entries(lexicon, lexicon.language.goals, ("irregular",))


def _holds(words: Key, keys: Sequence[Key]) -> bool:
    return any(words[start : start + len(key)] == key for key in keys for start in range(len(words)))


def _entries(lexicon: Lexicon, table: Mapping[str, str], names: Sequence[str]) -> tuple[Key, ...]:
    return _keys(lexicon, ",".join(table.get(name, "") for name in names))


@lru_cache(maxsize=128)
def _keys(lexicon: Lexicon, listed: str) -> tuple[Key, ...]:
    return tuple(filter(None, map(lexicon.key, entries(listed))))
