import pytest

from agents.language.parser.language import load_languages
from backends.errors import InputError
from backends.vision.detection import VisionUnavailable
from backends.vision.hands import HandModel, fetch_hands, load_hands, locate_hands
from robots.kinds.gestures.mode import meanings, spoken
from robots.kinds.gestures.settings import GESTURES, ORDERS


def test_each_robot_takes_the_orders_that_it_can_carry_out(site):
    drone, dog, courier = (meanings(site.robots[name]) for name in ("tello-1", "spot-1", "courier-1"))
    assert (drone["three"], drone["thumb_up"], dog["three"]) == ("land", "up", "sit")
    assert "thumb_up" not in dog
    assert set(courier.values()) == {"forward", "backward", "turn_left", "turn_right"}


def test_a_table_in_any_spelling_replaces_the_default_one(site_with, models):
    site = site_with(models, '[vision.gestures.table]\n"Point Up" = "Turn-Left"\nhorns = ["up", "sit"]\nfist = "stop"')
    assert meanings(site.robots["dog"]) == {"point_up": "turn_left", "horns": "sit"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('table = { wave = "land" }', "“wave”, which is no gesture"),
        ('table = { victory = "flip" }', "“flip”, which is no order for victory"),
        ('table = { open_palm = "forward" }', "always means stop"),
        ('table = { thumb_up = "up", Thumb-Up = "down" }', "twice"),
        ("hold_frames = 1", "hold_frames"),
        ("pace = 3", "pace"),
    ],
)
def test_a_bad_setting_is_refused_with_its_place(site_with, models, text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        site_with(models, text)
    assert "site.toml" in str(refusal.value) and "vision.gestures" in str(refusal.value)


def test_every_gesture_and_order_has_a_portuguese_name(site):
    replies = load_languages(None, site.kinds)["pt"].replies
    assert [name for name in (*GESTURES, *ORDERS) if str(spoken(name)) not in replies] == []


def test_the_default_model_is_fetched_by_its_file_names_and_then_found(tmp_path, monkeypatch):
    def download(repository, patterns):
        folder = tmp_path / f"models--{repository.replace('/', '--')}"
        for name in ("refs/main", f"snapshots/1/{patterns[0]}", "snapshots/1/palm_int8.onnx", "snapshots/1/b.onnx"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text("1")

    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("backends.hub.download", download)
    with pytest.raises(VisionUnavailable, match="watchfloor vision fetch-model"):
        locate_hands(HandModel())
    fetch_hands(HandModel())
    assert [path.stem.split("_mediapipe_")[0] for path in locate_hands(HandModel())] == [
        "palm_detection",
        "handpose_estimation",
    ]


def test_a_wrong_folder_or_file_is_named(models):
    with pytest.raises(VisionUnavailable, match=r"no hand model at .*elsewhere.*`landmarks`"):
        locate_hands(HandModel(str(models), str(models / "elsewhere")))
    with pytest.raises(VisionUnavailable, match=r"palm\.onnx is not a usable hand model"):
        load_hands(HandModel(str(models), str(models)))
    (models / "Palm copy.ONNX").touch()
    with pytest.raises(VisionUnavailable, match="more than one ONNX file with “palm”"):
        locate_hands(HandModel(str(models), str(models)))
