"""Recognises an order to leave a manual mode. It resembles one to enter it, so it is read before any skill."""

from collections.abc import Sequence

from agents.language.meaning import Answer, DialogueContext, Meaning, Order
from agents.language.parser.lexicon import Lexicon
from agents.language.parser.mission_words import whose, word_classes
from agents.language.parser.tokens import Token, of_kind
from robots.core.action import Action
from robots.core.message import Message, msg
from robots.core.state import AUTONOMOUS, KEYBOARD


def leaving_a_mode(text: str, tokens: Sequence[Token], lexicon: Lexicon, situation: DialogueContext) -> Meaning | None:
    """With no robot named, it is for those that are in the mode."""
    manual = {KEYBOARD, *(mode.name for scene in situation.scenes.values() for mode in scene.robot.kind.modes)}
    modes = {sense for token in tokens for sense in token.senses} & manual
    if len(modes) != 1:
        return None
    (mode,) = modes
    known = [token for token in tokens if mode in token.senses] + of_kind(tokens, "robot", "zone")
    said = set(word_classes(text, known, lexicon, lexicon.language.modes)) - {"around"}
    scenes = whose(tokens, situation)
    # Beside a card, "I don't want gesture mode" declines it.
    renounced = said == {"unwanted"} and not situation.card and any(scene.state.mode == mode for scene in scenes)
    if said != {"leave"} and not renounced:
        return None
    meant = [scene for scene in scenes if scene.state.mode == mode or len(scenes) == 1]
    if not meant:
        return Answer((msg("None of the robots is in {mode} mode.", mode=Message(mode)),))
    return Order(tuple(Action(s.robot.id, "set_mode", {"mode": AUTONOMOUS}) for s in meant), len(meant) > 1)
