"""Handles skill phrases that hold a word for stop, such as "cut the grass": each means its skill or is refused."""

from collections.abc import Callable, Iterable

from agents.language.parser.language import STOP_REMEDY, entries
from agents.language.parser.lexicon import SLOT, Lexicon
from agents.language.parser.stops import BESIDE_A_WEAK_WORD
from agents.language.parser.tagging import tag
from agents.language.parser.tokens import PREPOSITIONS, Token, any_has, as_written, at, of_kind
from backends.errors import InputError
from robots.site.model import Site
from robots.site.robot import Skill
from robots.skills.arguments import Choice, Words

_STOP_CLASSES = ("stop", "halt", "peril", "wait", "cancel", "stopped")


def add_idioms(lexicon: Lexicon, phrases: Iterable[str]) -> None:
    """Make each such phrase one word of the lexicon. Its word for stop then still stops in any other company."""
    stop_words = set(lexicon.key(lexicon.language.grammar.get("stop", "")))
    for words in (words for phrase in phrases for words in SLOT.split(phrase)[::2]):
        if _has_an_aim_of_its_own(tokens := tag(words, lexicon), stop_words):
            kept = [token for token in tokens if not token.has(*PREPOSITIONS, "determiner")]
            lexicon.add_idiom(as_written(kept, words))


def refuse_if_a_stop(site: Site, lexicon: Lexicon, skill: Skill, phrase: str, stops: Callable[[str], bool]) -> None:
    """Raise `InputError` if the phrase would stop the robots and never reach its skill, or take a cry's place."""
    worded = {argument.name for argument in skill.arguments if isinstance(argument, Words | Choice)}
    # Declaring "turn off the motors" would make a verb of its cry. An idiom is one word by now, and has no cry.
    first = at(tag(phrase, lexicon), 0)
    cries = first.has("halt") and not first.has("to") and not SLOT.search(phrase)
    if cries or stops(SLOT.sub(lambda slot: "something" if slot[1] in worded else "1", phrase)):
        raise InputError(*_source(site, lexicon, skill.name, phrase), f"“{phrase}” is taken for a stop", STOP_REMEDY)


def _has_an_aim_of_its_own(tokens: list[Token], stop_words: set[str]) -> bool:
    """Tell "cut the grass" and "release the brake" from "stop the music", "cut the drive" and "hit the brake"."""
    cries = [token for token in tokens if token.has(*_STOP_CLASSES) and not token.has("to")]
    if not cries or of_kind(tokens, "robot", "zone"):
        return False
    if any(token.has("stop") and not any_has(tokens[:index][-2:], "determiner") for index, token in enumerate(tokens)):
        return False
    others = (token for token in of_kind(tokens, "word") if token not in cries and token.text not in stop_words)
    return any(not token.has(*BESIDE_A_WEAK_WORD, "moving", "not", "and", "comma", "period") for token in others)


def _source(site: Site, lexicon: Lexicon, skill: str, phrase: str) -> tuple[object, str]:
    """Find the file and the place where a phrase was declared."""
    for mission in site.missions:
        if mission.name == skill and phrase in mission.phrases:
            return mission.path, f"line {mission.lines['phrases']}"
    if site.knowledge and phrase in entries(lexicon.language.phrases.get(skill, "")):
        return site.knowledge / "languages", f"phrases.{skill}"
    kinds = (robot.kind for robot in site.robots.values() if any(own.name == skill for own in robot.kind.skills))
    return site.path, f"the plugin for `{next(kinds).name}`, skill `{skill}`"
