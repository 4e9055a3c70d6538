"""The site file's `[model]`, `[memory]`, `[alerts]` and `[station]` tables."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from backends.chat.endpoint import checked_address
from robots.site.table import AnyCase, EnvName, Table

Backend = Literal["builtin", "openai", "anthropic"]
Agent = Literal["dialogue", "analyst", "archivist", "solver", "supervisor", "planner"]
BUILTIN = "builtin"
DEFAULT = "default"
Budget = Annotated[int, Field(ge=0, le=128_000)]
Price = Annotated[float, Field(ge=0)]


def _open_address(url: str) -> str:
    try:
        return checked_address(url)
    except ValueError:
        wanted = "an address such as https://pager.example/hook, with no password or query"
        raise ValueError(
            f"it must be {wanted}; a secret one goes in the variable that `webhook_url_env` names"
        ) from None


class ModelTable(Table):
    backend: Annotated[Backend, AnyCase] = "builtin"
    name: str | None = None
    base_url: Annotated[str, AfterValidator(checked_address)] | None = None
    api_key_env: EnvName | None = None
    tls: bool = True
    """False lets the key go to another computer over http."""
    timeout_s: Annotated[float, Field(gt=0, le=600)] = 30.0
    context_tokens: Annotated[int, Field(ge=2000, le=1_000_000)] = 16_000
    reasoning_tokens: Budget = 0
    reasoning_style: Literal["effort", "budget"] = "effort"
    """Whether an Anthropic model is given a level of effort or a number of tokens."""
    input_price: Price | None = None
    """For a million tokens."""
    output_price: Price | None = None

    @model_validator(mode="after")
    def _both_prices(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both `input_price` and `output_price`, or neither")
        return self


class NamedModel(ModelTable):
    backend: Annotated[Literal["openai", "anthropic"], AnyCase]
    name: str


class AgentModel(Table):
    model: str = DEFAULT
    reasoning_tokens: Budget | None = None


class ModelSettings(ModelTable):
    """The default model, further models by name, and which agent uses which."""

    sentences: Literal["unsure", "all"] = "unsure"
    named: dict[str, NamedModel] = Field(default_factory=dict)
    agents: dict[Agent, AgentModel] = Field(default_factory=dict)

    @field_validator("agents", mode="before")
    @classmethod
    def _name_alone(cls, agents: Any) -> Any:
        if not isinstance(agents, dict):
            return agents
        return {key.lower(): {"model": value} if isinstance(value, str) else value for key, value in agents.items()}

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        if taken := {BUILTIN, DEFAULT} & set(self.named):
            raise ValueError(f"`{min(taken)}` cannot name a model of your own")
        known = (BUILTIN, DEFAULT, *self.named)
        for agent, chosen in self.agents.items():
            if chosen.model not in known:
                raise ValueError(f"`agents.{agent}` asks for `{chosen.model}`, which is none of: {', '.join(known)}")
        return self

    def with_flags(self, backend: str | None, name: str | None, base_url: str | None) -> "ModelSettings":
        """A model that the flags choose serves every agent. Another server gets nothing that was meant for this one."""
        if not (backend or name or base_url):
            return self
        if name in self.named and not (backend or base_url):
            chosen = self.named[name].model_dump()
        else:
            backend = backend or ("openai" if base_url and self.backend == BUILTIN else self.backend)
            chosen = {"backend": backend}
            if self.backend not in (backend, BUILTIN):
                chosen |= dict.fromkeys(("name", "base_url", "api_key_env"))
            if (self.base_url or self.backend != BUILTIN) and base_url not in (None, self.base_url):
                chosen["api_key_env"] = None
            if name not in (None, self.name) or backend != self.backend:
                chosen |= dict.fromkeys(("input_price", "output_price"))
            chosen |= {key: value for key, value in (("name", name), ("base_url", base_url)) if value}
        agents = {agent: AgentModel(reasoning_tokens=own.reasoning_tokens) for agent, own in self.agents.items()}
        return self.model_copy(update={**chosen, "agents": agents})


class AlertSettings(Table):
    stuck_s: Annotated[float, Field(ge=2, le=3600)] = 15.0
    escalate_s: Annotated[float, Field(ge=1, le=86_400)] = 120.0
    webhook_url: Annotated[str, AfterValidator(_open_address)] | None = None
    webhook_url_env: EnvName | None = None
    webhook_token_env: EnvName | None = None
    tls: bool = True
    """False lets the token and a secret address go to another computer over http."""

    @model_validator(mode="after")
    def _one_address(self) -> Self:
        if self.webhook_url and self.webhook_url_env:
            raise ValueError("give `webhook_url` or `webhook_url_env`, not both")
        if self.webhook_token_env and not (self.webhook_url or self.webhook_url_env):
            raise ValueError("`webhook_token_env` needs `webhook_url` or `webhook_url_env`")
        return self


class StationSettings(Table):
    group: Annotated[str, Field(pattern=r"^\w[\w .@-]{0,63}$")] | None = None
    """A system group whose members may open the station's socket."""
    keep_days: Annotated[int, Field(ge=2, le=36_500, strict=True)] | None = None
    """How long the journal keeps an entry; for ever, with none."""


class MemorySettings(Table):
    embedding: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A hub name, a folder, or "none" for recall by words alone."""
