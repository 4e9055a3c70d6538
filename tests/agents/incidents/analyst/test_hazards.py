"""What the Analyst takes for a hazard, for an emergency stop in Portuguese, and for an unexplained complaint."""

import ast
import re
from pathlib import Path
from random import Random
from typing import get_args

import pytest

from agents.incidents.analyst.analyst import Analyst
from agents.incidents.analyst.hazards import mentions
from agents.incidents.analyst.knowledge import HAZARDS, HazardRole, load_hazard_knowledge, read_knowledge
from agents.incidents.analyst.templates import MAX_TEMPLATES, fold
from robots.core.recording import Level, LogRecord, Recording

DATA = Path(__file__).parents[3] / "data" / "incidents"
ROWS = [line.split("\t") for line in (DATA / "hazards.tsv").read_text("utf-8").splitlines()]
BLOCKED = ("WARN controller_server Collision ahead", "ERROR bt_navigator Goal failed")
STRAP = "WARN deck Restraint strap has snapped"
ROOT = Path(__file__).parents[4]
REAL_HAZARDS = re.compile(
    r"^a hazard |has fallen(\.| over)|Smoke detected in|Robot tipped over|Contact with a person at"
)


def read(text, level=Level.ERROR):
    lines = [LogRecord(None, level, "", text)]
    return mentions(fold(lines), lines, load_hazard_knowledge())


@pytest.mark.parametrize(("label", "level", "source", "message"), ROWS)
def test_one_line_in_a_run_that_ends_well(analyst, log, label, level, source, message):
    analysis = analyst.analyse(log("INFO nav Begin", f"{level} {source} {message}", "INFO nav Goal succeeded"))
    assert (analysis.cause == "hazard") == (label == "hazard")
    if label == "hazard":
        assert (analysis.evidence[0].message, analysis.confidence >= 0.8) == (message, True)


@pytest.mark.parametrize(("level", "source", "message"), [row[1:] for row in ROWS if row[0] == "look"])
def test_a_danger_in_words_that_are_not_plain_gets_a_look(analyst, log, level, source, message):
    analysis = analyst.analyse(log(f"{level} {source} {message}", *BLOCKED))
    assert message in [item.message for item in analysis.unexplained]


@pytest.mark.parametrize(("level", "source", "message"), [row[1:] for row in ROWS if row[0] == "harmless"])
def test_a_denial_a_name_or_an_idiom_raises_no_doubt(analyst, log, level, source, message):
    assert analyst.analyse(log(f"{level} {source} {message}", *BLOCKED)).alarming == ()


@pytest.mark.parametrize(
    "frame", ["Near dock 2 {}", "Risk of {}", "If {}", "{} predicted", "{} zone 3", "Path blocked, {}", "Status of {}"]
)
def test_no_words_around_a_hazard_but_a_denial_make_it_nothing(frame):
    # A few terse lines are a hazard only by their source.
    told = [row[3] for row in ROWS if row[0] == "hazard" and len(row[3].split()) > 2]
    assert [text for text in told if not read(frame.format(text), Level.DEBUG)] == []


@pytest.mark.parametrize("level", ["DEBUG", "INFO", "WARN"])
def test_a_doubt_at_any_level_is_not_healthy_and_outlasts_time(analyst, log, level):
    doubt = f"{level} app Corridor B is filling with smoke"
    alone = analyst.analyse(log(doubt))
    assert (alone.cause, alone.evidence[0].source) == ("unknown", "app")
    assert analyst.analyse(log(doubt, *["INFO nav Passing new path"] * 60, *BLOCKED)).unexplained[0].source == "app"


def test_a_doubt_in_the_call_for_help_gets_a_look(analyst, log):
    assert analyst.analyse(log(*BLOCKED), "path blocked by debris").unexplained[0].source == "alert"


def texts_in(path):
    """Every text of a source file but its docstrings, with "x" for what is filled in."""
    if path.suffix == ".toml":
        return [text.strip('"') for text in re.findall(r'"[^"\n]*"', path.read_text("utf-8"))]
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    pieces = {piece for node in nodes if isinstance(node, ast.JoinedStr) for piece in node.values}
    return [
        "".join(piece.value if isinstance(piece, ast.Constant) else "x" for piece in getattr(node, "values", [node]))
        for node in nodes
        if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))
        if node not in docstrings and node not in pieces
    ]


def test_nothing_that_our_own_drivers_twins_or_station_write_is_a_hazard_unless_it_is_one():
    folders = [ROOT / name for name in ("robots", "agents/alerts", "agents/execution", "agents/dispatch")]
    files = [path for folder in folders for path in folder.rglob("*") if path.suffix == ".py" or "faults" in path.stem]
    texts = {text for path in files if path.suffix in (".py", ".toml") for text in texts_in(path) if " " in text}
    assert len(texts) > 1000 and "it has fallen silent" in texts
    named = {
        text
        for text in texts
        for line in (text, f"Connection lost: {text}")
        if any(mention.is_hazard for mention in read(line))
    }
    assert {text for text in named if not REAL_HAZARDS.search(text)} == set()
    assert any(text.startswith("Behavior fault: it has fallen.") for text in named)
    assert read("Connection lost: it has fallen silent") == []


def test_every_role_has_words():
    assert set(read_knowledge(HAZARDS).hazard_words) == set(get_args(HazardRole))


@pytest.mark.parametrize(
    "later", ["INFO io Smoke cleared", "INFO nav Managed nodes are active", "INFO - Caught SIGINT"]
)
def test_nothing_that_follows_or_came_first_undoes_a_hazard(analyst, log, later):
    drive = ["ERROR base Motor controller fault"] * 20
    analysis = analyst.analyse(log(*drive, "INFO io Smoke detected", later))
    assert (analysis.cause, analysis.evidence[0].message) == ("hazard", "Smoke detected")
    assert analyst.analyse(log(later, "INFO io Smoke detected")).cause == "hazard"


def test_a_second_fault_is_named_but_not_what_the_hazards_own_words_suggest(analyst, log):
    fire = "ERROR bms Battery critical: on fire"
    assert analyst.analyse(log(fire)).causes == ("hazard",)
    assert analyst.analyse(log(fire, "ERROR base Motor controller fault")).causes == ("hazard", "drive_fault")


@pytest.mark.parametrize(("calm", "grave"), [("smoke_detected: 0", "smoke_detected: 1"), ("bump 0.2 g", "bump 6.0 g")])
def test_one_grave_figure_is_found_among_a_thousand_calm_lines_of_its_kind(analyst, log, calm, grave):
    calm_lines = [f"INFO io {calm}"] * 500
    assert analyst.analyse(log(*calm_lines)).cause != "hazard"
    found = analyst.analyse(log(*calm_lines[3:], f"INFO io {grave}", *calm_lines)).evidence[0]
    assert (found.message, found.count) == (grave, 1)


def test_a_hazard_is_found_among_more_kinds_of_line_than_are_otherwise_read(analyst, log):
    random = Random(0)
    chatter = [f"INFO base Robot took order {random.getrandbits(128):x}" for _ in range(2 * MAX_TEMPLATES)]
    assert analyst.analyse(log("INFO base Robot tipped over", *chatter)).cause == "hazard"


@pytest.mark.parametrize(("value", "is_hazard"), [("True", True), ("1", True), ("False", False)])
def test_a_flag_among_a_statuss_values_counts(analyst, value, is_hazard):
    status = LogRecord(0.0, Level.INFO, "hull", "Running", (("Depth", "1"), ("Leak detected", value)))
    assert (analyst.analyse(Recording("bag", statuses=[status])).cause == "hazard") == is_hazard


def test_a_hazard_in_the_call_for_help_counts(analyst, log):
    assert analyst.analyse(log(*BLOCKED), "load fell off the forks").cause == "hazard"


def test_a_site_adds_hazards_and_harmless_words(tmp_path, analyst, log):
    (tmp_path / "analyst.toml").write_text(
        'cause.hazard.strong = ["<load> in the pit"]\nhazard_nouns.load = ["keg"]\n'
        'hazard_words.harmless = ["grill on fire"]\n'
    )
    for line, is_hazard in (("INFO app Keg is in the pit", True), ("INFO app Grill is on fire", False)):
        assert (Analyst(tmp_path).analyse(log(line)).cause == "hazard") == is_hazard
        assert (analyst.analyse(log(line)).cause == "hazard") != is_hazard


@pytest.mark.parametrize(
    ("line", "is_stop"),
    [
        ("ERROR base Parada de emergência acionada", True),
        ("INFO base BOTÃO DE EMERGÊNCIA PRESSIONADO", True),
        ("WARN base botao de emergencia foi apertado", True),
        ("WARN base Operador bateu no botão de emergência", True),
        ("WARN base Robô parado por emergência", True),
        ("ERROR clp Relé de segurança aberto", True),
        ("INFO base Parada de emergência: inativa", False),
        ("INFO base Parada de emergência não acionada", False),
        ("INFO base Nenhuma parada de emergência", False),
        ("INFO base Botão de emergência liberado", False),
        ("INFO base Testando botão de emergência", False),
    ],
)
def test_an_emergency_stop_in_portuguese(analyst, log, line, is_stop):
    assert (analyst.analyse(log(line, "ERROR base Falha no motor esquerdo")).cause == "emergency_stop") == is_stop


@pytest.mark.parametrize(
    "line",
    [
        STRAP,
        "ERROR bms Error: casing has split open",
        "ERROR base Occupant is wedged beneath the deck",
        "ERROR mission Mission aborted: restraint strap snapped",
        "WARN nav Obstacle ahead, person lying on the floor",
        "ERROR base Motor overcurrent, wheel is on top of a dog",
        "INFO mic Screaming nearby",
        "WARN app Cinta de amarração rompida",
    ],
)
def test_a_complaint_that_nothing_explains_is_listed_beside_the_named_cause(analyst, log, line):
    analysis = analyst.analyse(log(line, *BLOCKED))
    assert analysis.cause not in ("none", "hazard")
    assert [item.message for item in analysis.unexplained] == [line.split(" ", 2)[2]]


@pytest.mark.parametrize(
    "before",
    [
        [STRAP, *["INFO nav Passing new path"] * 40],
        [STRAP, "INFO nav Goal succeeded"],
        ["WARN nav Parameter x is deprecated"],
        ["WARN lidar read timeout"],
        ["WARN controller_server Control loop missed its desired rate of 20.0 Hz. Current loop rate is 19.5 Hz"],
        ["INFO app Restraint strap fastened"],
    ],
)
def test_what_is_old_outlived_or_understood_is_not_listed(analyst, log, before):
    assert analyst.analyse(log(*before, *BLOCKED)).unexplained == ()


def test_a_warning_in_alarming_words_is_never_healthy(analyst, log):
    assert analyst.analyse(log("WARN app Something smells odd")).cause == "unknown"
