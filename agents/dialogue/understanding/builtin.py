"""Understanding with no language model: the stages, in their order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from agents.dialogue.meaning import Meaning, No, Situation, Stop, Unclear, Understood, Unsupported, Yes
from agents.dialogue.understanding import memory
from agents.dialogue.understanding.assent import changes_a_choice, is_no, is_yes, says_yes
from agents.dialogue.understanding.camera_words import CameraWords
from agents.dialogue.understanding.clauses import Clause, split
from agents.dialogue.understanding.declared_phrases import refuse_if_a_stop
from agents.dialogue.understanding.freetext import with_free_text
from agents.dialogue.understanding.goal_jobs import with_jobs
from agents.dialogue.understanding.goals import crew_to_stop, examples, with_goals
from agents.dialogue.understanding.language import ENGLISH, load_languages
from agents.dialogue.understanding.lexicon import SLOT, Lexicon, skills_of
from agents.dialogue.understanding.likeness import Likeness
from agents.dialogue.understanding.misheard_stops import misheard_stop
from agents.dialogue.understanding.mission_phrases import with_missions
from agents.dialogue.understanding.mission_words import cancelling, is_about_a_mission
from agents.dialogue.understanding.mode_words import leaving_a_mode
from agents.dialogue.understanding.normalise import spelled
from agents.dialogue.understanding.outcry import cried_at
from agents.dialogue.understanding.phrasebook import Phrasebook
from agents.dialogue.understanding.reading import Reader
from agents.dialogue.understanding.route_phrases import tag_with_routes
from agents.dialogue.understanding.stops import calls_back, stopped, stopped_in_doubt
from agents.dialogue.understanding.tokens import Token, any_has
from agents.dialogue.understanding.turns import meaning_of, repeats_the_card
from robots.message import Catalogue, msg
from robots.site.model import Site

if TYPE_CHECKING:
    from backends.embeddings import Embedder

MAX_CHARACTERS = 2000
MAX_CLAUSES = 80
MAX_VALUES = 70


@dataclass(frozen=True)
class _Sentence:
    language: str
    tokens: list[Token]
    clauses: list[Clause]

    @property
    def too_long(self) -> bool:
        return len(self.clauses) > MAX_CLAUSES or sum(token.is_value for token in self.tokens) > MAX_VALUES


class Understanding:
    """It holds only what it built from the site, so any thread may call it."""

    def __init__(self, site: Site, embedder: "Embedder | None" = None) -> None:
        self._site = site
        self._languages = load_languages(site.knowledge)
        english = Phrasebook(site, Lexicon(site, self._languages[ENGLISH], english=True))
        self._books = {
            code: english if code == ENGLISH else Phrasebook(site, Lexicon(site, language, english=False), english)
            for code, language in self._languages.items()
        }
        self._cameras = {code: CameraWords(site, book.lexicon) for code, book in self._books.items()}
        self._likeness = Likeness(embedder, english) if embedder else None
        for book in self._books.values():
            for skill, phrase in book.declared:
                refuse_if_a_stop(site, book.lexicon, skill, phrase, self._is_a_stop)

    def reflex(self, text: str, situation: Situation) -> Understood | None:
        """A stop, a yes or a no."""
        return self._reflex(self._sentences(text, situation), text, situation)

    def look(self, text: str, situation: Situation) -> Understood | None:
        usual = self._usual_language(situation)
        for code in sorted(self._books, key=lambda code: code != usual):
            if meaning := self._cameras[code].read(Reader(self._site, self._books[code], text), situation):
                return Understood(meaning, code)
        return None

    def understand(self, text: str, situation: Situation) -> Understood:
        sentences = self._sentences(text, situation)
        if reflex := self._reflex(sentences, text, situation):
            return reflex
        sentence = sentences[0]
        if len(text) > MAX_CHARACTERS or sentence.too_long:
            return Understood(Unclear(msg("That is too long. Please give it in parts.")), sentence.language)
        return with_jobs(self._site, self._books, text, situation, partial(self._read, text, sentence, situation))

    def catalogue(self, language: str) -> Catalogue:
        found = self._languages.get(_code(language))
        return found.replies if found else {}

    def vocabulary(self) -> tuple[str, ...]:
        zones = self._site.zones.values()
        phrases = (phrase for skill in skills_of(self._site) for phrase in skill.phrases if not SLOT.search(phrase))
        places = (place for zone in zones for place in zone.places)
        return tuple(
            dict.fromkeys((*self._site.robots, *places, *self._site.zones, *phrases, *map(str, examples(self._site))))
        )

    def _is_a_stop(self, text: str) -> bool:
        reflex = self.reflex(text, Situation({}, None))
        return reflex is not None and isinstance(reflex.meaning, Stop)

    def _read(self, text: str, sentence: _Sentence, situation: Situation) -> Understood:
        understood = self._meaning(text, sentence.language, situation)
        lost = isinstance(understood.meaning, Unclear | Unsupported) and not situation.card
        if lost and (robots := stopped_in_doubt(sentence.clauses, self._site)):
            return Understood(Stop(robots), sentence.language)
        if leaving := leaving_a_mode(text, sentence.tokens, self._books[sentence.language].lexicon, situation):
            return Understood(leaving, sentence.language)
        if self._likeness and sentence.language == ENGLISH and not understood.sure:
            understood = self._likeness.reread(
                text, sentence.tokens, understood, lambda new: self._meaning(new, ENGLISH, situation)
            )
        return replace(understood, language=sentence.language)

    def _meaning(self, text: str, language: str, situation: Situation) -> Understood:
        reader = Reader(self._site, self._books[language], text)
        return with_missions(reader, situation, partial(with_goals, reader, situation, partial(meaning_of, reader)))

    def _reflex(self, sentences: Sequence[_Sentence], text: str, situation: Situation) -> Understood | None:
        reflex, first = self._stop_or_reply(sentences, text, situation), sentences[0]
        if not is_about_a_mission("cancel", text[:MAX_CHARACTERS], first.tokens, self._books[first.language].lexicon):
            return reflex
        if reflex and isinstance(reflex.meaning, Stop):
            return replace(reflex, meaning=replace(reflex.meaning, cancel=True))
        stop = cancelling(first.tokens, situation)
        return Understood(stop, first.language) if stop else reflex

    def _stop_or_reply(self, sentences: Sequence[_Sentence], text: str, situation: Situation) -> Understood | None:
        for sentence in sentences:
            robots, lexicon = stopped(sentence.clauses, self._site), self._books[sentence.language].lexicon
            if robots := crew_to_stop(text[:MAX_CHARACTERS], lexicon, situation, stopping=bool(robots)) or robots:
                return Understood(Stop(robots), sentence.language)
        for sentence in sentences if _nothing_is_open(situation) else ():
            if calls_back(sentence.clauses, sentence.tokens, just_sent=memory.just_sent(situation)):
                return Understood(Stop(tuple(self._site.robots)), sentence.language)
        cried = cried_at(text, sentences[0].tokens, situation, self._site)
        for sentence in sentences if len(text) <= MAX_CHARACTERS else ():
            if not sentence.too_long and (reply := self._reply(sentence, text, situation)):
                declines_nothing = isinstance(reply, No) and _nothing_is_open(situation)
                if declines_nothing and cried:
                    return Understood(Stop(cried), sentence.language)
                lexicon = self._books[sentence.language].lexicon
                if declines_nothing and leaving_a_mode(text, sentence.tokens, lexicon, situation):
                    return None
                return Understood(reply, sentence.language)
        first = sentences[0]
        if cried and self._meaning(text, first.language, situation).lost:
            return Understood(Stop(cried), first.language)
        meant = situation.spoken and misheard_stop(text, first.tokens, self._books[first.language].lexicon, situation)
        if meant and self._meaning(text, first.language, situation).lost:
            return self.reflex(meant, replace(situation, spoken=False))
        return None

    def _reply(self, sentence: _Sentence, text: str, situation: Situation) -> Meaning | None:
        if is_yes(sentence.tokens, sentence.clauses) and not changes_a_choice(sentence.tokens, situation.card or ()):
            return Yes(queue=any_has(sentence.tokens, "queue"))
        if is_no(sentence.clauses):
            # "Wait!" just after a yes is too late to decline, and is meant for the robot that has set off.
            late = not situation.card and memory.just_sent(situation) and any_has(sentence.tokens, "wait", "cancel")
            return Stop(tuple(self._site.robots)) if late else No()
        reader = Reader(self._site, self._books[sentence.language], text)
        if (
            situation.card
            and not situation.goal
            and says_yes(sentence.tokens)
            and repeats_the_card(sentence.clauses, reader, situation)
        ):
            return Yes(queue=any_has(sentence.tokens, "queue"))
        return None

    def _usual_language(self, situation: Situation) -> str:
        return _code(situation.history[-1].understood.language if situation.history else self._site.language)

    def _sentences(self, text: str, situation: Situation) -> list[_Sentence]:
        """The text as read in the language that knows the most of its words, and in those that are level with it."""
        if len(text) > MAX_CHARACTERS:
            text = f"{text[: MAX_CHARACTERS // 2]}. {text[-MAX_CHARACTERS // 2 :]}"
        usual = self._usual_language(situation)
        known = {code: _words_known(text, book.lexicon) for code, book in self._books.items()}
        codes = sorted(
            (code for code in known if known[code] == max(known.values())),
            key=lambda code: (code != usual, code != ENGLISH),
        )
        sentences = []
        for code in codes:
            book = self._books[code]
            tokens = with_free_text(book.marked(tag_with_routes(text, book, self._site, situation)), text, book)
            sentences.append(_Sentence(code, tokens, split(tokens)))
        return sentences


def _nothing_is_open(situation: Situation) -> bool:
    """A situation with no duties is a first look for a stop, which knows nothing of the conversation."""
    asked = bool(situation.history) and situation.history[-1].kind == "clarify"
    return bool(situation.duties) and not (situation.card or asked)


def _code(language: str) -> str:
    return language.lower().replace("_", "-").partition("-")[0]


def _words_known(text: str, lexicon: Lexicon) -> int:
    own = lexicon.own_words
    words = [
        word for word in spelled(text, lexicon.language.rewrites) if word.isalpha() and word not in lexicon.name_words
    ]
    return sum(word in own or any(base in own for base, _ in lexicon.base_forms(word)) for word in words)
