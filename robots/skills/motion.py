"""The skills that need no route: stop, move and turn."""

import math

from grids.frame import ahead, nearest_cell
from grids.grid import Cell
from robots.core.action import Args, Command, Unfit
from robots.core.message import Message, msg
from robots.site.robot import Forecast, Need, Scene, Skill
from robots.skills.arguments import Choice, Quantity
from robots.skills.needs import MOTION

BEARINGS_DEG = {"forward": 0.0, "left": 90.0, "backward": 180.0, "right": 270.0}
CLEARANCE_CELLS = 0.45
"""How far ahead of its centre a robot keeps free."""
LOWEST_HEIGHT_M = 0.2
_PROBE_CELLS = 0.05

STOP = Skill(
    name="stop",
    summary="Come to rest, and suspend its jobs",
    phrases=("stop", "halt", "freeze"),
    describe=lambda args: msg("stop"),
    forecast=lambda scene, args: Forecast((Command("stop"),), scene.changed(moving=False), 0.0),
    moves=False,
)


def _describe_move(args: Args) -> Message:
    direction, speed = Message(args["direction"]), args["speed"]
    if "meters" in args:
        return msg("move {way} {meters:.3g} m at {speed:.2g} m/s", way=direction, meters=args["meters"], speed=speed)
    return msg("move {way} for {seconds:g} s at {speed:.2g} m/s", way=direction, seconds=args["seconds"], speed=speed)


def _forecast_move(scene: Scene, args: Args) -> Forecast:
    limits, direction, speed = scene.robot.limits, args["direction"], args["speed"]
    meters = args.get("meters") or args["seconds"] * speed
    if meters > limits.max_move_m or meters / speed > limits.max_move_s + 1e-9:
        raise Unfit(
            msg(
                "That is {meters:.3g} m in {seconds:.3g} s, and a move is limited to {most_m:g} m and {most_s:g} s.",
                meters=meters,
                seconds=meters / speed,
                most_m=limits.max_move_m,
                most_s=limits.max_move_s,
            )
        )
    command = Command("move", {"direction": direction, "meters": meters, "speed": speed}, f"move {direction}")
    if direction not in BEARINGS_DEG:
        height_m = _height_after(scene, meters if direction == "up" else -meters)
        return Forecast((command,), scene.changed(height_m=height_m), meters / speed)
    if scene.robot.zone.graph and scene.robot.kind.drives:
        raise Unfit(msg("Robots keep to the lanes of this zone's layout. Send it to a place, or steer it by hand."))
    if scene.state.position is None:
        unknown = msg("Its position is unknown, so the way has not been checked for obstacles.")
        return Forecast((command,), scene.state, meters / speed, warnings=(unknown,))
    end, path, obstacle = _sweep(scene, scene.state.position, direction, meters / scene.zone.cell_m)
    warnings: tuple[Message, ...] = ()
    if obstacle:
        clear_m = math.dist(scene.state.position, end) * scene.zone.cell_m
        what = msg("an obstacle at {cell}", cell=obstacle) if scene.zone.grid.holds(obstacle) else msg("the map's edge")
        warnings = (msg("It will halt after {meters:.1f} m, before {what}.", meters=clear_m, what=what),)
        command = Command("move", {**command.args, "meters": clear_m}, command.label)
        meters = clear_m
    return Forecast((command,), scene.changed(position=end), meters / speed, path, warnings=warnings)


def _height_after(scene: Scene, climb_m: float) -> float:
    height_m, most_m = scene.state.height_m + climb_m, scene.robot.limits.max_height_m
    if not LOWEST_HEIGHT_M - 1e-9 <= height_m <= most_m:
        raise Unfit(
            msg(
                "{robot} would end at a height of {height:.1f} m, and it flies between {least:g} and {most:g} m.",
                robot=scene.robot.id,
                height=height_m,
                least=LOWEST_HEIGHT_M,
                most=most_m,
            )
        )
    return height_m


def _sweep(
    scene: Scene, start: tuple[float, float], direction: str, cells: float
) -> tuple[tuple[float, float], tuple[Cell, ...], Cell | None]:
    """Return where a straight move ends, the cells that it crosses, and the obstacle that cuts it short."""
    bearing_deg = scene.state.heading_deg + BEARINGS_DEG[direction]
    probes = math.ceil(cells / _PROBE_CELLS)
    end, path = start, {nearest_cell(start): None}
    for probe in range(1, probes + 1):
        gone = cells * probe / probes
        if not scene.zone.grid.is_free(front := nearest_cell(ahead(start, bearing_deg, gone + CLEARANCE_CELLS))):
            return end, tuple(path), front
        end = ahead(start, bearing_deg, gone)
        path[nearest_cell(end)] = None
    return end, tuple(path), None


def move(directions: tuple[str, ...], *needs: Need) -> Skill:
    return Skill(
        name="move",
        summary="Move in a straight line, by distance or by time",
        phrases=(
            "go {direction} {meters}",
            "go {direction} for {seconds}",
            "move {direction} {meters} at {speed}",
            "{direction} {meters}",
            "{direction} for {seconds}",
        ),
        arguments=(
            Choice("direction", directions, ask=msg("In which direction?")),
            Quantity("meters", "m", lambda robot: robot.limits.max_move_m, ask=msg("How far, or for how long?")),
            Quantity("seconds", "s", lambda robot: robot.limits.max_move_s),
            Quantity("speed", "m/s", lambda r: r.limits.max_speed_m_s, default=lambda r: r.limits.speed_m_s),
        ),
        one_of=("meters", "seconds"),
        needs=(*MOTION, *needs),
        describe=_describe_move,
        forecast=_forecast_move,
    )


def _describe_turn(args: Args) -> Message:
    if "degrees" in args:
        return msg("turn {way} {degrees:g}°", way=Message(args["direction"]), degrees=args["degrees"])
    return msg("turn {way} for {seconds:g} s", way=Message(args["direction"]), seconds=args["seconds"])


def _forecast_turn(scene: Scene, args: Args) -> Forecast:
    rate_deg_s = scene.robot.limits.turn_deg_s
    degrees = args.get("degrees") or args["seconds"] * rate_deg_s
    signed_deg = degrees if args["direction"] == "left" else -degrees
    command = Command("turn", {"degrees": signed_deg, "rate_deg_s": rate_deg_s}, f"turn {args['direction']}")
    after = scene.changed(heading_deg=(scene.state.heading_deg + signed_deg) % 360)
    notes = () if "degrees" in args else (msg("about {degrees:.0f}°", degrees=degrees),)
    return Forecast((command,), after, degrees / rate_deg_s, notes=notes)


def turn(*needs: Need) -> Skill:
    return Skill(
        name="turn",
        summary="Turn on the spot, by angle or by time",
        phrases=(
            "turn {direction} {degrees}",
            "rotate {direction} for {seconds}",
            "spin {degrees} {direction}",
            "go {degrees} {direction}",
            "{direction} {degrees}",
        ),
        arguments=(
            Choice("direction", ("left", "right"), ask=msg("To the left or to the right?")),
            Quantity(
                "degrees",
                "degrees",
                lambda robot: robot.limits.max_move_s * robot.limits.turn_deg_s,
                ask=msg("By how many degrees, or for how long?"),
            ),
            Quantity("seconds", "s", lambda robot: robot.limits.max_move_s),
        ),
        one_of=("degrees", "seconds"),
        needs=(*MOTION, *needs),
        describe=_describe_turn,
        forecast=_forecast_turn,
    )
