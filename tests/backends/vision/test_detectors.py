import sys

import pytest
from PIL import Image

from backends.vision.detection import VisionUnavailable
from backends.vision.models import DEFAULT_DETECTOR, fetch_detector, load_detector, locate
from tests.support.onnx_detectors import LAYOUTS, write_detector


@pytest.mark.full
@pytest.mark.parametrize("size", [(640, 360), (300, 400)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_boxes_in_the_pixels_of_the_picture(tmp_path, layout, size):
    detector, image = load_detector(str(write_detector(tmp_path, layout))), Image.new("RGB", size, "grey")
    assert detector.detect(image, 0.5) == ()
    image.paste("black", (200, 100, 280, 340))
    image.paste("white", (40, 20, 120, 60))
    found = {each.label: each.box for each in detector.detect(image, 0.5)}
    assert {label: [box.left, box.top, box.right, box.bottom] for label, box in found.items()} == {
        "person": pytest.approx([200, 100, 280, 340], abs=5),
        "umbrella": pytest.approx([40, 20, 120, 60], abs=5),
    }


@pytest.mark.full
def test_labels_that_do_not_fit_the_output_are_reported(tmp_path):
    (write_detector(tmp_path, "yolov5") / "labels.txt").write_text("a\nb\nc\nd\n")
    with pytest.raises(VisionUnavailable, match=r"model\.onnx .* does not fit its 4 labels"):
        load_detector(str(tmp_path)).detect(Image.new("RGB", (64, 48)), 0.5)


@pytest.mark.full
@pytest.mark.parametrize(
    ("photo", "label"), [("astronaut.png", "person"), ("chelsea.png", "cat"), ("coffee.png", "cup")]
)
def test_a_real_detector_knows_real_photographs(detr, photos, photo, label):
    found = load_detector(str(detr)).detect(Image.open(photos / photo).convert("RGB"), 0.9)
    assert label in {each.label for each in found}
    assert ("person" in {each.label for each in found}) == (label == "person")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_labels_read_as_people_save_them(tmp_path, encoding):
    (tmp_path / "Best.ONNX").touch()
    (tmp_path / "labels.txt").write_bytes("Person\r\n\r\n Hay_Bale \r\nN/A\r\n".encode(encoding))
    assert locate(str(tmp_path)).labels == locate(str(tmp_path / "Best.ONNX")).labels == ("person", "hay bale", "")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({}, "holds no ONNX file"),
        ({"a.onnx": "", "b.onnx": ""}, "several ONNX files"),
        ({"a.onnx": ""}, "no names for its classes"),
        ({"a.onnx": "", "config.json": "{"}, r"config\.json is not valid JSON"),
        ({"a.onnx": "", "config.json": '{"id2label": {"0": "person", "0": "cat"}}'}, 'duplicate key "0"'),
        ({"a.onnx": "", "config.json": "[]"}, "not a JSON object"),
        ({"a.onnx": "", "config.json": '{"id2label": {"999999999": "x"}}'}, "no names"),
        ({"a.onnx": "\n\x05names\x12x{0: 1, []: 2}"}, "no names"),
        ({"a.onnx": "", "preprocessor_config.json": '{"size": {"width": 99999, "height": 9}}'}, "over 4096 pixels"),
        ({"a.onnx": "", "labels.txt": "x" * 2**21}, "larger than 1 MB"),
        ({"a.onnx": "half a download", "labels.txt": "person"}, r"a\.onnx is not a usable ONNX model"),
    ],
)
def test_a_bad_folder_is_named_in_one_line(tmp_path, capfd, files, said):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(VisionUnavailable, match=said) as unavailable:
        load_detector(str(tmp_path))
    assert str(tmp_path) in str(unavailable.value) and "\n" not in str(unavailable.value)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "said"), [("None", "off"), (DEFAULT_DETECTOR, "fetch-model"), ("/no/x", "no detector")]
)
def test_a_detector_is_never_fetched_unasked(monkeypatch, name, said):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(VisionUnavailable, match=said):
        load_detector(name)


def test_a_hub_name_is_found_in_the_cache_once_it_is_fetched(tmp_path, monkeypatch):
    def download(repository, allow_patterns, cache_dir):
        folder = cache_dir / "models--some--detector"
        for name, text in {
            "refs/main": "abc",
            "snapshots/abc/onnx/model.onnx": "",
            "snapshots/abc/labels.txt": "x",
        }.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return folder / "snapshots/abc"

    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(VisionUnavailable, match="some/detector could not be downloaded"):
        fetch_detector("some/detector")
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    fetch_detector("some/detector")
    assert locate("some/detector").labels == ("x",)
