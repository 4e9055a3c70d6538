"""What a job may ask for, and what can be said of one. The parser, palette, help, keys and API all follow this."""

from dataclasses import dataclass, field
from typing import Any, Literal

CommandName = Literal["jobs", "queue", "why", "eta", "cancel_job", "set_priority", "reassign", "resume_job"]


@dataclass(frozen=True)
class JobSkill:
    """What a job in one zone may ask for."""

    name: str
    summary: str
    zone: str
    robots: tuple[str, ...]
    """The robots that a job which names none may go to."""
    arguments: dict[str, Any]
    """The JSON schema of its `args`."""
    approved: bool
    """Whether a standing approval covers it for those robots. If not, a job waits for a person's yes."""


@dataclass(frozen=True)
class JobCommand:
    """One use of a command. It has the arguments that its `CommandSpec` names, and they have not been checked."""

    name: CommandName
    job: int | None = None
    priority: str | None = None
    robot: str | None = None

    def reported(self) -> dict[str, object]:
        """Give the command as a drill prints it."""
        spec = COMMANDS[self.name]
        args = spec.reported_with | {name: getattr(self, name) for name in spec.arguments}
        return {"name": spec.reported_as or self.name, "args": args | ({"robot": self.robot} if self.robot else {})}


@dataclass(frozen=True)
class CommandSpec:
    """The declaration of a command."""

    summary: str
    example: str
    """A sentence for it, with a `{slot}` for each argument."""
    arguments: tuple[str, ...] = ()
    reported_as: str = ""
    """Its name in a drill's output, if that is another."""
    reported_with: dict[str, str] = field(default_factory=dict)
    needs_person: bool = False
    """Only a person at a console may give it."""

    @property
    def only_reads(self) -> bool:
        return self.reported_as in ("show", "ask")

    def sentence(self, command: JobCommand | None = None) -> str:
        """Word a use of the command. An argument that is not given stands in capitals."""
        blanks = {"job": "N", "priority": "high|normal|low", "robot": "ROBOT"}
        given = {name: value for name, value in vars(command).items() if value is not None} if command else {}
        return self.example.format_map(blanks | given)


COMMANDS: dict[CommandName, CommandSpec] = {
    "jobs": CommandSpec("List the open jobs", "jobs", (), "show", {"view": "jobs"}),
    "queue": CommandSpec("List the jobs that do not run yet", "what is in the queue?", (), "ask", {"topic": "queue"}),
    "why": CommandSpec("Say why a job waits", "why is job {job} waiting?", ("job",), "ask", {"topic": "why"}),
    "eta": CommandSpec(
        "Say when a job should be done", "when will job {job} be done?", ("job",), "ask", {"topic": "eta"}
    ),
    "cancel_job": CommandSpec("Cancel a job, and its repeats", "cancel job {job}", ("job",)),
    "set_priority": CommandSpec("Change a job's priority", "make job {job} {priority} priority", ("job", "priority")),
    "reassign": CommandSpec("Give a job to a robot", "give job {job} to {robot}", ("job", "robot")),
    "resume_job": CommandSpec(
        "Have one suspended job go on", "resume job {job}", ("job",), "resume", needs_person=True
    ),
}
