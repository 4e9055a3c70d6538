"""What each gesture tells one robot, and how the mode's card says so."""

from dataclasses import replace

from robots.kinds.gestures.settings import MOVES, RESTS, STOP, TURNS, settings_of
from robots.plugin import CONTROL_MODE, Choice, Forecast, Message, Need, Robot, Scene, msg
from robots.plugin.vision import PERSON, VisionUnavailable, locate, locate_hands


def meanings(robot: Robot) -> dict[str, str]:
    """By gesture, of those that do not mean stop."""
    able = _orders_of(robot)
    table = settings_of(robot).table
    first = {gesture: next((order for order in orders if order in able), STOP) for gesture, orders in table.items()}
    return {gesture: order for gesture, order in first.items() if order != STOP}


def spoken(name: str) -> Message:
    """Of a gesture or an order."""
    return Message(name.replace("_", " "))


def meaning_line(gesture: str, order: str) -> Message:
    return msg("{gesture} → {order}", gesture=spoken(gesture), order=spoken(order))


def with_gestures(forecast: Forecast, scene: Scene) -> Forecast:
    """All that a yes to the mode lets a hand do."""
    robot = scene.robot
    if deaf := why_deaf(robot):
        return replace(forecast, warnings=(deaf,))
    lines = [meaning_line(gesture, order) for gesture, order in meanings(robot).items()]
    whom = msg("that person") if sees_people(robot) else msg("that hand, for as long as it stays up")
    covered = msg(
        "To begin, show it an open palm, then a fist. It obeys only {whom}: {gestures}. Anything else stops it.",
        whom=whom,
        gestures=lines,
    )
    speed_m_s = robot.limits.speed_m_s * settings_of(robot).pace
    pace = msg("{speed:g} m/s, and only while a gesture is held", speed=speed_m_s)
    unmet = (reason for need in needs_of_gestures(robot) if (reason := need.lacking(scene, {})))
    warnings = tuple(msg("No gesture will move it. {reason}", reason=reason) for reason in unmet)
    return replace(forecast, notes=(pace,), provisions=(covered,), warnings=warnings)


def needs_of_gestures(robot: Robot) -> list[Need]:
    """Those of a move, but for being autonomous."""
    needs = robot.skills["move"].needs if "move" in robot.skills else ()
    return [need for need in needs if need is not CONTROL_MODE]


def why_deaf(robot: Robot) -> Message | None:
    if not robot.simulated and not robot.kind.drivers[robot.driver].cameras(robot.options):
        return msg("No gesture camera is set up, so it will stay where it is.")
    if not meanings(robot):
        return msg("No gesture in [vision.gestures.table] gives it an order, so it will stay where it is.")
    try:
        locate_hands(settings_of(robot).model)
    except VisionUnavailable as unavailable:
        return msg("It cannot see hands, so it will stay where it is. {reason}", reason=str(unavailable))
    return None


def sees_people(robot: Robot) -> bool:
    """Whether the site has a detector that can tell whose hand it is."""
    try:
        return PERSON in locate(robot.vision.detector).labels
    except VisionUnavailable:
        return False


def _orders_of(robot: Robot) -> set[str]:
    orders = {STOP, *(name for name in RESTS if name in robot.skills and robot.skills[name].protective)}
    if move := robot.skills.get("move"):
        ways = {option for argument in move.arguments if isinstance(argument, Choice) for option in argument.options}
        orders |= (ways & set(MOVES)) | set(TURNS if "turn" in robot.skills else ())
    return orders
