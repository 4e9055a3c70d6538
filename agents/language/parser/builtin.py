"""The built-in interpreter: the recognisers of stop, yes and no, then the entity pass, the tagger and the frames."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from agents.language.meaning import Answer, DialogueContext, ParseResult, StopOrder, Unclear, Unsupported
from agents.language.parser import doubtful_stops, tagger
from agents.language.parser.addressees import robots_in
from agents.language.parser.clauses import Clause, clauses_of
from agents.language.parser.context import ParseContext
from agents.language.parser.declarations import declarations_of, refuse_stops
from agents.language.parser.declared import SLOT, DeclaredPhrases, words_of
from agents.language.parser.dialogue_state import spoken_of
from agents.language.parser.doubt import LOST
from agents.language.parser.entities import EntityPass
from agents.language.parser.features import features
from agents.language.parser.formats import headed_note, listed_legs, pasted_route
from agents.language.parser.goals import examples
from agents.language.parser.incident_talk import about_an_incident
from agents.language.parser.labels import TALK
from agents.language.parser.language import load_languages
from agents.language.parser.lexicon import Lexicon
from agents.language.parser.marking import Marked, marked
from agents.language.parser.site_names import names_of, skills_of
from agents.language.parser.stops import StopRecogniser
from agents.language.parser.tokens import Token, of_kind
from agents.language.parser.turns import read_turn
from agents.language.parser.vocabulary import load_vocabulary
from agents.language.parser.yes_no import yes_or_no
from robots.core.message import Catalogue, msg
from robots.site.model import Site

MAX_CHARACTERS = 2000


class Understanding:
    """It holds only what it built from the site, so any thread may call it."""

    def __init__(self, site: Site) -> None:
        self._site, languages = site, load_languages(site.knowledge, site.kinds)
        self._lexicon = lexicon = Lexicon(languages, load_vocabulary())
        declarations = declarations_of(site, languages)
        self._entities = EntityPass(names_of(site, languages.values()), lexicon, words_of(declarations, lexicon))
        self._phrases = DeclaredPhrases(declarations, lexicon)
        self._stops = StopRecogniser(site, self._entities)
        # The station looks at a sentence for a stop more than once before it reads it.
        self._tokens, self._clauses = lru_cache(8)(self._read_tokens), lru_cache(8)(self._read_clauses)
        nothing = DialogueContext({})
        refuse_stops(site, declarations, lambda text: bool(self._cry(self._entities.read(text), text, nothing)))

    def prepare(self) -> None:
        tagger.load()

    def reflex(self, text: str, situation: DialogueContext) -> ParseResult | None:
        is_too_long, text = len(text) > MAX_CHARACTERS, _ends_of(text)
        tokens = self._tokens(text)
        if cry := self._cry(tokens, text, situation):
            return cry
        language = self._language(tokens, situation)
        words = self._marked(tokens, language)
        if doubtful_stops.calls_back(words, situation):
            return ParseResult(StopOrder(tuple(self._site.robots)), language)
        if not is_too_long and (reply := yes_or_no(text, words, self._site, self._lexicon, situation)):
            return ParseResult(reply, language)
        cries, vocabulary = self._stops.finders[language].cries, self._lexicon.vocabulary
        meant = situation.spoken and doubtful_stops.misheard_stop(words, text, cries, vocabulary, situation)
        return self._cry(self._tokens(meant), meant, situation) if meant else None

    def added_stop(self, text: str, situation: DialogueContext) -> ParseResult | None:
        text = _ends_of(text)
        language = self._language(self._tokens(text), situation)
        stop = self._stops.tagged(self._clauses(text), text, language, situation)
        return ParseResult(stop, language) if stop else None

    def read(self, text: str, situation: DialogueContext) -> ParseResult:
        if stop := self.reflex(text, situation) or self.added_stop(text, situation):
            return stop
        language = self._language(self._tokens(_ends_of(text)), situation)
        if len(text) > MAX_CHARACTERS:
            return ParseResult(Unclear(msg("That is too long. Please give it in parts.")), language)
        tokens = self._tokens(text)
        clauses = pasted_route(tokens, text) or listed_legs(tokens) or self._clauses(text)
        context = ParseContext(self._site, self._entities, situation, text, spoken_of(situation))
        parsed = read_turn(clauses, context) if clauses else ParseResult(Unclear(LOST), sure=False)
        is_idle = isinstance(parsed.meaning, Answer | Unclear | Unsupported) and not any(map(_explains, clauses))
        if (
            is_idle
            and not situation.card
            and doubtful_stops.is_an_outcry(self._marked(tokens, language), text, situation)
        ):
            named = robots_in(of_kind(tokens, "robot", "robots"), self._entities).robots
            return ParseResult(StopOrder(named or tuple(self._site.robots)), language)
        return replace(parsed, language=language, incident_talk=about_an_incident(clauses, context))

    def understand(self, text: str, situation: DialogueContext, draft: ParseResult | None = None) -> ParseResult:
        return draft or self.read(text, situation)

    def catalogue(self, language: str) -> Catalogue:
        found = self._lexicon.languages.get(_code(language))
        return found.replies if found else {}

    def vocabulary(self) -> tuple[str, ...]:
        site = self._site
        phrases = (phrase for skill in skills_of(site) for phrase in skill.phrases if not SLOT.search(phrase))
        places = (place for zone in site.zones.values() for place in zone.places)
        return tuple(dict.fromkeys((*site.robots, *places, *site.zones, *phrases, *map(str, examples(site)), "jobs")))

    def _read_tokens(self, text: str) -> list[Token]:
        return self._phrases.find(self._entities.read(text), text)

    def _read_clauses(self, text: str) -> list[Clause]:
        if not (tokens := self._tokens(text)):
            return []
        if note := headed_note(tokens, text):
            return note
        clauses = self._tagged(tokens, text, tokens)
        places = [token for token in of_kind(tokens, "place") if len(token.text) > 2 and " " not in token.text]
        if not places or _is_sure_with(places, clauses, 0.7):
            return clauses
        # A place may be named by a word, such as "wardrobe", that the tagger knows as something else.
        again = self._tagged(tokens, text, [replace(t, text="") if t in places else t for t in tokens])
        return again if _is_sure_with(places, again, 0.8) else clauses

    def _tagged(self, tokens: Sequence[Token], text: str, shown: Sequence[Token]) -> list[Clause]:
        return clauses_of(tokens, text, tagger.tag(features(shown, text, self._entities)), self._lexicon)

    def _marked(self, tokens: Sequence[Token], language: str) -> list[Marked]:
        return marked(tokens, self._lexicon.grammars[language])

    def _cry(self, tokens: Sequence[Token], text: str, situation: DialogueContext) -> ParseResult | None:
        language = self._language(tokens, situation)
        stop = self._stops.read(tokens, text, language, situation)
        return ParseResult(stop, language) if stop else None

    def _language(self, tokens: Sequence[Token], situation: DialogueContext) -> str:
        usual = situation.history[-1].understood.language if situation.history else self._site.language
        return self._lexicon.language_of(tokens, _code(usual))


def _is_sure_with(places: Sequence[Token], clauses: Sequence[Clause], bar: float) -> bool:
    used = {token for clause in clauses for item in clause.items for token in item.tokens}
    return used.issuperset(places) and all(clause.confidence >= bar for clause in clauses)


def _explains(clause: Clause) -> bool:
    """Tell whether a clause is surely a request, even one that cannot be met, or thanks."""
    is_talk = clause.intent in TALK and clause.intent not in ("thanks", "greeting")
    is_aimless = clause.intent in ("unsupported", "close_area") and not clause.items
    return clause.confidence > 0.5 and not (is_talk or is_aimless)


def _ends_of(text: str) -> str:
    """Cut a text that is too long down to its two ends, where a stop still counts."""
    half = MAX_CHARACTERS // 2
    return text if len(text) <= MAX_CHARACTERS else f"{text[:half]}. {text[-half:]}"


def _code(language: str) -> str:
    return language.lower().replace("_", "-").partition("-")[0]
