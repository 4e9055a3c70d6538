from dataclasses import dataclass

import pytest

from tests.support.real_drivers import DriverRig


@dataclass
class Spot(DriverRig):
    started: object = None

    def happen(self, mishap):
        self.emulator.mishaps()[mishap][1]()

    def heard(self, *methods):
        return [each for each in list(self.emulator.heard) if each.method in methods]

    def commands(self, name=None):
        """(name, request) of each robot command, or only the requests of that name."""
        from robots.emulators.spot.controller import unpacked

        found = [unpacked(each.request.command) for each in self.heard("RobotCommand")]
        return [request for kind, request in found if kind == name] if name else [kind for kind, _ in found]

    def refusal(self, name, **args):
        result = self.run(name, **args)
        assert not result.ok
        return result.reason

    def set_off(self, speed=0.15):
        self.do("stand")
        future = self.start("follow", path=((3, 0), (2, 0), (1, 0), (0, 0)), speed=speed)
        self.until(lambda: self.emulator.body.travelled_m > 0.05)
        return future

    def step(self):
        self.do("move", direction="forward", meters=0.3, speed=1.0)

    def await_states(self, count):
        before = len(self.heard("GetRobotState"))
        self.until(lambda: len(self.heard("GetRobotState")) >= before + count)


@pytest.fixture
def attach(connect):
    return lambda started, wait=True: Spot(**vars(connect(started, wait)), started=started)


@pytest.fixture
def spot_with(emulated, attach):
    return lambda **options: attach(emulated("spot", **options))


@pytest.fixture
def spot(spot_with):
    return spot_with()
