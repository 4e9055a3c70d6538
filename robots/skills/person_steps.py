"""Steps that a diagnosis may give to a person. They send nothing, and end when they are marked done or failed."""

from collections.abc import Callable

from robots.core.action import Args
from robots.core.message import Message, msg
from robots.site.robot import Argument, Forecast, Scene, Skill
from robots.skills.arguments import Quantity, Words

WAIT = "wait"
_PERSON_S = 60.0


def _forecast(scene: Scene, args: Args) -> Forecast:
    # A person may be mending the link. What follows is checked again, against real state, before it starts.
    return Forecast((), scene.changed(connected=True, at_s=scene.now_s), args.get("seconds", _PERSON_S))


def _step(name: str, summary: str, argument: Argument, describe: Callable[[Args], Message]) -> Skill:
    return Skill(
        name=name,
        summary=summary,
        phrases=(),
        arguments=(argument,),
        describe=describe,
        forecast=_forecast,
        moves=False,
        by_person=True,
    )


def _with_note(title: Message) -> Callable[[Args], Message]:
    return lambda args: msg("{title}: {note}", title=title, note=args["note"]) if "note" in args else title


PERSON_STEPS = (
    _step("teleoperate", "Steer the robot clear by hand", Words("note"), _with_note(msg("teleoperate"))),
    _step(
        WAIT,
        "Give it time; the step ends by itself",
        Quantity("seconds", "s", lambda robot: 3600.0, default=lambda robot: 10.0),
        lambda args: msg("wait {seconds:g} s", seconds=args["seconds"]),
    ),
    _step("inspect", "Go and look at the robot", Words("note"), _with_note(msg("inspect"))),
    _step("escalate", "Hand the incident to someone who can mend it", Words("note"), _with_note(msg("escalate"))),
)
