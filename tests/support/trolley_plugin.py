"""A third party's kind, with all that the forklift has: tables, counted stacks, mission terms, and a manual mode.

A porter takes shopping trolleys from their bays. In `leash` mode it walks after whoever pulls at its leash.
"""

from dataclasses import replace
from pathlib import Path

from py_trees.common import Status

from robots import plugin
from robots.plugin import msg


class BaysTable(plugin.Table):
    cells: tuple[tuple[int, int], ...]
    trolleys: int = 3


class LeashTable(plugin.Table):
    pace: float = 1.0


def build_bays(path, table, zone):
    bays = (
        plugin.Stack(f"bay {number}", (row, col), (row + 1, col), table.trolleys, 8, items="trolleys")
        for number, (row, col) in enumerate(table.cells, 1)
    )
    return plugin.Fixture(stacks=tuple(bays), obstacles=table.cells, words=("trolley",))


def check_leash(path, table, robots):
    if table.pace > 1:
        raise plugin.InputError(path, "leash.pace", "it is above 1", "Give a share of the robot's speed.")


def bay_of(scene, args):
    return scene.zone.stacks[f"bay {BAY.checked(args['bay'], scene.robot)}"]


def no_trolley(scene, args):
    return bay_of(scene, args).refusal(scene.stock, -1)


def forecast_clearing(scene, args):
    if refusal := no_trolley(scene, args):
        raise plugin.Unfit(refusal)
    bay, trip = bay_of(scene, args), plugin.Trip(scene)
    trip.drive_to(bay.approach, bay.name)
    trip.do(plugin.Command("pull", {"bay": bay.name}, stock_change=(bay.name, -1)), 1.0)
    return trip.forecast()


class PorterTwin(plugin.Twin):
    def do_pull(self, bay):
        yield from self.pause(1.0)
        self.world.stock[self.robot.zone.name][bay] -= 1

    def do_kneel(self):
        yield
        self.set(posture="kneeling")


leash = {"hand": ""}
"""What the person does with the leash: `pull`, `press`, `drop`, or nothing."""


class LeashTree(plugin.ModeTree):
    def __init__(self, controls):
        super().__init__("leash mode")
        self.controls = controls

    @property
    def doing(self):
        return msg("on the leash")

    @property
    def over(self):
        return msg("Its leash was dropped.") if leash["hand"] == "drop" else None

    def update(self):
        if leash["hand"] == "pull":
            settings = self.controls.scene().robot.section(LeashTable) or LeashTable()
            self.controls.mark_used()
            self.controls.drive(plugin.Stick(forward=settings.pace))
        elif leash["hand"] == "press":
            leash["hand"] = ""
            self.controls.rest("kneel", msg("a press on its leash"))
        return Status.RUNNING


BAY = plugin.Index("bay", lambda robot: len(robot.zone.stacks), ask=msg("Which bay?"))
CLEAR = plugin.Skill(
    name="clear_trolley",
    summary="Take one trolley from a bay",
    phrases=("clear a trolley from {bay}",),
    arguments=(BAY,),
    needs=plugin.MISSION,
    describe=lambda args: msg("clear a trolley from bay {bay}", **args),
    forecast=forecast_clearing,
)
KNEEL = plugin.Skill(
    name="kneel",
    summary="Kneel down",
    phrases=("kneel",),
    describe=lambda args: msg("kneel"),
    forecast=plugin.sends("kneel", 1.0, posture="kneeling"),
    moves=False,
    protective=True,
)
LEASH = plugin.ManualMode(
    "leash", LeashTree, lambda forecast, scene: replace(forecast, provisions=(msg("A press makes it kneel."),))
)
KIND = plugin.Kind(
    name="porter",
    nouns=("porter",),
    skills=(plugin.STOP, CLEAR, KNEEL, plugin.move(("forward",)), plugin.SET_MODE),
    twin=PorterTwin,
    drivers={"vda5050": plugin.built_in_driver("vda5050")},
    postures=("standing", "kneeling"),
    sections=(plugin.ZoneSection("bays", BaysTable, build_bays), plugin.SiteSection("leash", LeashTable, check_leash)),
    modes=(LEASH,),
    mission_parameters=(BAY,),
    predicates=(plugin.Predicate("trolleys in bay N", "trolleys in bay {bay}", no_trolley),),
    languages=(Path(__file__).parents[1] / "data" / "trolley_languages",),
)
