"""Skills that come down to one command."""

from collections.abc import Callable

from robots.core.action import Args, Command
from robots.core.message import Message, msg
from robots.perception.tracking.skill import forecast_tracking, tracking_tree
from robots.skills.arguments import Words
from robots.skills.needs import MISSION
from robots.skills.skill import Forecast, Need, Scene, Skill
from robots.skills.stated import stated_s


def sends(name: str, duration_s: float, **after: object) -> Callable[[Scene, Args], Forecast]:
    """The forecast of a skill that sends its arguments as one command; `after` is the state that it changes."""

    def forecast(scene: Scene, args: Args) -> Forecast:
        takes_s = stated_s(scene.robot, name, scene.state) or duration_s
        return Forecast((Command(name, args, name.replace("_", " ")),), scene.changed(**after), takes_s)

    return forecast


def already_in(posture: str) -> Callable[[Scene, Args], Message | None]:
    def already(scene: Scene, args: Args) -> Message | None:
        if scene.state.posture != posture or scene.state.busy:
            return None
        return msg("{robot} is already {posture}.", robot=scene.robot.id, posture=Message(posture))

    return already


def track_person(*needs: Need) -> Skill:
    return Skill(
        name="track_person",
        summary="Follow the person who holds an object, until stopped",
        phrases=("follow the person holding a {holding}", "follow the person", "follow holding a {holding}", "follow"),
        arguments=(Words("holding", 40, ask=msg("What is the person holding?")),),
        needs=(*MISSION, *needs),
        describe=lambda args: msg("follow the person holding: {holding}", holding=args["holding"]),
        forecast=forecast_tracking,
        tree=tracking_tree,
    )
