"""Recognises questions about what a robot sees. Every word must be in `[cameras]`, so no order passes for one."""

import re

from agents.language.meaning import Answer, DialogueContext, Meaning, Unclear
from agents.language.parser.dialogue_state import Looked, last_note, spoken_of
from agents.language.parser.language import entries
from agents.language.parser.lexicon import SLOT, Lexicon, skills_of
from agents.language.parser.normalise import POSSESSIVE, normalise
from agents.language.parser.orders import unknown_robot
from agents.language.parser.reading import ClauseReader
from agents.language.parser.tagging import tag
from agents.language.parser.tokens import Token, as_written, of_kind
from robots.core.message import msg
from robots.site.model import Site

MOST_ROBOTS = 4
MOST_CHARACTERS = 160
_LETTERS = {"what": "W", "asks": "Q", "see": "S", "camera": "C", "show": "H", "state": "T", "near": "N", "also": "A"}
_LETTERS |= {"whether": "F", "someone": "P", "around": "", "peer": "HC", "idiom": "F", "towards": "G"}
_FORMS = re.compile(
    r"""(?x)
      (?=.*S) (?=.*[WR]) (?=.*[WQH?]) [^x]*   # what does it see; show me what it is looking at
    | (?=.*C) (?=.*[WH]) [^x]*                # show its camera; what is on its camera
    | (?=.*C) (?:A?Q.*|.*\?) (?<!x)           # is its lens covered?
    | (?=.*C) [RC]+                           # courier-2 camera
    | (?=.*[WP]) (?=.*[WQ?]) [^x]* N R \??    # is anyone in front of it?
    | A? Q R S [Px]* \??                      # can it see the pallet?
    """
)
_NOT_ITS_VIEW = re.compile(
    r"""(?x)
      A? H R (?: G(?!H) | [NS] ) .*   # send it to the front to see
    | A? Q S R \??                    # can you see courier-2?
    """
)
_UNSAID = (",", ".", "!", ":", POSSESSIVE)
_FOLLOWS = re.compile(r"(?=.*R)[AR]+\??")


class CameraWords:
    """For one language."""

    def __init__(self, site: Site, lexicon: Lexicon) -> None:
        table = lexicon.language.cameras
        self._site, self._lexicon = site, lexicon
        self._known = {
            lexicon.key(e): _LETTERS.get(name, "") for name, listed in table.items() for e in entries(listed)
        }
        self._cues = {max(key, key=len) for key, letters in self._known.items() if set(letters) & set("SCN")}
        phrases = (
            set(lexicon.key(SLOT.sub(" ", phrase)))
            for skill in skills_of(site)
            for phrase in (*skill.phrases, *entries(lexicon.language.phrases.get(skill.name, "")))
        )
        self._orders = [words for words in phrases if any(self._known.get((word,)) == "C" for word in words)]
        """Such as a mission "take a picture", which stays an order."""

    def read(self, reader: ClauseReader, situation: DialogueContext) -> Meaning | None:
        text, earlier = reader.text, last_note(situation)
        said = set(self._lexicon.key(text[:MOST_CHARACTERS]))
        follows = isinstance(earlier, Looked) and not situation.card
        if len(text) > MOST_CHARACTERS or not (follows or said & self._cues) or any(o <= said for o in self._orders):
            return None
        tokens = tag(text, self._lexicon)
        letters, strange = self._spelled(text, tokens)
        if _NOT_ITS_VIEW.fullmatch(letters):
            return None
        letters = letters.replace("G", "")
        if not (follows and _FOLLOWS.fullmatch(letters)) and not self._is_a_look(letters, strange):
            return None
        for token in of_kind(tokens, "robot"):
            if not token.value:
                return Answer(unknown_robot(as_written([token], text), reader).reasons)
        robots = self._whose(tokens, situation)
        if not 1 <= len(robots) <= MOST_ROBOTS:
            example = next(iter(robots or self._site.robots), "")
            return Unclear(msg("Whose camera? Name a robot, such as {robot}.", robot=example), Looked((), ()))
        return Answer((msg("Asking {robots} for a picture.", robots=list(robots)),), Looked((), robots))

    def _is_a_look(self, letters: str, strange: list[Token]) -> bool:
        # "Can it see A and B?" asks about a route, and "can you see if..." about anything.
        ordering = any(token.kind != "word" or token.has("not", "stop", "and", "then") for token in strange)
        unknown_amid = "x" in letters and not re.fullmatch(r"A?QRS[Px]*\??", letters)
        return not (ordering or unknown_amid or "F" in letters) and bool(_FORMS.fullmatch(letters))

    def _spelled(self, text: str, tokens: list[Token]) -> tuple[str, list[Token]]:
        """A letter for each word or name, `x` for one that is not known; and the tokens of those."""
        names = of_kind(tokens, "robot")
        words = [word for word in normalise(text, self._lexicon.language.rewrites) if word.text not in _UNSAID]
        letters, strange = "", []
        while words:
            start = words[0].start
            if name := next((token for token in names if token.start <= start < token.end), None):
                letter, length = "R", sum(name.start <= word.start < name.end for word in words)
            else:
                keys = (tuple(word.text for word in words[:n]) for n in range(min(5, len(words)), 0, -1))
                key = next((key for key in keys if key in self._known), None)
                letter, length = (self._known[key], len(key)) if key else ("?" if words[0].text == "?" else "x", 1)
            strange += [token for token in tokens if token.start <= start < token.end] * (letter == "x")
            letters += letter
            del words[:length]
        return re.sub(r"\?+", "?", letters), strange

    def _whose(self, tokens: list[Token], situation: DialogueContext) -> tuple[str, ...]:
        """Of several that a word such as "the courier" may mean, the one that is selected or was just spoken of."""
        in_mind = [*filter(None, [situation.selected]), *spoken_of(situation)]
        meant = [token.value for token in of_kind(tokens, "robot")] or [tuple(self._site.robots)]
        robots: list[str] = []
        for candidates in meant:
            robots += candidates if len(candidates) == 1 else [r for r in in_mind if r in candidates][:1] or candidates
        return tuple(dict.fromkeys(robots))
