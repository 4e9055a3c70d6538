"""The built-in interpreter: it runs the parser's stages in order, with no language model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from agents.language.meaning import (
    Answer,
    DialogueContext,
    Meaning,
    No,
    ParseResult,
    ResumeOrder,
    StopOrder,
    Unclear,
    Unsupported,
    Yes,
)
from agents.language.parser import dialogue_state
from agents.language.parser.camera_words import CameraWords
from agents.language.parser.clauses import Clause, split
from agents.language.parser.declared_phrases import refuse_if_a_stop
from agents.language.parser.freetext import with_free_text
from agents.language.parser.goal_jobs import with_jobs
from agents.language.parser.goals import crew_to_stop, examples, with_goals
from agents.language.parser.job_commands import CommandReading, names_a_job, read_command
from agents.language.parser.job_grammar import JobGrammar
from agents.language.parser.job_terms import find_terms, with_terms
from agents.language.parser.language import ENGLISH, load_languages
from agents.language.parser.lexicon import SLOT, Lexicon, skills_of
from agents.language.parser.misheard_stops import misheard_stop
from agents.language.parser.mission_phrases import with_missions
from agents.language.parser.mission_words import cancelling, is_about_a_mission
from agents.language.parser.mode_words import leaving_a_mode
from agents.language.parser.normalise import spelled
from agents.language.parser.phrasebook import Phrasebook
from agents.language.parser.question_words import QuestionReading, QuestionWords
from agents.language.parser.questions import CANNOT_ANSWER
from agents.language.parser.reading import ClauseReader
from agents.language.parser.route_phrases import tag_with_routes
from agents.language.parser.site_commands import read_site_command
from agents.language.parser.stops import calls_back, stopped, stopped_in_doubt
from agents.language.parser.tokens import Token, any_has
from agents.language.parser.turns import meaning_of, repeats_the_card
from agents.language.parser.urgent_stops import urgently_stopped
from agents.language.parser.verb_similarity import VerbSimilarity
from agents.language.parser.yes_no import changes_a_choice, is_no, is_yes, says_yes
from robots.core.message import Catalogue, msg
from robots.site.model import Site

if TYPE_CHECKING:
    from backends.embeddings import Embedder

MAX_CHARACTERS = 2000
MAX_CLAUSES = 80
MAX_VALUES = 70
_JOB_SENTENCES = msg("Of one job, say “cancel job 7”, “make job 7 urgent”, “give job 7 to” a robot, or “why job 7”.")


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
        self._languages = load_languages(site.knowledge, site.kinds)
        english = Phrasebook(site, Lexicon(site, self._languages[ENGLISH], english=True))
        self._books = {
            code: english if code == ENGLISH else Phrasebook(site, Lexicon(site, language, english=False), english)
            for code, language in self._languages.items()
        }
        self._cameras = {code: CameraWords(site, book.lexicon) for code, book in self._books.items()}
        self._grammars = {code: JobGrammar(site, book.lexicon) for code, book in self._books.items()}
        self._questions = {code: QuestionWords(site, book.lexicon) for code, book in self._books.items()}
        self._likeness = VerbSimilarity(embedder, english) if embedder else None
        for book in self._books.values():
            for skill, phrase in book.declared:
                refuse_if_a_stop(site, book.lexicon, skill, phrase, self._is_a_stop)

    def reflex(self, text: str, situation: DialogueContext) -> ParseResult | None:
        """A stop, a yes or a no."""
        reflex = self._reflex(self._sentences(text, situation), text, situation)
        return None if reflex and self._is_more_than(reflex, text, situation) else reflex

    def look(self, text: str, situation: DialogueContext) -> ParseResult | None:
        usual = self._usual_language(situation)
        for code in sorted(self._books, key=lambda code: code != usual):
            if meaning := self._cameras[code].read(ClauseReader(self._site, self._books[code], text), situation):
                return ParseResult(meaning, code)
        return None

    def command(self, text: str, situation: DialogueContext) -> ParseResult | None:
        def read(order: str) -> Meaning:
            return self._understand(order, situation).meaning

        if len(text) <= MAX_CHARACTERS and (meaning := read_site_command(text, self._site, situation, read)):
            return ParseResult(meaning)
        if found := self._command(text, situation):
            return ParseResult(found[1].meaning(situation), found[0])
        return self._asked(text, situation, beside_an_incident=True)

    def understand(self, text: str, situation: DialogueContext) -> ParseResult:
        if reflex := self.reflex(text, situation):
            return reflex
        if len(text) > MAX_CHARACTERS:
            return self._understand(text, situation)
        if direct := self.command(text, situation) or self._asked(text, situation, beside_an_incident=False):
            return direct
        grammar = self._grammars[self._language_of_terms(text, situation)]
        parsed = with_terms(text, grammar, situation, self._understand)
        is_misread = parsed.lost or isinstance(parsed.meaning, Answer | Unclear | ResumeOrder | No)
        if is_misread and names_a_job(text, self._grammars[parsed.language]):
            return ParseResult(Unclear(_JOB_SENTENCES), parsed.language)
        return self._without_a_wrong_answer(text, parsed)

    def _asked(self, text: str, situation: DialogueContext, *, beside_an_incident: bool) -> ParseResult | None:
        """Answer a question about the record. A bare "what happened?" is an incident's to answer, if there is one."""
        usual = self._usual_language(situation)
        for code in sorted(self._questions, key=lambda code: code != usual):
            reading = self._questions[code].read(text)
            if reading is None or reading.strange or reading.may_be_about_an_incident != (not beside_an_incident):
                continue
            if meaning := self._questions[code].meaning(reading, situation):
                return ParseResult(meaning, code)
        return None

    def _without_a_wrong_answer(self, text: str, parsed: ParseResult) -> ParseResult:
        """Refuse to answer a question about the past with the present."""
        meaning = parsed.meaning
        question = meaning.question if isinstance(meaning, Answer) else None
        if question and question.subject in ("skills", "places"):  # These are the same at any time.
            return parsed
        is_answered = isinstance(meaning, Answer) and (question is not None or not parsed.sure)
        reading = self._questions[parsed.language].read(text) if is_answered else None
        return _cannot_answer(reading, parsed.language) if reading and reading.is_about_the_past else parsed

    def _command(self, text: str, situation: DialogueContext) -> tuple[str, CommandReading] | None:
        usual = self._usual_language(situation)
        codes = sorted(self._grammars, key=lambda code: code != usual) if len(text) <= MAX_CHARACTERS else []
        readings = ((code, read_command(text, self._grammars[code])) for code in codes)
        return next(((code, reading) for code, reading in readings if reading), None)

    def _language_of_terms(self, text: str, situation: DialogueContext) -> str:
        usual = self._usual_language(situation)
        return max(self._grammars, key=lambda c: (len(find_terms(text, self._grammars[c], situation)), c == usual))

    def _is_more_than(self, reflex: ParseResult, text: str, situation: DialogueContext) -> bool:
        """Decide whether words that sound like a stop, a yes or a no are a question, or about a job or its terms."""
        if command := self._command(text, situation):
            if not command[1].describes_its_job:
                return True
            # A first look for a stop knows no jobs, and leaves these words to the conversation.
            return not situation.workloads or bool(not situation.card and command[1].fitting(situation.jobs.values()))
        is_a_reply = isinstance(reflex.meaning, Yes | No) and len(text) <= MAX_CHARACTERS
        if is_a_reply and text.rstrip().endswith("?") and any(w.has_a_form(text) for w in self._questions.values()):
            return True
        return is_a_reply and any(find_terms(text, grammar, situation) for grammar in self._grammars.values())

    def _understand(self, text: str, situation: DialogueContext) -> ParseResult:
        sentences = self._sentences(text, situation)
        if reflex := self._reflex(sentences, text, situation):
            return reflex
        sentence = sentences[0]
        if len(text) > MAX_CHARACTERS or sentence.too_long:
            return ParseResult(Unclear(msg("That is too long. Please give it in parts.")), sentence.language)
        return with_jobs(self._site, self._books, text, situation, partial(self._read, text, sentence, situation))

    def catalogue(self, language: str) -> Catalogue:
        found = self._languages.get(_code(language))
        return found.replies if found else {}

    def vocabulary(self) -> tuple[str, ...]:
        zones = self._site.zones.values()
        phrases = (phrase for skill in skills_of(self._site) for phrase in skill.phrases if not SLOT.search(phrase))
        places = (place for zone in zones for place in zone.places)
        return tuple(
            dict.fromkeys(
                (*self._site.robots, *places, *self._site.zones, *phrases, *map(str, examples(self._site)), "jobs")
            )
        )

    def _is_a_stop(self, text: str) -> bool:
        reflex = self.reflex(text, DialogueContext({}, None))
        return reflex is not None and isinstance(reflex.meaning, StopOrder)

    def _read(self, text: str, sentence: _Sentence, situation: DialogueContext) -> ParseResult:
        understood = self._meaning(text, sentence.language, situation)
        lost = isinstance(understood.meaning, Unclear | Unsupported) and not situation.card
        if lost and (robots := stopped_in_doubt(sentence.clauses, self._site)):
            return ParseResult(StopOrder(robots), sentence.language)
        if leaving := leaving_a_mode(text, sentence.tokens, self._books[sentence.language].lexicon, situation):
            return ParseResult(leaving, sentence.language)
        if self._likeness and sentence.language == ENGLISH and not understood.sure:
            understood = self._likeness.reread(
                text, sentence.tokens, understood, lambda new: self._meaning(new, ENGLISH, situation)
            )
        return replace(understood, language=sentence.language)

    def _meaning(self, text: str, language: str, situation: DialogueContext) -> ParseResult:
        reader = ClauseReader(self._site, self._books[language], text)
        return with_missions(reader, situation, partial(with_goals, reader, situation, partial(meaning_of, reader)))

    def _reflex(self, sentences: Sequence[_Sentence], text: str, situation: DialogueContext) -> ParseResult | None:
        reflex, first = self._stop_or_reply(sentences, text, situation), sentences[0]
        if not is_about_a_mission("cancel", text[:MAX_CHARACTERS], first.tokens, self._books[first.language].lexicon):
            return reflex
        if reflex and isinstance(reflex.meaning, StopOrder):
            return replace(reflex, meaning=replace(reflex.meaning, cancel=True))
        stop = cancelling(first.tokens, situation)
        return ParseResult(stop, first.language) if stop else reflex

    def _stop_or_reply(
        self, sentences: Sequence[_Sentence], text: str, situation: DialogueContext
    ) -> ParseResult | None:
        for sentence in sentences:
            robots, lexicon = stopped(sentence.clauses, self._site), self._books[sentence.language].lexicon
            if robots := crew_to_stop(text[:MAX_CHARACTERS], lexicon, situation, stopping=bool(robots)) or robots:
                return ParseResult(StopOrder(robots), sentence.language)
        for sentence in sentences if _nothing_is_open(situation) else ():
            if calls_back(sentence.clauses, sentence.tokens, just_sent=dialogue_state.just_sent(situation)):
                return ParseResult(StopOrder(tuple(self._site.robots)), sentence.language)
        cried = urgently_stopped(text, sentences[0].tokens, situation, self._site)
        for sentence in sentences if len(text) <= MAX_CHARACTERS else ():
            if not sentence.too_long and (reply := self._reply(sentence, text, situation)):
                declines_nothing = isinstance(reply, No) and _nothing_is_open(situation)
                if declines_nothing and cried:
                    return ParseResult(StopOrder(cried), sentence.language)
                lexicon = self._books[sentence.language].lexicon
                if declines_nothing and leaving_a_mode(text, sentence.tokens, lexicon, situation):
                    return None
                return ParseResult(reply, sentence.language)
        first = sentences[0]
        if cried and self._meaning(text, first.language, situation).lost:
            return ParseResult(StopOrder(cried), first.language)
        meant = situation.spoken and misheard_stop(text, first.tokens, self._books[first.language].lexicon, situation)
        if meant and self._meaning(text, first.language, situation).lost:
            return self.reflex(meant, replace(situation, spoken=False))
        return None

    def _reply(self, sentence: _Sentence, text: str, situation: DialogueContext) -> Meaning | None:
        if is_yes(sentence.tokens, sentence.clauses) and not changes_a_choice(sentence.tokens, situation.card or ()):
            return Yes(queue=any_has(sentence.tokens, "queue"))
        if is_no(sentence.clauses):
            # "Wait!" just after a yes is too late to decline, and is meant for the robot that has set off.
            late = (
                not situation.card
                and dialogue_state.just_sent(situation)
                and any_has(sentence.tokens, "wait", "cancel")
            )
            return StopOrder(tuple(self._site.robots)) if late else No()
        reader = ClauseReader(self._site, self._books[sentence.language], text)
        if (
            situation.card
            and not situation.goal
            and says_yes(sentence.tokens)
            and repeats_the_card(sentence.clauses, reader, situation)
        ):
            return Yes(queue=any_has(sentence.tokens, "queue"))
        return None

    def _usual_language(self, situation: DialogueContext) -> str:
        return _code(situation.history[-1].understood.language if situation.history else self._site.language)

    def _sentences(self, text: str, situation: DialogueContext) -> list[_Sentence]:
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


def _cannot_answer(reading: QuestionReading, language: str) -> ParseResult:
    line = msg("I cannot answer that: I have no use for “{words}” in it.", words=" ".join(reading.strange))
    return ParseResult(Answer((line if reading.strange else CANNOT_ANSWER,)), language, sure=False)


def _nothing_is_open(situation: DialogueContext) -> bool:
    """A situation with no duties is a first look for a stop, which knows nothing of the conversation."""
    asked = bool(situation.history) and situation.history[-1].kind == "clarify"
    return bool(situation.workloads) and not (situation.card or asked)


def _code(language: str) -> str:
    return language.lower().replace("_", "-").partition("-")[0]


def _words_known(text: str, lexicon: Lexicon) -> int:
    own = lexicon.own_words
    words = [
        word for word in spelled(text, lexicon.language.rewrites) if word.isalpha() and word not in lexicon.name_words
    ]
    return sum(word in own or any(base in own for base, _ in lexicon.base_forms(word)) for word in words)
