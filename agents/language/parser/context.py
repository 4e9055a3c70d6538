"""What the stages after the tagger work with, and how one of them ends a sentence with a question or a refusal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from agents.language.meaning import Answer, DialogueContext, No, Unclear, Unsupported
from agents.language.parser.clauses import Clause, Item
from agents.language.parser.entities import EntityPass
from agents.language.parser.lexicon import Lexicon
from robots.core.message import Message, msg
from robots.site.model import Site
from robots.site.zone import Zone

NOTHING_DONE = msg("All right. Nothing will be done.")
CANNOT_ANSWER = msg("I cannot answer that. Ask about the robots, their jobs, failures and waits, or what happened.")
CANNOT_WAIT = msg("I cannot wait for that. Give a start such as “at 14:00”, or the order when it is time.")


class Unsettled(Exception):
    """The sentence ends here, with this reply. The frames stay open for the next turn to mend."""

    def __init__(
        self, reply: Unclear | Unsupported | Answer | No, choices: Sequence[str] = (), *, sure: bool = True
    ) -> None:
        self.reply, self.choices, self.sure = reply, tuple(choices), sure


def asking(question: Message, choices: Sequence[str] = ()) -> Unsettled:
    return Unsettled(Unclear(question), choices)


def refusing(*reasons: Message) -> Unsettled:
    return Unsettled(Unsupported(reasons))


def unexplained(items: Iterable[Item]) -> Unsettled:
    words = [item.said for item in items]
    question = msg("I cannot tell what “{words}” means in this order. Please say it another way.", words=words)
    return Unsettled(Unclear(question), sure=False)


@dataclass(frozen=True)
class ParseContext:
    """One sentence, at one site, at one point of a conversation."""

    site: Site
    entities: EntityPass
    situation: DialogueContext
    text: str
    recent: tuple[str, ...] = ()
    """The robots of the latest turn that had any."""
    left_out: list[str] = field(default_factory=list)
    """The words that were found to have no use, for the card to name."""

    @property
    def lexicon(self) -> Lexicon:
        return self.entities.lexicon

    def number(self, item: Item) -> float:
        """Return what an item counts: its number, or that of a word such as "twice". Any other word is one."""
        if item.kind in ("number", "ordinal", "quantity"):
            number: float = item.value
            return number
        lexicon = self.lexicon
        meant = (lexicon.misheard.entries.get((token.text,), "") for token in item.tokens)
        counts = (
            *(lexicon.values.get(t.text) for t in item.tokens),
            *(lexicon.numbers.entries.get((w,)) for w in meant),
        )
        return next((count for count in counts if count is not None), 1)

    def places_meant(self, item: Item, among: Iterable[str] | None = None) -> list[str]:
        """List the places that an item may mean: one for a whole name, several for a part, none for an unknown one."""
        names = self.entities.names
        return [item.value] if item.kind == "place" else names.places_like(item.tokens, among or names.site.places)

    def place(self, item: Item, zones: Sequence[Zone] = ()) -> str:
        """Return the one place that an item names, preferring those of these zones. Raises `Unsettled`."""
        among = [name for zone in zones for name in zone.places] or list(self.entities.names.site.places)
        meant = self.places_meant(item, among) or self.places_meant(item)
        if meant[1:]:
            raise asking(msg("Which place: {places}?", places=meant[:12]), meant)
        if not meant:
            near = self.entities.names.near(item.said, among)
            raise refusing(
                msg("There is no place “{name}”.", name=item.said), msg("Did you mean: {names}?", names=near)
            )
        return meant[0]

    def zone_named(self, clause: Clause) -> str | None:
        return next((token.value for token in clause.tokens if token.kind == "zone"), None) or next(
            (item.value for item in clause.items if item.kind == "zone"), None
        )


class Slots:
    """Hands out a clause's items, and knows which were never asked for."""

    def __init__(self, clause: Clause) -> None:
        self.clause, self._left = clause, list(clause.items)

    def take(self, *roles: str, kinds: Sequence[str] = (), label: str | None = None, most: int = 1000) -> list[Item]:
        fitting = (item for item in self._left if item.role in roles and (not kinds or item.kind in kinds))
        taken = [item for item in fitting if label in (None, item.label)][:most]
        self._left = [item for item in self._left if not any(item is each for each in taken)]
        return taken

    def one(self, *roles: str, kinds: Sequence[str] = (), label: str | None = None) -> Item | None:
        return next(iter(self.take(*roles, kinds=kinds, label=label, most=1)), None)

    @property
    def left(self) -> list[Item]:
        return self._left
