"""A legged robot's dock. It lies there with its motors off, and a trip begins by leaving it."""

from dataclasses import replace

from robots.plugin import Args, Command, Forecast, Need, Scene, Skill, dock, msg, stated_s

DOCKED = "docked"
LEAVING_S = 2.0


def or_docked(need: Need) -> Need:
    """Make a need that a robot on its dock meets too."""
    return replace(need, lacking=lambda scene, args: None if is_docked(scene) else need.lacking(scene, args))


def is_docked(scene: Scene) -> bool:
    return scene.state.posture == DOCKED


def from_the_dock(skill: Skill) -> Skill:
    """Have a skill that walks a route leave the dock first, if the robot is on it. The card says so."""

    def forecast(scene: Scene, args: Args) -> Forecast:
        if not is_docked(scene):
            return skill.forecast(scene, args)
        trip = skill.forecast(replace(scene, state=scene.changed(posture="standing", charging=False)), args)
        takes_s = stated_s(scene.robot, "stand", scene.state) or LEAVING_S
        return replace(
            trip,
            commands=(Command("stand", label="leave the dock", stands_s=takes_s), *trip.commands),
            duration_s=(trip.duration_s or 0.0) + takes_s,
            notes=(msg("it leaves its dock first"), *trip.notes),
        )

    return replace(skill, forecast=forecast)


def dock_skill(*needs: Need) -> Skill:
    skill = from_the_dock(dock(*needs))

    def forecast(scene: Scene, args: Args) -> Forecast:
        trip = skill.forecast(scene, args)
        return replace(trip, after=trip.after.changed(posture=DOCKED))

    return replace(skill, forecast=forecast, offered=lambda robot: bool(robot.zone.chargers))
