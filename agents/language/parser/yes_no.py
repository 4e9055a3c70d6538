"""Recognises a yes or a no, with no model. Only what is plainly a yes counts as one."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, takewhile, zip_longest

from agents.language.meaning import DialogueContext, No, Yes
from agents.language.parser.lexicon import Lexicon
from agents.language.parser.marking import Marked, all_have, any_has
from robots.core.action import Action
from robots.site.model import Site

_BESIDE = ("agreeing", "please", "thanks", "determiner", "mark", "and")
_BESIDE_A_YES = ("yes", "queue", "now", *_BESIDE)
_VALUES = ("number", "ordinal", "quantity", "clock", "cell", "index", "place", "robot", "robots", "code", "phrase")
_SPEAKERS = frozenset(("i", "we", "me", "eu"))
_INTENDS = frozenset(("will", "need", "want", "can", "have", "may", "let", "quero"))
_UNFINISHED = ("and", "the", "with", "com")
OPPOSITES = {"left": "right", "forward": "backward", "up": "down", "north": "south", "east": "west"}
OPPOSITES |= {other: one for one, other in OPPOSITES.items()}


def yes_or_no(
    text: str, words: Sequence[Marked], site: Site, lexicon: Lexicon, situation: DialogueContext
) -> Yes | No | None:
    words = [_as_an_article(word, following) for word, following in zip_longest(words, words[1:])]
    said = [word for word in words if not word.has("mark")]
    asks = any(mark in text for mark in "?¿？") and not any_has(words, "rhetorical")
    if asks or not said:
        return None
    if any_has(said, "no", "cancel", "wait"):
        declines = all_have(said, "no", "cancel", "wait", "not", "yes", *_BESIDE)
        return No() if declines and not any(_is_a_choice(word) for word in said) else None
    if len(said) == 1 and said[0].has("goes"):
        return Yes()
    if not any_has(said, "yes", "queue") or _only_intends(words):
        return None
    card = situation.card or ()
    is_for_later = bool(situation.history) and situation.history[-1].understood.terms.is_timed
    if (is_for_later and any_has(said, "now")) or (not card and situation.workloads and any_has(said, "resumes")):
        return None
    chosen = {value for action in card for value in action.args.values() if isinstance(value, str)}
    if any(OPPOSITES.get(word.text) in chosen for word in said):  # "Go right" is no yes to a card that says left.
        return None
    parts = [list(part) for is_mark, part in groupby(words, key=lambda word: word.has("mark")) if not is_mark]
    if _is_unsettled(parts) or _has_a_picture(text):
        return None
    is_plain = all(_agrees(word) for word in said)
    agreeing = [part for part in parts if all(map(_agrees, part))]
    is_reassured = any(any_has(p, "yes", "queue") for p in agreeing) and all(
        p in agreeing or _reassures(p) for p in parts
    )
    if is_plain or is_reassured or (not situation.goal and _repeats_the_card(parts, card, site, lexicon)):
        return Yes(queue=any_has(said, "queue"))
    return None


def _as_an_article(word: Marked, following: Marked | None) -> Marked:
    """Tell the "a" of "give it a go" from the checkpoint of "go to A"."""
    if word.text != "a":
        return word
    is_an_article = following is not None and not following.has("mark", "and", "joins", "please", "now", "thanks")
    return replace(word, classes=word.classes - {"place"} if is_an_article else word.classes | {"place"})


def _agrees(word: Marked) -> bool:
    is_a_value = word.has("robot", "robots", "place", "number") and word.text not in ("one", "um", "e", "o")
    return word.has(*_BESIDE_A_YES) and not is_a_value


def _is_unsettled(parts: Sequence[Sequence[Marked]]) -> bool:
    """Tell a question that lacks its mark, or a sentence that breaks off."""
    asks = any(part[0].has("asks") and not part[0].has("yes") and part[1:] for part in parts)
    return asks or parts[-1][-1].text in _UNFINISHED


def _has_a_picture(text: str) -> bool:
    """Only a few emoji agree, and any other may take the yes back."""
    return any(unicodedata.category(sign) == "So" and sign not in "°👍👌✅✔🙂😊🙏" for sign in text)


def _is_a_choice(word: Marked) -> bool:
    """Tell "no, right" and "no, A" from "no"."""
    return word.text in OPPOSITES or word.has("place", "robot", "robots") or word.text in ("both", "all", "again")


def _only_intends(words: Sequence[Marked]) -> bool:
    """Tell "I will confirm" and "I need to go" from a yes."""
    first = next(index for index, word in enumerate(words) if word.has("yes", "queue"))
    lead = " ".join(word.text for word in takewhile(lambda word: not word.has("mark"), reversed(words[:first]))).split()
    return "you" not in lead and not _SPEAKERS.isdisjoint(lead) and not _INTENDS.isdisjoint(lead)


def _reassures(part: Sequence[Marked]) -> bool:
    """Tell "the aisle is clear" from "the floor is wet"."""
    tells = any_has(part, "copula") or any(word.text in ("'s", "is not") for word in part) or len(part) <= 3
    has_values = any(word.has(*_VALUES) for word in part)
    return tells and part[-1].has("reassure") and not has_values and not any_has(part, "doubts", "not", "fails")


def _repeats_the_card(parts: Sequence[Sequence[Marked]], card: Sequence[Action], site: Site, lexicon: Lexicon) -> bool:
    """Decide whether a firm yes comes with nothing but what the card says, as in "yes, land it"."""
    words = [word for part in parts for word in part]
    # The "go" of "go to A" only gives the order again.
    opens = words[0].has("yes") and (len(parts[0]) == 1 or words[0].text not in ("go", "send", "vai", "manda", "pode"))
    if not card or not (opens or (parts[1:] and len(parts[-1]) == 1 and words[-1].has("yes"))):
        return False
    skills = [site.robots[action.robot].skills.get(action.skill) for action in card if action.robot in site.robots]
    own = {word for skill in skills if skill for word in lexicon.key(" ".join((skill.name, *skill.phrases)))}
    values = [each for action in card for value in action.args.values() for each in (value, *_listed(value))]
    places = [word.token.value for word in words if word.has("place")]
    if places != [value for value in values if value in places]:  # "from B to A" is another order than "from A to B"
        return False
    if places and any(_listed(action.args.get("visit"))[len(places) :] for action in card):
        return False
    indices = {(name, (value,)) for action in card for name, value in action.args.items() if isinstance(value, int)}

    def is_on_it(word: Marked) -> bool:
        token = word.token
        if word.has("robot", "robots"):
            on_it = [robot in {action.robot for action in card} for robot in token.value]
            return all(on_it) if token.label == "plural" else any(on_it)
        if word.has("index"):
            return (token.label, token.value) in indices
        if word.has("place", "quantity", "cell"):
            return (list(token.value) if word.has("cell") else token.value) in values
        if word.text in ("from", "again", "then", "both", "all", "more") and not places[1:]:
            return word.text == "from" and not places
        return _agrees(word) or word.has("prepositions") or word.text in values or set(word.text.split()) <= own

    return all(map(is_on_it, words))


def _listed(value: object) -> list[object]:
    return list(value) if isinstance(value, list) else []
