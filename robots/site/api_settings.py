"""The site file's `[api]`: which other systems may call the station, and where it listens for them."""

from ipaddress import ip_address
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from robots.site.table import AnyCase, EnvName, Name, Table, beside_the_site

MOST_CALLERS = 32
_Path = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, pattern=r"^[^\x00]*$"),
    AfterValidator(lambda name, info: str(beside_the_site(name, info))),
]
"""Its file need not exist: a certificate that is missing must not keep the robots from their station."""


def _ip_address(text: str) -> str:
    try:
        return "127.0.0.1" if text.strip().lower() == "localhost" else str(ip_address(text.strip()))
    except ValueError:
        raise ValueError("it must be one of this computer's IP addresses, with no port") from None


class CallerTable(Table):
    """One system that may call the station."""

    access: Annotated[Literal["read", "propose"], AnyCase] = "read"
    token_env: EnvName | None = None
    """The variable that holds its token for HTTP. A caller with none is for `watchfloor mcp`."""


class ApiSettings(Table):
    """The site file's `[api]`."""

    port: Annotated[int, Field(ge=1, le=65_535, strict=True)] | None = None
    """With none, nothing listens."""
    address: Annotated[str, AfterValidator(_ip_address)] = "127.0.0.1"
    tls_cert: _Path | None = None
    tls_key: _Path | None = None
    logs: _Path | None = None
    """A folder whose logs and bags a caller may have diagnosed."""
    callers: Annotated[dict[Name, CallerTable], Field(max_length=MOST_CALLERS)] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ValueError("give both `tls_cert` and `tls_key`, or neither")
        if not (self.tls_cert or ip_address(self.address).is_loopback):
            raise ValueError(f"other computers can reach {self.address}, so it needs `tls_cert` and `tls_key`")
        if self.port and not any(caller.token_env for caller in self.callers.values()):
            raise ValueError("`port` needs a caller, as `[api.callers.NAME]` with a `token_env`")
        return self

    @property
    def url(self) -> str:
        host = f"[{self.address}]" if ":" in self.address else self.address
        return f"{'https' if self.tls_cert else 'http'}://{host}:{self.port}"
