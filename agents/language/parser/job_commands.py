"""Reads a sentence as one of the commands for jobs that `dispatch.commands` declares."""

from collections.abc import Iterable
from dataclasses import dataclass

from agents.dispatch.commands import COMMANDS, CommandName, JobCommand
from agents.jobs import PRIORITIES, Job
from agents.language.meaning import Answer, DialogueContext, Meaning, Unclear
from agents.language.parser.job_grammar import JobGrammar, Slots
from agents.language.parser.tagging import tag
from agents.language.parser.tokens import of_kind
from agents.safety.card_text import job_lines
from robots.core.message import msg

MOST_WORDS = 24


@dataclass(frozen=True)
class CommandReading:
    """A sentence that has the form of a command. Which job it means may depend on the board."""

    name: CommandName
    slots: Slots
    robot: str | None

    @property
    def describes_its_job(self) -> bool:
        """Whether it names the job by its places, and not by its number."""
        return "job" in self.slots and "number" not in self.slots

    def meaning(self, situation: DialogueContext) -> Meaning:
        number = self.slots.get("number")
        if self.describes_its_job and situation.card and self.name not in ("why", "eta"):
            return Unclear(msg("That may be the order on the card. For a job on the board, give its number."))
        if self.describes_its_job:
            if len(fitting := self.fitting(situation.jobs.values())) > 1:
                which = msg("Several jobs fit. Say it again with the number: {jobs}", jobs=job_lines(fitting))
                return Unclear(which)
            if not fitting:
                return Answer((msg("No open job fits that. Say “jobs” for the list."),))
            number = fitting[0].id
        priority = "high" if "raise" in self.slots else next((p for p in PRIORITIES if p in self.slots), None)
        return JobCommand(self.name, int(number) if isinstance(number, int | float) else None, priority, self.robot)

    def fitting(self, jobs: Iterable[Job]) -> list[Job]:
        ends = {"place": slice(None), "from": slice(1), "to": slice(-1, None)}
        wanted = [(self.slots[slot], part) for slot, part in ends.items() if slot in self.slots]
        return [job for job in jobs if all(place in _places(job)[part] for place, part in wanted)]


def read_command(text: str, grammar: JobGrammar) -> CommandReading | None:
    words = grammar.words(text)
    start = grammar.skipping(words, 0, "polite") if len(words) <= MOST_WORDS else len(words)
    for name in COMMANDS:
        for end, slots in grammar.matches(name, words, start):
            number = slots.get("number", 0.0)
            if grammar.skipping(words, end, "polite") == len(words) and isinstance(number, float) and number % 1 == 0:
                at = slots.get("robot")
                return CommandReading(name, slots, _robot(text[at:], grammar) if isinstance(at, int) else None)
    return None


def names_a_job(text: str, grammar: JobGrammar) -> bool:
    words = grammar.words(text)[: 4 * MOST_WORDS]
    found = (
        slots
        for at in range(len(words))
        if words[at].text != "#"
        for _, slots in grammar.matches("numbered", words, at)
    )
    return any(found)


def _robot(text: str, grammar: JobGrammar) -> str:
    """Return the id of the one robot that the words name, or else the words, which the command then refuses."""
    tokens = tag(text, grammar.lexicon)
    named = [robot for token in of_kind(tokens, "robot") for robot in token.value]
    has_more = any(token.is_value or token.has("not", "delay", "if") for token in tokens)
    return named[0] if len(named) == 1 and not has_more else text.strip(" .!?")


def _places(job: Job) -> list[object]:
    """List a job's arguments, with those that say where it begins first."""
    args = [item for step in job.steps for item in sorted(step.args.items(), key=lambda item: item[0] != "pickup")]
    values = (each for _, value in args for each in (value if isinstance(value, list | tuple) else [value]))
    return [value for value in values if isinstance(value, str)]
