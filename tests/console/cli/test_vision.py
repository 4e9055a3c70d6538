import pytest

from tests.support.onnx_detectors import write_detector


def findings(ran):
    return {line["subject"]: (line["verdict"], line["text"]) for line in ran.lines}


def test_a_model_that_is_missing_is_a_note_unless_the_site_names_it(cli, site_file):
    ran = cli("doctor", "--json", "--site", site_file())
    assert findings(ran)["detector"][0] == "note" and "vision fetch-model" in findings(ran)["detector"][1]
    ran = cli("doctor", "--json", "--site", site_file(append='[vision]\ndetector = "mine.onnx"\n'))
    assert ran.status == 1 and findings(ran)["detector"][0] == "problem" and "mine.onnx" in findings(ran)["detector"][1]


def test_a_download_that_fails_says_which_and_what_to_do(cli):
    ran = cli("vision", "fetch-model", "--demo")
    assert ran.status == 1 and ran.err.count("\n") == 1
    assert "detector: " in ran.err and "hands: " in ran.err and "copy the model to a folder" in ran.err


@pytest.mark.full
def test_the_sites_own_models_are_tried(cli, site_file, tmp_path, hands):
    detector = write_detector(tmp_path / "detector")
    more = f"[vision]\ndetector = '{detector}'\ngestures = {{ palms = '{hands}', landmarks = '{hands}' }}\n"
    ran = cli("vision", "fetch-model", "--site", site_file(append=more))
    assert ran.status == 0 and "2 classes" in ran.out and ran.out.count("ms for a picture") == 2


@pytest.mark.parametrize("name", ["~nobody-here/a", "é" * 200], ids=["home", "long"])
@pytest.mark.parametrize("key", ["[vision]\ndetector", "[vision.gestures]\npalms", "[robots.spot-1.camera]\nsource"])
def test_a_path_that_cannot_exist_is_bad_input(cli, site_file, key, name):
    ran = cli("vision", "fetch-model", "--site", site_file(append=f"\n{key} = '{name}'\n"))
    assert ran.status == 2 and key.partition("\n")[2] in ran.err and len(ran.err.splitlines()) == 1
