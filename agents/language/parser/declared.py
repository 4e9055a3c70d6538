"""Finds the phrases that a plugin, a mission, a work cell or the site declares, which the tagger was not trained on.

Each phrase that is found becomes one token. The tagger reads the words around it: whose it is, when, and whether.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from agents.language.parser.lexicon import Lexicon
from agents.language.parser.tokens import Token, at

SLOT = re.compile(r"\{(\w+)\}")
_STOP_CLASSES = ("core", "stop", "halt", "wait", "cancel")
_ENDS = (".", ";", "!", "?")
_FILLS = {"place": ("place",), "index": ("index",), "cell": ("cell",), "number": ("quantity", "number")}


@dataclass(frozen=True)
class Declaration:
    """A phrase as it was written. In a work cell's, `a|b` is either word and `a?` is optional."""

    name: str
    phrase: str
    slots: tuple[tuple[str, str], ...] = ()
    """Each slot's name, and what fills it: `place`, `index`, `cell`, `number`, `text` or `word`."""
    zone: str = ""
    """Of a work cell's job."""


@dataclass(frozen=True)
class Use:
    """One use of a declared phrase in a sentence."""

    declaration: Declaration
    leads: tuple[tuple[str, str], ...]
    """For each slot, the preposition that the phrase puts before it."""
    text: str | None = None
    """Its free text."""
    is_inflected: bool = False


@dataclass(frozen=True)
class _Word:
    options: frozenset[tuple[str, ...]]
    is_needed: bool


@dataclass(frozen=True)
class _Phrase:
    declaration: Declaration
    words: tuple[_Word, ...]
    leads: tuple[tuple[str, str], ...]
    in_order: bool
    """It holds a word for stop, which must stay a cry in any other company."""


def words_of(declarations: Iterable[Declaration], lexicon: Lexicon) -> frozenset[str]:
    said = (re.sub(r"[|?]", " ", SLOT.sub(" ", declaration.phrase)) for declaration in declarations)
    return frozenset(word for phrase in said for word in lexicon.key(phrase))


class DeclaredPhrases:
    def __init__(self, declarations: Iterable[Declaration], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._synonyms: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        for key, head in lexicon.synonyms:
            self._synonyms[head].add(key)
        self._phrases = [phrase for each in declarations if (phrase := self._compiled(each)).words]

    def find(self, tokens: Sequence[Token], text: str) -> list[Token]:
        """Return the tokens with one in the place of each phrase. Those that explain the most words go first."""
        tokens = list(tokens)
        while self._phrases:
            forms = [self._forms(token) for token in tokens]
            said = frozenset().union(*forms)
            likely = (p for p in self._phrases if all(_may_be_in(word, said) for word in p.words if word.is_needed))
            found = [(phrase, taken) for phrase in likely if (taken := self._match(phrase, tokens, forms))]
            if not found:
                break
            phrase, taken = max(
                found, key=lambda pair: (len(pair[1]), _filled(pair[0], tokens, pair[1]), -min(pair[1]))
            )
            tokens = self._replaced(phrase, tokens, taken, text)
        return tokens

    def _forms(self, token: Token) -> set[str]:
        return set() if token.kind == "phrase" else self._lexicon.forms(token.text)

    def _compiled(self, declaration: Declaration) -> _Phrase:
        lexicon, words, leads, lead = self._lexicon, [], [], ""
        for part in declaration.phrase.split():
            if slot := SLOT.search(part):
                leads.append((slot[1], lead))
                lead = ""
                continue
            for keys in _alternatives(part, lexicon):
                first = Token(min(keys)[0])
                if all(lexicon.is_small(Token(key[0])) for key in keys):
                    lead = first.text if lexicon.is_a("prepositions", first) else lead
                    continue
                options = {*keys, *(said for key in keys for said in self._synonyms[key[0]])}
                options |= {(form,) for key in keys if key[0].endswith(("r", "s")) for form in lexicon.forms(key[0])}
                words.append(_Word(frozenset(options), not part.endswith("?")))
        plain = [Token(word) for word in lexicon.key(SLOT.sub(" ", declaration.phrase))]
        in_order = any(lexicon.length_of(name, plain, index) for name in _STOP_CLASSES for index in range(len(plain)))
        return _Phrase(declaration, tuple(words), tuple(leads), in_order and not declaration.zone)

    def _match(self, phrase: _Phrase, tokens: Sequence[Token], forms: Sequence[set[str]]) -> list[int] | None:
        """Return the places of the phrase's words, which all stand in one sentence."""
        taken: list[int] = []
        for word in phrase.words:
            runs = (range(i, i + len(key)) for i in range(len(tokens)) for key in word.options if _is_at(key, forms, i))
            free = [run for run in runs if not set(run) & set(taken)]
            if free:
                anchor = taken[-1] if taken else -1
                taken += min(free, key=lambda run: (run[0] < anchor, abs(run[0] - anchor), -len(run)))
            elif word.is_needed:
                return None
        between = [tokens[index] for index in range(min(taken), max(taken)) if index not in taken] if taken else []
        if not taken or any(token.text in (*_ENDS, "then") or token.kind == "phrase" for token in between):
            return None
        needs_a_value = len(taken) == 1 and any(fills == "place" for _, fills in phrase.declaration.slots)
        if needs_a_value and not _filled(phrase, tokens, taken):
            return None
        if phrase.in_order:
            following = next((t for t in tokens[max(taken) + 1 :] if not self._lexicon.is_small(t)), at(tokens, -1))
            is_parted = any(not self._lexicon.is_small(token) and token.kind != "place" for token in between)
            if taken != sorted(taken) or is_parted or (needs_a_value and following.kind != "place"):
                return None
        return taken

    def _replaced(self, phrase: _Phrase, tokens: Sequence[Token], taken: list[int], sentence: str) -> list[Token]:
        first, last = min(taken), max(taken)
        gone, text = set(taken), None
        if all(index in gone or self._lexicon.is_small(tokens[index]) for index in range(first, last)):
            gone.update(range(first, last))
        if any(fills == "text" for _, fills in phrase.declaration.slots):
            start = next(
                (i for i in range(last + 1, len(tokens)) if not self._lexicon.is_small(tokens[i])), len(tokens)
            )
            end = next((i for i in range(start, len(tokens)) if tokens[i].text in (*_ENDS, "then")), len(tokens))
            text = sentence[tokens[start].start : tokens[end - 1].end] if end > start else None
            gone.update(range(last, end))
        verb = tokens[taken[0]]
        use = Use(phrase.declaration, phrase.leads, text, (verb.text,) not in phrase.words[0].options)
        said = " ".join(tokens[index].text for index in sorted(gone) if index <= last)
        token = Token(said, tokens[first].start, tokens[max(gone)].end, "phrase", use)
        return [
            token if index == first else each
            for index, each in enumerate(tokens)
            if index == first or index not in gone
        ]


def _alternatives(part: str, lexicon: Lexicon) -> list[set[tuple[str, ...]]]:
    if "|" in part:
        return [set(filter(None, map(lexicon.key, part.removesuffix("?").split("|"))))]
    return [{(word,)} for word in lexicon.key(part.removesuffix("?"))]


def _may_be_in(word: _Word, said: frozenset[str]) -> bool:
    return any(key[0] in said for key in word.options)


def _is_at(key: tuple[str, ...], forms: Sequence[set[str]], index: int) -> bool:
    return index + len(key) <= len(forms) and all(word in own for word, own in zip(key, forms[index:], strict=False))


def _filled(phrase: _Phrase, tokens: Sequence[Token], taken: Sequence[int]) -> int:
    """Count the slots that the sentence has a value for."""
    kinds = [token.kind for index, token in enumerate(tokens) if index not in taken]
    wanted: Mapping[str, int] = {f: [fills for _, fills in phrase.declaration.slots].count(f) for f in _FILLS}
    return sum(min(count, sum(kind in _FILLS[fills] for kind in kinds)) for fills, count in wanted.items())
