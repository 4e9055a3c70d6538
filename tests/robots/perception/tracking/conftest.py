import pytest

from robots.sim import camera
from tests.support.coloured_people import Colours, Walk
from tests.support.hall import hall
from tests.support.scripted_chat import ScriptedModels


@pytest.fixture
def detector(monkeypatch):
    monkeypatch.setattr(camera, "SIZE", (128, 96))
    colours = Colours()
    monkeypatch.setattr("robots.perception.people.load_detector", lambda name: colours)
    return colours


@pytest.fixture
def walk(tmp_path, start_shift, detector):
    (tmp_path / "model.onnx").touch()
    (tmp_path / "labels.txt").write_text("person\numbrella\n")

    def make(robot="dog", model=None, reading_s=0.3, more=""):
        site = hall(tmp_path, tmp_path, more)
        return Walk(start_shift(site, reading_s=reading_s, models=ScriptedModels(site, model)), robot)

    return make
