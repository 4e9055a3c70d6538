import pytest

from benchmarks.hall import hall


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

    def site(folder, more=""):
        return hall(tmp_path, "none", f"[vision.gestures]\npalms = '{folder}'\nlandmarks = '{folder}'\n{more}")

    return site
