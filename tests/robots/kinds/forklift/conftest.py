import pytest

from grids.frame import Pose
from robots.kinds.forklift.simulation.yard import Bale
from tests.support.barn import FORKLIFT, barn

PILE = "aisle 2 pile 2"


class Barn:
    """The forklift starts in front of the pile, or of the truck with a bale."""

    def __init__(self, shift):
        self.shift, self.twin = shift, shift.twin(FORKLIFT)
        self.yard, self.stock = self.twin.yard, shift.station.fleet.stock["barn"]

    def at_truck(self):
        self.twin.place(position=(4, 8), heading_deg=0.0, carrying=1)
        return self

    def stack(self, *heights, pile=PILE):
        """From the left."""
        middle = self.yard.frame.to_pose(self.twin.robot.zone.stacks[pile].cell, 90)
        feet = [middle.pose_from_own(Pose(0, left_m)) for left_m in (0.25, -0.25)]
        columns = [[Bale(foot, 0.15 + 0.3 * n) for n in range(high)] for foot, high in zip(feet, heights, strict=True)]
        self.yard.arrange(pile, (*columns[0], *columns[1]))
        self.stock[pile] = sum(heights)
        return columns

    def begin(self, skill="load"):
        assert self.shift.order(FORKLIFT, skill, aisle=2, pile=2).kind == "proposal", self.shift.said()
        self.work = self.shift.confirm().work
        return self

    def until(self, command, times=1):
        assert self.shift.run_until(lambda: self.commands.count(command) >= times, 120), self.shift.said()

    def finish(self):
        self.shift.settle()
        return self.work.progress

    @property
    def commands(self):
        return [name for _, name in self.shift.commands() if name != "follow"]

    @property
    def failure(self):
        return " ".join(self.shift.said("failure"))


@pytest.fixture
def opencv():
    return pytest.importorskip("cv2", reason="needs the vision extra")


@pytest.fixture
def open_barn(start_shift, opencv):
    def opened(seed=2000, bales=None, robot=None, options=None, **storage):
        site = barn(seed, bales, {"start": [5, 3], **(robot or {})}, **storage)
        return Barn(start_shift(site, **(options or {})))

    return opened
