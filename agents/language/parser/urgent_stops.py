"""Takes a short, urgent sentence that nothing else explains for a stop, while robots are moving."""

from collections.abc import Sequence

from agents.language.meaning import DialogueContext
from agents.language.parser.tokens import Token, any_has, of_kind
from robots.site.model import Site

MOST_WORDS = 10
_SHORTEST_SHOUT = 3


def urgently_stopped(text: str, tokens: Sequence[Token], situation: DialogueContext, site: Site) -> tuple[str, ...]:
    """The robots to stop, should the sentence turn out to mean nothing else."""
    words = [token for token in tokens if not token.has("comma", "period")]
    if not situation.under_way or len(words) > MOST_WORDS or not _is_urgent(text, words):
        return ()
    named = {robot for token in of_kind(words, "robot") if not token.has("robot") for robot in token.value}
    if _has_another_aim(words, named=bool(named)):
        return ()
    if not named or any_has(words, "all"):
        return tuple(site.robots)
    return () if named.isdisjoint(situation.under_way) else tuple(robot for robot in site.robots if robot in named)


def _is_urgent(text: str, words: Sequence[Token]) -> bool:
    shouted = text.isupper() and sum(map(str.isalpha, text)) >= _SHORTEST_SHOUT
    said = [word.text for word in words if not word.has("filler")]
    repeated = len(said) > 1 and (said[0] == said[1] or len(set(said)) <= len(said) / 2)
    drawn_out = any(a == b == c and a.isalpha() for a, b, c in zip(text, text[1:], text[2:], strict=False))
    sweeping = any_has(words, "now", "all") and not any_has(words, "wh", "tell_me", "we") and "?" not in text
    sweeping &= any(word.plain or word.is_verb or word.has("deed") for word in words)
    return "!" in text or shouted or repeated or drawn_out or sweeping


def _has_another_aim(words: Sequence[Token], *, named: bool) -> bool:
    """An order that went wrong, such as "spot, jump!", joy, or "don't stop!". A place beside a person warns."""
    ordered = (named and any_has(words, "deed")) or any(token.is_value for token in words)
    glad = any_has(words, "yes", "thanks", "greeting", "praise", "reassure") and not any_has(words, "no", "not")
    idle = all(word.has("filler") for word in words)
    return glad or idle or any_has(words, "stop") or (ordered and not any_has(words, "person", "someone"))
