from dataclasses import replace

import pytest

from agents.incidents.phrases import load_phrases
from agents.incidents.supervisor import Supervisor
from backends.errors import InputError
from memory.store import Store
from robots.core.clock import SimulatedClock
from tests.support.incident_cases import attempt, brief_of, skills
from tests.support.incident_talk import talk_of

FOR_THE_DIALOGUE = """
yes|no|ok|okay|sure|sim|não|no thanks|yes please|not now|that is fine|it's ok|do it|go ahead|cancel|wait|done|failed
stop|stop all|STOP!|halt|pare|emergency stop|don't move|no, stop|why? stop|why is it moving, stop it|stop announcements
relocalize|reset the controllers|try relocalize instead|retry the mission|dock|announce hello|say no announcements
no, reset the sensors|no reset the sensors|no, dock at the charger|não, reinicie os sensores|no dock at the charger
go to the pharmacy without a reset|it's low on battery, dock it|that is actually wrong, reset the sensors
don't reset courier-2|don't take off|never flip|don't go to the pharmacy|visit all checkpoints without revisiting
why is courier-3 slow|show the errors from courier-2|what is the battery|where is spot|show the map|help
are announcements allowed in the pharmacy?|it was the lidar?|the fix was to relocalize, stop all robots|
"""


class Talk:
    def __init__(self, site, supervisor, fault, **state):
        self.site, self.supervisor, self.fault, self.state = site, supervisor, fault, state
        self.brief = brief_of(site, fault, incident=1, **state)
        self.diagnosis = supervisor.diagnose(self.brief)

    def say(self, text):
        reply = self.supervisor.follow_up(talk_of(text), self.brief, self.diagnosis, "ana")
        self.brief, self.diagnosis = reply.brief or self.brief, reply.diagnosis or self.diagnosis
        return "\n".join(map(str, reply.lines))

    def end(self, *attempts):
        return self.supervisor.remember(self.brief, self.diagnosis, attempts, "recovered", "ana")

    def next_time(self, **changes):
        return self.supervisor.diagnose(brief_of(self.site, self.fault, incident=2, **self.state | changes))


@pytest.fixture
def supervisor(site):
    yield Supervisor(site, store := Store(), SimulatedClock(), lambda message: None)
    store.close()


@pytest.fixture
def talk(site, supervisor):
    return Talk(site, supervisor, "controller")


def test_questions_are_answered_from_the_incident_and_change_nothing(talk):
    answers = {
        "why?": "no reply",
        "Why did it stop?": "Drive fault",
        "por quê?": "Drive fault",
        "show the reasoning": "Verification: ",
        "how sure are you": "%",
        "show me the evidence": "base_driver",
        "What happened before that?": "Begin navigating",
        "and what happened after that": "Failed to make progress",
        "what happened?": "no reply",
        "can you show the errors from controller_manager, please": "Deactivating",
        "show the logs about heartbeat": "No line matches",
        "has this happened before?": "No past case",
        "what's the plan": "1. reset the controllers; retry the mission",
        "rate of /scan": "no such topics",
    }
    before = talk.diagnosis
    assert {text: said for text, said in answers.items() if said not in talk.say(text)} == {}
    assert "base_driver" not in talk.say("show the errors from controller_manager")
    assert talk.diagnosis is before and talk.supervisor.memory_call("list", {})["total"] == 0


def test_orders_answers_and_stops_are_left_to_the_dialogue(talk):
    def taken(text):
        return talk.supervisor.follow_up(talk_of(text), talk.brief, talk.diagnosis, "ana") or talk.supervisor.prefer(
            text, "ana"
        )

    assert [text for text in FOR_THE_DIALOGUE.replace("\n", "|").split("|") if taken(text)] == []


@pytest.mark.parametrize(
    "text",
    ["without a reset", "yes, but without resetting", "don't reset the controllers", "no resets", "sem reiniciar"],
)
def test_a_constraint_replans_this_incident_only(talk, text):
    assert "New plan: inspect" in talk.say(text)
    assert "reset" not in str(skills(talk.diagnosis.plan))
    assert skills(talk.next_time().plan)[0][0] == "reset_controllers"


@pytest.mark.parametrize(
    "text",
    [
        "it was actually the lidar",
        "No, it's a dead laser, not the motors",
        "it's not the motor, it's the camera",
        "na verdade foi o lidar",
    ],
)
def test_a_corrected_cause_changes_this_answer_and_the_next(talk, text):
    talk.say(text)
    for diagnosis in (talk.diagnosis, talk.next_time()):
        assert (diagnosis.analysis.cause, diagnosis.diagnosed) == ("sensor_fault", "drive_fault")
        assert skills(diagnosis.plan)[0][0] == "reset_sensors"
    assert talk.next_time().analysis.confidence < 0.8


def test_an_earlier_false_alarm_does_not_clear_a_robot_that_calls_for_help(talk):
    talk.say("it was a false alarm")
    assert talk.diagnosis.plan.attempts == talk.next_time().plan.attempts == ()
    assert talk.next_time(trouble="needs help").analysis.cause == "drive_fault"


def test_a_cause_that_is_not_known_is_asked_about(talk):
    assert "Which cause" in talk.say("the real cause was gremlins")


def test_a_word_before_the_end_and_the_outcome_make_one_case(talk):
    talk.say("it was the lidar, and the fix was to relocalize")
    assert (talk.diagnosis.analysis.cause, skills(talk.diagnosis.plan)[0][0]) == ("sensor_fault", "relocalize")
    assert talk.diagnosis.recall.precedents == ()
    talk.end(attempt("relocalize", recovered=True))
    talk.say("rate it 4/5: Quick enough")
    (case,) = talk.supervisor.memory_call("list", {})["cases"]
    assert (case["outcome"], case["cause"], case["diagnosed"]) == ("recovered", "sensor_fault", "drive_fault")
    assert (case["rating"], case["remark"], len(case["attempts"])) == (4, "Quick enough", 1)


def test_a_fix_named_after_the_recovery_is_for_next_time(talk):
    talk.end(attempt("reset_controllers", recovered=True))
    before = talk.diagnosis
    talk.say("The fix was to replace the Blue fuse")
    assert talk.diagnosis is before
    assert talk.next_time().plan.attempts[0][0].args == {"note": "replace the Blue fuse"}


def test_a_remark_is_cited_and_a_wrong_rating_or_fix_refused(site, supervisor, talk):
    talk.say("note: had to stop it by hand")
    assert "had to stop it by hand" in talk.next_time().recall.account
    assert talk.say("rate it 9") == "A rating runs from 1 to 5."
    assert "cannot relocalize" in Talk(site, supervisor, "controller", robot="spot-1").say("the fix was to relocalize")


def test_a_standing_preference_is_obeyed_where_it_holds_until_it_is_lifted(site, supervisor):
    talk = Talk(site, supervisor, "people", position=site.zones["mall"].places["pharmacy"].cell)
    assert "New plan" in talk.say("no announcements in the pharmacy")
    assert "play_audio" not in str(skills(talk.diagnosis.plan) + skills(talk.next_time().plan))
    assert "ana said “no announcements in the pharmacy”" in talk.next_time().plan.justification
    assert skills(talk.next_time(position=(8, 6)).plan)[0][0] == "play_audio"
    assert "play_audio" not in str(skills(supervisor.diagnose(replace(brief_of(site, "people"), live=False)).plan))
    assert supervisor.prefer("announcements are allowed in the pharmacy again", "ana").startswith("Lifted")
    assert skills(talk.next_time().plan)[0][0] == "play_audio"


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("No announcements.", "never propose play audio."),
        ("in the drugstore, don't play audio", "never propose play audio near pharmacy."),
        ("announcements are not allowed in the mall", "never propose play audio in mall."),
        ("sem anúncios na farmácia", "never propose play audio near pharmacy."),
        ("never reset the controllers on courier 2", "never propose reset controllers for courier-2."),
        ("no resets for couriers", "never propose reset controllers or reset sensors for delivery robots."),
        ("prefer teleoperation in the food court", "try teleoperate first near food court."),
        (
            "no audio in the bookshop or the pharmacy",
            "near bookshop; recovery plans never propose play audio near pharmacy.",
        ),
    ],
)
def test_a_preference_is_read_back_as_it_will_be_obeyed(supervisor, text, meaning):
    reply = supervisor.prefer(text, "ana")
    assert reply.startswith("Kept: ") and reply.endswith(meaning)
    supervisor.prefer(text, "ana")
    assert len(supervisor.memory_call("preferences", {})["preferences"]) == reply.count("recovery plans")


def test_a_site_adds_its_own_words(tmp_path):
    (tmp_path / "incident-phrases.toml").write_text("[intents]\nwhy = ['warum']\n[causes]\npower = ['akku']\n")
    phrases = load_phrases(tmp_path)
    assert (
        phrases.hear(talk_of("Warum?"))[0].intent,
        phrases.cause_in("the Akku"),
        phrases.hear(talk_of("why"))[0].intent,
    ) == (
        "why",
        "power",
        "why",
    )
    (wrong := tmp_path / "wrong").mkdir()
    (wrong / "incident-phrases.toml").write_text("[intents]\nwhyy = ['x']\n")
    with pytest.raises(InputError, match="Did you mean `why`"):
        load_phrases(wrong)


def test_a_named_fix_is_not_counted_as_tried_until_it_is(talk):
    talk.end(attempt("reset_controllers", recovered=False))
    talk.say("the fix was to relocalize")
    diagnosis = talk.next_time()
    told = " ".join((diagnosis.recall.account, diagnosis.plan.justification, *diagnosis.plan.reasoning))
    assert skills(diagnosis.plan)[0][0] == "relocalize"
    assert "ana said that the fix was: relocalize" in told and "worked 1" not in told and " of 0" not in told
    brief = brief_of(talk.site, "controller", incident=2)
    talk.supervisor.remember(brief, diagnosis, [attempt("relocalize", recovered=True)], "recovered", "ana")
    later = talk.supervisor.diagnose(brief_of(talk.site, "controller", incident=3))
    assert "It worked 1 of 1 time." in later.plan.justification


def test_a_fix_that_is_named_after_it_failed_gets_one_more_try(talk):
    failure = attempt("relocalize", recovered=False).actions
    talk.brief = replace(talk.brief, failed=(failure,))
    talk.say("the fix is to relocalize")
    assert skills(talk.diagnosis.plan)[0][0] == "relocalize"
    again = talk.supervisor.diagnose(replace(talk.brief, failed=(failure, failure)))
    assert "relocalize" not in str(skills(again.plan))


@pytest.mark.parametrize(("ban", "lasts"), [("without a reset", False), ("never reset the controllers", True)])
def test_of_a_ban_and_a_named_fix_the_later_word_holds_in_this_incident(talk, ban, lasts):
    talk.say(ban)
    assert ("still holds for other incidents" in talk.say("the fix is to reset the controllers")) == lasts
    assert skills(talk.diagnosis.plan)[0][0] == "reset_controllers"
    assert ("reset_controllers" not in str(skills(talk.next_time().plan))) == lasts
    talk.say(ban)
    assert "reset_controllers" not in str(skills(talk.diagnosis.plan))


def test_a_constraint_can_be_taken_back(talk):
    talk.say("without a reset")
    assert "Nothing was lifted" not in talk.say("resets are allowed")
    assert skills(talk.diagnosis.plan)[0][0] == "reset_controllers"
