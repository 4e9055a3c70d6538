"""A reply as it arrives, in either wire format."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import jiter

from backends.chat.protocol import ChatError, ChatReply, ToolUse

MAX_TOOL_USES = 256
_THINK, _END_THINK = "<think>", "</think>"


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: str = ""
    echo: Any = None


class Incoming:
    def __init__(self, on_text: Callable[[str], None], most_chars: int, hide: Callable[[str], str]) -> None:
        self._on_text, self._room, self._hide = on_text, most_chars, hide
        self._content = self._reasoning = ""
        self._shown = 0
        self._calls: defaultdict[object, _Call] = defaultdict(_Call)
        self.input_tokens = self.output_tokens = 0
        self.end: Literal["done", "cut_off", "refusal"] | None = None

    def text(self, piece: str) -> None:
        self._content += self._counted(piece)
        if len(visible := self._parted()[1]) > self._shown and not _THINK.startswith(visible):
            self._on_text(visible[self._shown :])
            self._shown = len(visible)

    def reasoning(self, piece: str) -> None:
        self._reasoning += self._counted(piece)

    def call(self, key: object, use_id: str = "", name: str = "", arguments: str = "", echo: Any = None) -> None:
        call = self._calls[key]
        call.id, call.name, call.echo = call.id or str(use_id), call.name or self._counted(name), call.echo or echo
        call.arguments += self._counted(arguments)
        if len(self._calls) > MAX_TOOL_USES:
            raise ChatError("cut_off", f"it called more than {MAX_TOOL_USES} tools")

    def whole(self) -> ChatReply:
        if self.end == "refusal":
            raise ChatError("refusal", "it declined to answer")
        if self.end == "cut_off":
            raise ChatError("cut_off", "its reply was cut off at the length limit")
        if self.end is None and (self._content or self._reasoning or self._calls):
            raise ChatError("cut_off", "its reply broke off")
        if self.end is None:
            raise ChatError("invalid", "the server sent no stream of a chat reply")
        thought, text = self._parted()
        uses = tuple(self._tool_use(number, call) for number, call in enumerate(self._calls.values()))
        return ChatReply(self._hide(text), uses, self._hide(self._reasoning + thought))

    def _parted(self) -> tuple[str, str]:
        """Some servers leave a model's reasoning at the head of its text."""
        content = self._content.lstrip()
        if not content.startswith(_THINK):
            return "", content
        thought, _, text = content.removeprefix(_THINK).partition(_END_THINK)
        return thought.strip(), text.lstrip()

    def _counted(self, piece: str) -> str:
        if not isinstance(piece, str):
            raise TypeError("a piece of the reply is not text")
        self._room -= len(piece)
        if self._room < 0:
            raise ChatError("cut_off", "its reply ran on past the length limit")
        return piece

    def _tool_use(self, number: int, call: _Call) -> ToolUse:
        try:
            text = self._hide(call.arguments).strip() or "{}"
            arguments = jiter.from_json(text.encode(), allow_inf_nan=False, catch_duplicate_keys=True)
        except ValueError:
            arguments = None
        if not isinstance(arguments, dict):
            raise ChatError("invalid", "a tool's arguments were not a JSON object")
        return ToolUse(call.id or f"call_{number}", self._hide(call.name), arguments, call.echo)
