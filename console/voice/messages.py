"""What a console and `watchfloor talk` say to each other: one JSON object a line."""

from collections.abc import Iterator
from functools import cache
from typing import IO, Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

PROTOCOL = 1
MAX_LINE_BYTES = 2**17
PING_S = 2.0
SILENT_S = 10.0
"""A `talk` that sends nothing for this long has lost its link, and makes room for the next."""
Speaking = Literal["off", "alerts", "all"]


class _Message(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, ser_json_bytes="base64", val_json_bytes="base64")

    def line(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"


class Greeting(_Message):
    """A console's first line."""

    type: Literal["greeting"] = "greeting"
    protocol: int = PROTOCOL
    code: str
    site: str
    operator: str
    key: str
    origin: str
    """The address that its SSH session came from."""


class Refused(_Message):
    """Why `talk` cannot join."""

    type: Literal["refused"] = "refused"
    why: str


class Joined(_Message):
    """The console has accepted `talk`."""

    type: Literal["joined"] = "joined"


class Listen(_Message):
    """Open the microphone. `take` numbers the recording."""

    type: Literal["listen"] = "listen"
    take: int


class Release(_Message):
    """Close the microphone."""

    type: Literal["release"] = "release"
    take: int


class Speak(_Message):
    """Say a text aloud."""

    type: Literal["speak"] = "speak"
    text: str
    language: Annotated[str, Field(pattern=r"^[a-z]{2,3}$")]
    urgent: bool = False


class Hush(_Message):
    """Stop speaking."""

    type: Literal["hush"] = "hush"


class Join(_Message):
    """The first line of `talk`."""

    type: Literal["join"] = "join"
    speak: Speaking | None = None


class Toggle(_Message):
    """The person has pressed Enter in `talk`."""

    type: Literal["toggle"] = "toggle"


class Audio(_Message):
    """A piece of a recording."""

    type: Literal["audio"] = "audio"
    take: int
    pcm: bytes
    rate_hz: Annotated[int, Field(ge=8000, le=192_000)]


class Ended(_Message):
    """The microphone has closed, with the reason if it failed."""

    type: Literal["ended"] = "ended"
    take: int
    trouble: str = ""


class Ping(_Message):
    """The link is still alive."""

    type: Literal["ping"] = "ping"


Message = Greeting | Refused | Joined | Listen | Release | Speak | Hush | Join | Toggle | Audio | Ended | Ping


def read(stream: IO[bytes]) -> Iterator[Message]:
    """Yield each message, or raise `ValueError`. A line that is not even an object is a login script's, and skipped."""
    while line := stream.readline(MAX_LINE_BYTES):
        if line.startswith(b'{"type"'):
            yield _adapter().validate_json(line)


@cache
def _adapter() -> TypeAdapter[Message]:
    return TypeAdapter(Annotated[Message, Field(discriminator="type")], config=ConfigDict(val_json_bytes="base64"))
