import tomllib
from pathlib import Path

import pytest

from robots.core.workspace import Move, RoundPlan
from robots.kinds.arm.scene_file import read_bench
from robots.loader.site import load_site

EXAMPLES = Path(__file__).parents[4] / "examples"
PAIR = """version = 1
bench = [1.6, 1.2]
[arms]
arm-1 = { at = [0.4, 0.6] }
arm-2 = { at = [1.2, 0.6] }
"""


@pytest.fixture
def scene(tmp_path):
    """Reads a scene of two arms that face each other, with this text added."""

    def read(text="", head=PAIR):
        (path := tmp_path / "scene.toml").write_text(head + text)
        return read_bench(path, ("arm-1", "arm-2"))

    return read


@pytest.fixture
def example():
    def read(name):
        arms = tuple(tomllib.loads((EXAMPLES / name / "site.toml").read_text())["robots"])
        return read_bench(EXAMPLES / name / "scene.toml", arms)

    return read


@pytest.fixture
def example_site():
    return lambda name: load_site(EXAMPLES / name / "site.toml")


@pytest.fixture
def mujoco():
    pytest.importorskip("mink", reason="needs the mujoco extra")
    return pytest.importorskip("mujoco", reason="needs the mujoco extra")


@pytest.fixture
def cell_of(mujoco):
    from robots.kinds.arm.workspace import BenchWorkspace

    class Driven(BenchWorkspace):
        """A cell with no station around it."""

        @property
        def state(self):
            return self.look().state

        def plan(self, moves, still=()):
            planning = self.look().plan(moves, frozenset(still), 0)
            while True:
                try:
                    next(planning)
                except StopIteration as end:
                    return end.value

        def begin(self, moves, still=()):
            plan = self.plan(moves, still)
            assert isinstance(plan, RoundPlan), [str(setback.reason) for setback in plan]
            return {
                arm: self.submit(arm, moves.get(arm, Move("wait")), command.args["motion"])
                for arm, command in plan.commands.items()
            }

        def run(self, seconds):
            for _ in range(round(seconds * 10)):
                self.advance(0.1)

        def finish(self, tickets):
            """The failures, by arm."""
            while any(ticket.failure is None for ticket in tickets.values()):
                self.advance(0.1)
            return {arm: ticket.failure for arm, ticket in tickets.items() if ticket.failure}

        def do(self, moves, still=()):
            assert self.finish(self.begin(moves, still)) == {}

    return lambda bench, seed=0: Driven(bench, seed)
