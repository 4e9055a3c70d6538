import copy
import json
from dataclasses import replace
from typing import get_args

import pytest

from agents.incidents.analysis import CAUSES
from agents.incidents.analyst.knowledge import load_knowledge
from agents.incidents.answers import ANSWERS, IncidentQuestion, plan_lines
from agents.incidents.cameras.comparison import CameraNote
from agents.incidents.findings import Outcome
from agents.incidents.focus import IncidentFocus
from agents.incidents.incident import Incident
from agents.incidents.solver.playbooks import load_playbooks
from agents.incidents.solver.solver import modules
from agents.incidents.supervisor import Supervisor
from agents.incidents.translatable import english, message_of
from agents.incidents.wording import MOST_NOTE_CHARACTERS, as_note, spoken
from agents.language.parser.language import load_languages
from memory.store import Store
from robots.core.action import Action
from robots.core.clock import SimulatedClock
from robots.core.message import Message, msg
from robots.core.recording import Level, LogRecord
from robots.loader.plugins import installed_kinds
from robots.sim.faults import known_faults
from tests.agents.language.parser.test_catalogue import has_words
from tests.support.incident_cases import NOW_S, attempt, brief_of, scene_of
from tests.support.incident_talk import talk_of

PORTUGUESE = load_languages(None, installed_kinds())["pt"].replies


def untranslated(value):
    """Yield the templates, at any depth, that have words and no Portuguese."""
    if isinstance(value, Message):
        if has_words(value.template) and value.template not in PORTUGUESE:
            yield value.template
        value = list(value.values.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from untranslated(item)


def in_portuguese(lines):
    assert lines and all(isinstance(line, Message) for line in lines)
    assert list(untranslated(lines)) == []
    return "\n".join(line.render(PORTUGUESE) for line in lines)


def with_line(brief, text):
    records = [*brief.recording.records, LogRecord(NOW_S + 5, Level.ERROR, "tray_lift", text)]
    return replace(brief, recording=replace(brief.recording, records=records))


@pytest.fixture
def supervisor(site):
    yield Supervisor(site, store := Store(), SimulatedClock(), lambda message: None)
    store.close()


@pytest.fixture
def say(supervisor):
    def say(text, brief):
        return supervisor.follow_up(talk_of(text), brief, supervisor.diagnose(brief), "ana").lines

    return say


def test_every_shipped_text_that_a_follow_up_can_show_has_portuguese():
    books = load_playbooks().causes.values()
    remedies = [remedy for book in books for remedy in book.remedies]
    texts = {
        *(text for book in books for text in (book.recovered, book.escalate)),
        *(remedy.why for remedy in remedies),
        *(step.get("note", "") for remedy in remedies for step in remedy.steps),
        *(spoken(step["skill"]) for remedy in remedies for step in remedy.steps),
        *load_knowledge().look_at.values(),
        *(module.title for module in modules().values()),
        *map(spoken, CAUSES),
        *get_args(Outcome),
        "corrected",
    }
    assert len(texts) > 100
    assert sorted(texts - {""} - PORTUGUESE.keys()) == []


@pytest.mark.parametrize("fault", sorted(known_faults()))
def test_every_answer_on_every_fault_has_portuguese(site, supervisor, fault):
    brief = brief_of(site, fault)
    variants = (
        brief,
        brief_of(site, fault, connected=False, battery=5),
        replace(brief, live=False),
        replace(brief, failed=supervisor.diagnose(brief).plan.attempts[:2]),
        with_line(brief, "Strap snapped beside the left hinge"),
    )
    for variant in variants:
        question = IncidentQuestion({}, variant, supervisor.diagnose(variant), NOW_S)
        for answer in ANSWERS.values():
            in_portuguese(answer(question).lines)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("why?", "Reiniciar controladores primeiro: reiniciar costuma reconectar"),
        ("show the reasoning", "Sucesso: O plano termina assim que a tração não relatar falha"),
        ("how sure are you", "Falha de tração: "),
        ("what happened before that?", "Até o primeiro sinal do problema:"),
        ("has this happened before?", "Nenhum caso anterior"),
        ("what's the plan", "Se isso falhar: inspecionar: confira a alimentação"),
        ("without a reset", "Novo plano: inspecionar, repetir missão; se isso falhar, encaminhar."),
        ("it was actually the lidar", "A causa agora é falha de sensor. Guardado no caso"),
        ("the real cause was gremlins", "localização, obstrução"),
        ("the fix was to relocalize", "A solução: relocalizar."),
        ("note: the {plug} was loose", "Anotado."),
        ("rate it 4", "Nota 4 de 5."),
        ("rate it 9", "A nota vai de 1 a 5."),
        ("no announcements in the pharmacy", "nunca propõem tocar áudio perto de pharmacy."),
        ("no announcements in the farmacy", "Você quis dizer `pharmacy`?"),
        ("resets are allowed", "Nada foi revogado."),
    ],
)
def test_each_kind_of_follow_up_is_answered_in_portuguese(site, say, text, said):
    assert said in in_portuguese(say(text, brief_of(site, "controller", incident=1)))


def test_what_memory_holds_is_told_in_portuguese(site, supervisor, say):
    past, brief = (brief_of(site, "controller", incident=number) for number in (1, 2))
    tried = [attempt("reset_controllers", recovered=False), attempt("relocalize", recovered=True)]
    supervisor.remember(past, supervisor.diagnose(past), tried, "recovered", "ana")
    for text in ("rate it 1: too slow", "the fix was to relocalize", "never reset the controllers"):
        say(text, past)
    history = in_portuguese(say("has this happened before?", brief))
    assert "1 caso parecido (falha de tração)" in history and "Reiniciar controladores falhou 1 de 1 vez." in history
    assert "Sem reiniciar controladores: ana disse “never reset the controllers”." in in_portuguese(say("why?", brief))
    assert "ana indicou relocalizar como a solução" in in_portuguese(say("show the reasoning", brief))


def test_a_hazard_and_an_unknown_cause_are_told_in_portuguese(site, say):
    burning = with_line(brief_of(site), "Smoke detected in the battery bay")
    assert "acione o alarme de incêndio" in in_portuguese(say("what's the plan", burning))
    assert "O perigo permanece" in in_portuguese(say("it was a false alarm", burning))
    puzzling = with_line(brief_of(site, trouble="help"), "Flux limit wobbled")
    assert "verifique o log completo de tray_lift" in in_portuguese(say("how sure are you", puzzling))
    assert "verifique o log completo de tray_lift" in in_portuguese(say("what's the plan", puzzling))


def test_the_heading_a_camera_and_a_preference_without_an_incident_are_in_portuguese(site, supervisor):
    def reply(text, live):
        read = IncidentFocus(supervisor, live, SimulatedClock()).reader(1, None, 0.0, "ana", print, print)
        return in_portuguese(read(talk_of(text), lambda: False).lines)

    brief, note = brief_of(site, "controller"), CameraNote("front", None, "agrees", english(msg("nobody in view")))
    incident = Incident(1, "courier-1", brief, 0.0, diagnosis=supervisor.diagnose(brief), cameras=(english(note.line),))
    said = reply("show the evidence", {"courier-1": incident})
    assert said.startswith("Sobre o incidente 1, courier-1:") and "no reply" in said
    assert said.endswith("Confirma os logs. front: ninguém à vista")
    assert reply("no announcements", {}) == "Guardado: os planos de recuperação nunca propõem tocar áudio."


def test_the_texts_of_a_sites_playbook_stand_as_they_are(site, tmp_path):
    remedy = '[[causes.drive_fault.remedies]]\nsteps = [{ skill = "inspect", note = "see {hub}" }]\nwhy = "our {hub}"'
    (tmp_path / "playbooks.toml").write_text(f"[causes.drive_fault]\nreplace = true\n{remedy}")
    supervisor = Supervisor(replace(site, knowledge=tmp_path), None, SimulatedClock(), lambda message: None)
    brief = brief_of(site, "controller")
    lines = supervisor.follow_up(talk_of("what's the plan"), brief, supervisor.diagnose(brief), "ana").lines
    assert lines[0].render(PORTUGUESE).startswith("1. inspecionar: see {hub}")
    assert lines[-1].render(PORTUGUESE) == "Inspecionar primeiro: our {hub}."


def test_a_note_is_cut_to_fit_its_step_but_not_in_translation(site):
    note = as_note(["x" * 190, "someone may be hurt"])
    (line,) = plan_lines([[Action("courier-1", "inspect", {"note": note})]], scene_of(site))
    assert len(note) == MOST_NOTE_CHARACTERS and str(line).endswith(note)
    assert line.render(PORTUGUESE).endswith("; alguém pode estar ferido")


def test_a_diagnosis_goes_on_record_as_plain_english(site, supervisor):
    text = supervisor.diagnose(brief_of(site, "controller")).plan.justification
    assert json.dumps(text).startswith('"Reset controllers first: a restart')
    assert message_of(copy.deepcopy(text)).render(PORTUGUESE).startswith("Reiniciar controladores primeiro")
