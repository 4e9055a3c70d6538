"""Composes the incident agents' messages, and keeps each beside the English text that goes on record."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

from robots.core.message import Catalogue, Message, msg


class Translatable(str):
    """English text that keeps the message it was rendered from.

    A diagnosis is stored, traced and sent as plain strings, and a follow-up quotes the same strings in the operator's
    language. Any string operation gives a plain string, so compose the messages and wrap the result.
    """

    message: Message


def english(message: Message) -> Translatable:
    """Render the message in English, such that `message_of` can get it back."""
    text = Translatable(message.render())
    text.message = message
    return text


def message_of(text: str) -> Message:
    """Return the text's own message. Any other text, such as a playbook's, is looked up whole or else stands."""
    return text.message if isinstance(text, Translatable) else Message(text)


def verbatim(text: str) -> Message:
    """Wrap text that is never translated, such as a line of a log."""
    return msg("{text}", text=text)


def name_of(text: str) -> Message:
    """Return the text's own message. Any other text is a proper name, and is never looked up."""
    return text.message if isinstance(text, Translatable) else verbatim(text)


@dataclass(frozen=True, kw_only=True)
class _Edited(Message):
    edit: Callable[[str], str]

    def render(self, catalogue: Catalogue | None = None) -> str:
        return self.edit(super().render(catalogue))


def capitalized(message: Message) -> Message:
    """Begin the message with a capital, in whichever language it is rendered."""
    return _Edited("{text}", {"text": message}, edit=str.capitalize)


def as_clause(sentence: Message) -> Message:
    """Drop the full stop, in whichever language the sentence is rendered."""
    return _Edited("{text}", {"text": sentence}, edit=_without_full_stop)


def _without_full_stop(text: str) -> str:
    return text.rstrip(".")


def joined(parts: Iterable[Message], joint: str = " ") -> Message:
    """Join messages with spaces or punctuation. For a joint of words, see `chained`."""
    values = {f"part{number}": part for number, part in enumerate(parts)}
    return Message(joint.join(f"{{{name}}}" for name in values), values)


def chained(parts: Sequence[Message], link: Message) -> Message:
    """Join messages in pairs, by a template that has a `{first}` and a `{second}`."""
    if not parts:
        return Message("")
    return reduce(lambda first, second: Message(link.template, {"first": first, "second": second}), parts)


def distinct(messages: Iterable[Message]) -> list[Message]:
    """Drop the messages that repeat an earlier one."""
    return list({str(message): message for message in messages}.values())
