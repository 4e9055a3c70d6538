"""Chooses the language model for each agent at a site. Having none is the usual case, and costs nothing."""

import os
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import get_args

from backends.addresses import crosses_network_in_clear
from backends.chat.endpoint import HOSTED, USUAL_KEY_ENV, Endpoint, checked_address, is_hosted
from backends.chat.protocol import ChatError, ChatMessage, ChatModel, ChatReply, ChatRequest, Usage
from robots.core.text import did_you_mean, keep_secret, plain
from robots.site.model import Site
from robots.site.settings import BUILTIN, DEFAULT, Agent, ModelTable

AGENTS: tuple[Agent, ...] = get_args(Agent)
_REMEDIES = {
    "unreachable": "Start the server, or correct `base_url`.",
    "timeout": "Raise `timeout_s`, or choose a smaller model.",
    "rate_limit": "Try again later, or check the account's quota.",
    "rejected": "Check `name`, `base_url` and the key.",
    "invalid": "Check that `backend` and `base_url` match the server.",
}


class Models:
    """The site's language models, each made on first use. Any thread may call it."""

    def __init__(self, site: Site) -> None:
        self._settings = settings = site.model
        self._tables: dict[str, ModelTable] = {DEFAULT: settings} if settings.backend != BUILTIN else {}
        self._tables |= settings.named
        self._switched = DEFAULT
        self._made: dict[tuple[str, int], ChatModel] = {}
        self._lock = threading.Lock()

    def for_agent(self, agent: str) -> ChatModel | None:
        """Return the agent's model, or None for built in. Ask again for each piece of work: the console can switch."""
        name, reasoning_tokens = self._choice(agent)
        return self._model(name, reasoning_tokens) if name in self._tables else None

    def load(self) -> None:
        """Import the SDKs of the site's models, which takes seconds."""
        for backend in {table.backend for table in self._tables.values()} - {BUILTIN}:
            import_module("backends.chat.client")
            import_module(f"backends.chat.{backend}_wire")

    def context_tokens(self, agent: str) -> int:
        """Return the most tokens that a request of this agent's may hold."""
        return self._tables.get(self._choice(agent)[0], self._settings).context_tokens

    def names(self) -> tuple[str, ...]:
        """List the choices of `switch`. `default` is the site's own arrangement; any other name serves every agent."""
        arranged = DEFAULT in self._tables or any(own.model in self._tables for own in self._settings.agents.values())
        return (BUILTIN, *[DEFAULT] * arranged, *self._settings.named)

    def switch(self, name: str) -> None:
        """Switch to one of `names`, or to a model by its own name. Raises `ValueError` with the remedy."""
        known = {table.name: key for key, table in self._tables.items() if table.name} | {n: n for n in self.names()}
        folded = {said.casefold(): key for said, key in known.items()}
        if (chosen := known.get(name) or folded.get(name.strip().casefold())) is None:
            raise ValueError(f"There is no model `{name}`. {did_you_mean(name, self.names())}")
        self._switched = chosen

    def label(self) -> str:
        """Name the models in use, for the status bar."""
        used = list(dict.fromkeys(model.name for agent in AGENTS if (model := self.for_agent(agent))))
        return used[0] + f" +{len(used) - 1}" * (len(used) > 1) if used else "built in"

    def check(self) -> Iterator[tuple[str, bool, str]]:
        """Ask each model of the site for one word. Yield the subject, whether all is well, and the text."""
        if not self._tables:
            yield "model", True, "built in; no language model is used"
        for name, table in self._tables.items():
            model, subject = self._model(name, 0), "model" if name == DEFAULT else f"model {name}"
            try:
                model.reply(ChatRequest("Answer in one word.", (ChatMessage("user", "Say: ready"),), max_tokens=16))
            except ChatError as error:
                if error.failure not in ("cut_off", "refusal"):
                    remedy = "" if isinstance(model, _Unusable) else _REMEDIES.get(error.failure, "")
                    yield subject, False, f"{model.name}: {error}. {remedy}".strip()
                    continue
            yield subject, True, f"{model.name} answers at {_endpoint(table, 0).base_url}"

    def _choice(self, agent: str) -> tuple[str, int]:
        if agent not in AGENTS:
            raise ValueError(f"There is no agent `{agent}`. {did_you_mean(agent, AGENTS)}")
        own, name = self._settings.agents.get(agent), self._switched
        if own and name == DEFAULT:
            name = own.model
        usual = self._tables.get(name, self._settings).reasoning_tokens
        return name, usual if own is None or own.reasoning_tokens is None else own.reasoning_tokens

    def _model(self, name: str, reasoning_tokens: int) -> ChatModel:
        from backends.chat.client import ChatClient

        with self._lock:
            if (name, reasoning_tokens) not in self._made:
                table = self._tables[name]
                try:
                    model: ChatModel = ChatClient(_endpoint(table, reasoning_tokens))
                except ValueError as error:
                    model = _Unusable(table.name or table.backend, str(error))
                self._made[name, reasoning_tokens] = model
            return self._made[name, reasoning_tokens]


def usage_line(name: str, usage: Usage) -> str:
    """Format a model's time, tokens and cost as one line."""
    parts = [name, f"{usage.seconds:.1f} s"]
    if usage.input_tokens or usage.output_tokens:
        parts.append(f"{usage.input_tokens:,} → {usage.output_tokens:,} tokens")
    if usage.cost is not None:
        parts.append(f"${usage.cost:.4f}")
    return " · ".join(parts)


def total_usage(usages: Iterable[Usage]) -> Usage:
    usages = list(usages)
    costs = [usage.cost for usage in usages if usage.cost is not None]
    return Usage(
        sum(usage.seconds for usage in usages),
        sum(usage.input_tokens for usage in usages),
        sum(usage.output_tokens for usage in usages),
        sum(costs) if costs else None,
    )


@dataclass
class _Unusable:
    """A model that is set up wrongly fails like any other, so that the shift goes on without it."""

    name: str
    why: str

    def reply(self, request: ChatRequest, on_text: object = None, interrupted: object = None) -> ChatReply:
        raise ChatError("rejected", self.why)


def _endpoint(table: ModelTable, reasoning_tokens: int) -> Endpoint:
    assert table.backend != "builtin"
    try:
        base_url = checked_address(table.base_url or HOSTED[table.backend])
    except ValueError as error:
        raise ValueError(f"the address is wrong: {error}") from None
    hosted = is_hosted(table.backend, base_url)
    if hosted and not table.name:
        raise ValueError("no model is named; give `name` in the site file, or --model")
    variable = table.api_key_env or (USUAL_KEY_ENV[table.backend] if hosted else None)
    key = os.environ.get(variable, "").strip() if variable else ""
    keep_secret(key)
    if variable and not key:
        raise ValueError(f"there is no key; set the variable {variable}")
    if key and table.tls and crosses_network_in_clear(base_url):
        raise ValueError("the key would cross the network in clear; use https, or say `tls = false` for this model")
    if not (key.isascii() and key.isprintable()):
        raise ValueError(f"the key has characters that no key has; set the variable {variable} again")
    prices = None if table.input_price is None else (table.input_price, table.output_price or 0.0)
    return Endpoint(
        table.backend,
        table.name or DEFAULT,
        base_url,
        key,
        table.timeout_s,
        table.context_tokens,
        reasoning_tokens,
        table.reasoning_style,
        prices,
        plain,
    )
