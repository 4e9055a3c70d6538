"""One job as it comes from outside: a line of a jobs file, or a call of the API."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from agents.jobs import JobPriority

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
_Priority = Annotated[JobPriority, BeforeValidator(lambda value: str(value).strip().lower())]


class JobLine(BaseModel):
    """One job. Only `skill` and its `args` are needed."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)
    skill: _Text
    args: dict[str, Any] = Field(default_factory=dict, description="The skill's arguments.")
    robot: _Text | None = Field(None, description="With none, whichever robot suits best.")
    zone: _Text | None = Field(None, description="Needed only if the job would fit several zones.")
    ref: _Text | None = Field(None, description="Your own name for it. A second job with this name is the same job.")
    priority: _Priority = "normal"
    in_s: float | None = Field(None, description="Its earliest start, in seconds from now.")
    at: _Text | None = Field(None, description="Its earliest start, as 14:00 in the site's time or as an ISO time.")
    every_s: float | None = Field(None, description="Repeat it at this interval, until it is cancelled.")
