from typing import get_args

import numpy as np
import pytest

from agents.incidents.analysis import CAUSES
from agents.incidents.analyst.analyst import Analyst
from agents.incidents.analyst.knowledge import DATA, GRADES, Role, check_gauge, entries, load_knowledge, read_knowledge
from agents.incidents.analyst.phrases import PhraseTrie, spellings, words
from backends.embeddings import DEFAULT_MODEL, load_embedder
from backends.errors import InputError

FILES = {path: read_knowledge(path) for path in DATA.glob("*.toml")}
TABLES = {cause: table for file in FILES.values() for cause, table in file.cause.items() if table.title}
FAULTS = [cause for cause in CAUSES if cause not in ("none", "unknown", "hazard")]
"""A hazard is read by rules of its own, which `test_hazards.py` covers."""


@pytest.mark.parametrize("cause", FAULTS)
def test_every_cause_is_complete(cause):
    table = TABLES[cause]
    assert table.title and table.look_at and table.examples
    assert table.decisive and table.strong and table.fair
    assert table.explains and cause not in table.explains + table.mimics
    assert not set(table.explains) & set(table.mimics)
    assert any(cause in other.explains + other.mimics for other in TABLES.values())


def test_every_cause_that_may_be_guessed_has_lines_to_learn_from():
    taught = {cause for cause, table in FILES[DATA / "lines.toml"].cause.items() if len(table.lines) >= 20}
    assert taught == set(CAUSES) - {"hazard"}


def test_every_role_has_words_and_every_gauge_is_sound():
    assert {role for file in FILES.values() for role in file.words} == set(get_args(Role))
    for path, file in FILES.items():
        for name, gauge in file.gauge.items():
            check_gauge(path, name, gauge)


def test_no_strong_sign_points_to_two_causes():
    causes = {}
    for file in FILES.values():
        for _, phrase, meaning in entries(file):
            if meaning.kind == "sign" and meaning.weight >= GRADES["strong"]:
                for stems in spellings(phrase):
                    causes.setdefault(" ".join(stems), set()).add(meaning.cause)
    assert {phrase: found for phrase, found in causes.items() if len(found) > 1} == {}


@pytest.mark.parametrize(
    ("phrase", "line", "found"),
    [
        ("robot lost", "RobotLostError", True),
        ("estop pressed", "E-Stop was pressed", True),
        ("cannot open port", "Couldn't open the port", True),
        ("cannot open port", "Failed to open ports", True),
        ("motor # timeout", "motor2 timed out", True),
        ("goal ... off map", "Goal (1.0, 2.0) is off the map", True),
        ("goal ... off map", "goal a b c d e f g h off map", False),
        ("(left|right|) wheel stall", "wheel stalled", True),
        ("oom", "living room", False),
    ],
)
def test_how_a_phrase_matches(phrase, line, found):
    book = PhraseTrie()
    book.add(phrase, "it")
    assert bool(book.find(words(line))) == found


def test_a_site_adds_signs_parts_noise_and_gauges(tmp_path, analyst, log):
    (tmp_path / "analyst.toml").write_text(
        """
        cause.obstruction.strong = ["tray sweep interrupted"]
        part.tug = {cause = "drive_fault", weight = 0.8, device = true, names = ["tugcore"]}
        words.noise = ["nightly self test failed"]
        gauge.oil = {cause = "overheating", cue = ["oil"], pattern = 'oil {a}', above = [[90, 0.8]]}
        """
    )
    extended = Analyst(tmp_path)
    for line, cause in [
        ("INFO tray Tray sweep interrupted", "obstruction"),
        ("ERROR tugcore no reply", "drive_fault"),
        ("ERROR app Nightly self-test failed", "none"),
        ("INFO app oil 95", "overheating"),
    ]:
        assert extended.analyse(log(line)).cause == cause != analyst.analyse(log(line)).cause


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ('cause.power.strng = ["x"]', "no such key"),
        ('cause.gremlins.strong = ["x"]', "cause.gremlins"),
        ('cause.power.strong = ["(a|b"]', "a choice is written"),
        ('cause.power.strong = ["... a"]', "begin and end with a word"),
        (f'cause.power.strong = ["{"(a|b|c|d) " * 9}"]', "spellings"),
        ('gauge.g = {cause = "power", cue = ["x"], pattern = "(", above = [[1, 1]]}', "regular expression"),
        ('gauge.g = {cause = "power", cue = ["x"], pattern = "x", above = [[1, 1]]}', "lacks {a}"),
        ('gauge.g = {cause = "power", cue = ["x"], pattern = "{a}"}', "`above` or `below`"),
        ('cause.hazard.cleared = ["all safe"]', "never guessed or cleared"),
        ('part.p = {cause = "hazard", weight = 1, names = ["x"]}', "never guessed or cleared"),
        ('hazard_words.harmless = ["(a|b"]', "a choice is written"),
        ("cause = ", "not valid TOML"),
    ],
)
def test_a_mistake_in_a_sites_file_is_named(tmp_path, text, told):
    (tmp_path / "analyst.toml").write_text(text)
    with pytest.raises(InputError) as refusal:
        load_knowledge(tmp_path)
    assert "analyst.toml" in str(refusal.value)
    assert told in str(refusal.value)


class Pairing:
    """Takes a line about a "cell stack" for the example of an empty battery, and anything else for nothing."""

    name = "pairing"

    def __init__(self):
        self.asked = []

    def embed(self, texts):
        self.asked += texts
        return np.array([["cell stack" in text or "nearly empty" in text] for text in texts], np.float32)


def test_the_embedder_is_asked_only_about_unknown_warnings(log):
    embedder = Pairing()
    analyst = Analyst(embedder=embedder)
    assert analyst.analyse(log("ERROR base Motor controller fault", "ERROR app odd")).cause == "drive_fault"
    assert analyst.analyse(log("INFO app cell stack has no juice")).cause == "none"
    assert embedder.asked == []
    analysis = analyst.analyse(log("ERROR app cell stack has no juice"))
    assert (analysis.cause, analysis.confidence < 0.8) == ("power", True)


@pytest.mark.full
def test_the_real_model_places_words_that_no_list_holds(analyst, log):
    with_model = Analyst(embedder=load_embedder(DEFAULT_MODEL, download=True))
    recording = log("ERROR app Almost no electricity left")
    assert (analyst.analyse(recording).cause, with_model.analyse(recording).cause) == ("unknown", "power")
    assert with_model.analyse(log("ERROR app Order 4411 was refused by the till")).cause == "unknown"
