import pytest

from agents.llm.models import Models
from backends.vision.detection import Box, Detection
from console.station.understanding import understanding_for
from robots.kinds.gestures import recognition as signs
from robots.perception import people
from robots.sim import camera
from tests.support.hall import hall
from tests.support.posed_hands import showing

PALM_PX = 2.0


class Signalling:
    """It is also the hand model and the detector. People and hands are placed by their column in the picture."""

    def __init__(self, shift, robot):
        self.shift, self.robot, self.twin, self.agent = shift, robot, shift.twin(robot), shift.agent(robot)
        self.twin.place(posture="flying" if robot == "tello" else "standing")
        self.hands, self.reads, self.people, self.column = (), 0, [20], 20

    def find(self, image):
        self.reads += 1
        return self.hands

    def detect(self, image, min_score):
        """They keep their place in the picture, as if they walked along. All look the same."""
        boxes = (Box(at - 5, 8, at + 5, 40) if isinstance(at, int) else at for at in self.people)
        return tuple(Detection("person", 0.9, box) for box in boxes)

    def confirm_mode(self):
        assert self.shift.do(self.robot, "set_mode", mode="gesture").progress == "succeeded"
        return self

    def begin(self):
        for gesture in ("open_palm", "fist"):
            assert not self.show(1, gesture)
        return self

    def enter(self):
        return self.confirm_mode().begin()

    def show(self, seconds, *gestures, palm_px=PALM_PX, at=None):
        """The velocities that went out meanwhile. A second hand is 24 pixels to the right of the first."""
        first = self.column if at is None else at
        self.hands = tuple(showing(g, palm_px=palm_px, wrist=(first + 24 * n, 20)) for n, g in enumerate(gestures))
        before = len(self.shift.sent)
        self.shift.run(seconds)
        return [command.args for _, command in self.shift.sent[before:] if command.name == "velocity"]

    @property
    def task(self):
        return next(view.task for view in self.shift.station.fleet_update().robots if view.id == self.agent.robot.id)


@pytest.fixture
def models(tmp_path):
    """A folder that passes for the hand model until it is loaded."""
    (folder := tmp_path / "hands").mkdir()
    for name in ("palm.onnx", "landmarks.onnx"):
        (folder / name).touch()
    return folder


@pytest.fixture
def site_with(tmp_path):
    """The empty hall. `more` continues its `[vision.gestures]`."""

    def site(folder, more="", detector="none"):
        return hall(tmp_path, detector, f"[vision.gestures]\npalms = '{folder}'\nlandmarks = '{folder}'\n{more}")

    return site


@pytest.fixture(scope="module")
def understanding(tmp_path_factory):
    """Build the hall's parser once: it is most of the cost of a simulated station."""
    site = hall(tmp_path_factory.mktemp("hall"), "none")
    return understanding_for(site, Models(site))


@pytest.fixture
def signal(start_shift, site_with, models, understanding, monkeypatch, tmp_path):
    monkeypatch.setattr(camera, "SIZE", (64, 48))
    (tmp_path / "model.onnx").touch()
    (tmp_path / "labels.txt").write_text("person\n")

    def begin(robot="tello", more="", detector=True, **options):
        site = site_with(models, more, tmp_path if detector else "none")
        signalling = Signalling(start_shift(site, understanding=understanding, **options), robot)
        monkeypatch.setattr(signs, "load_hands", lambda model: signalling)
        monkeypatch.setattr(people, "load_detector", lambda name: signalling)
        return signalling

    return begin
