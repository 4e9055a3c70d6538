import pytest

from agents.dispatch.commands import COMMANDS, JobCommand
from agents.dispatch.requests import JobRequest
from agents.safety.envelope import JobTerms


@pytest.fixture
def mall(start_shift):
    shift = start_shift()
    trips = [("pharmacy", "bookshop"), ("food court", "north stand"), ("bookshop", "north stand")]
    requests = [JobRequest("deliver", {"pickup": a, "dropoff": b}, in_s=3600) for a, b in trips]
    shift.station.dispatcher.submit(requests, "script", "a script")
    return shift


@pytest.mark.parametrize("name", COMMANDS)
def test_the_sentence_that_the_help_shows_is_understood(mall, name):
    values = {"job": 2, "priority": "low", "robot": "courier-3"}
    command = JobCommand(name, **{argument: values[argument] for argument in COMMANDS[name].arguments})
    assert mall.say(COMMANDS[name].sentence(command)).understood.meaning == command


@pytest.mark.parametrize(
    ("text", "language", "command"),
    [
        ("Please abort job #2.", "en", JobCommand("cancel_job", 2)),
        ("cancel the Pharmacy job", "en", JobCommand("cancel_job", 1)),
        ("drop the delivery to bookshop", "en", JobCommand("cancel_job", 1)),
        ("job three is not urgent", "en", JobCommand("set_priority", 3, "low")),
        ("bump #3", "en", JobCommand("set_priority", 3, "high")),
        ("assign job 1 to courier two please", "en", JobCommand("reassign", 1, robot="courier-2")),
        ("why job 1", "en", JobCommand("why", 1)),
        ("serviços", "pt", JobCommand("jobs")),
        ("cancele o serviço 2", "pt", JobCommand("cancel_job", 2)),
        ("torne o serviço 3 urgente", "pt", JobCommand("set_priority", 3, "high")),
        ("mude a prioridade do serviço 3 para baixa", "pt", JobCommand("set_priority", 3, "low")),
        ("passe o serviço 1 para o courier-2", "pt", JobCommand("reassign", 1, robot="courier-2")),
        ("por que o serviço 1 espera?", "pt", JobCommand("why", 1)),
        ("quando o serviço 1 termina?", "pt", JobCommand("eta", 1)),
    ],
)
def test_a_command_is_read_and_stops_nothing(mall, text, language, command):
    understood = mall.say(text).understood
    assert (understood.meaning, understood.language, mall.halts) == (command, language, [])


@pytest.mark.parametrize(
    "text",
    [
        *("don't cancel job 1", "cancel job 1 and 2", "cancel job 1.5", "should I cancel job 1?"),
        *("cancel the north stand job", "cancel job 1 at 14:00", "give job 1 to courier-1 or courier-2"),
    ],
)
def test_what_is_not_plainly_a_command_changes_no_job(mall, text):
    before = dict(mall.station.fleet.board.open)
    assert mall.say(text).kind != "proposal"
    assert mall.station.fleet.board.open == before


def test_a_stop_that_names_a_job_is_still_a_stop(mall):
    assert mall.say("stop job 1").kind == "stopped"


def test_beside_its_card_a_described_order_is_declined_and_no_job_is_cancelled(mall):
    mall.say("courier-1 deliver from the food court to the bookshop")
    mall.say("cancel the delivery to bookshop")
    assert (len(mall.station.fleet.board.open), mall.card) == (3, None)


@pytest.mark.parametrize(
    ("said", "terms"),
    [
        (["at 14:00 send courier-1 to the pharmacy"], JobTerms(at="14:00")),
        (["courier-1, at 3:05 pm go to the pharmacy"], JobTerms(at="15:05")),
        (["courier-1 go to the pharmacy at 12 am every day"], JobTerms(at="00:00", every_s=86_400)),
        (["in half an hour courier-1 go to the pharmacy, high priority"], JobTerms("high", in_s=1800)),
        (["no rush, send courier-1 to the pharmacy"], JobTerms("low")),
        (["urgent: courier-1 go to the pharmacy every 30 minutes"], JobTerms("high", every_s=1800)),
        (["às 14h30 mande o courier-1 para a pharmacy"], JobTerms(at="14:30")),
        (["courier-1 vá para a pharmacy daqui a 10 minutos, sem pressa"], JobTerms("low", in_s=600)),
        (["courier-1 go to the pharmacy", "yes, but in 2 hours"], JobTerms(in_s=7200)),
        (["courier-1 go to the pharmacy", "yes, urgent"], JobTerms("high")),
        (["courier-1 go to the bookshop at 14:00", "no, the pharmacy"], JobTerms(at="14:00")),
        (["in 5 minutes courier-1 go to", "the pharmacy"], JobTerms(in_s=300)),
        (["courier-1 go to the pharmacy at 14:00", "do it now"], JobTerms()),
        (["courier-2 go to the bookshop at 14:00", "courier-1 go to the pharmacy"], JobTerms()),
    ],
)
def test_an_order_keeps_the_terms_that_were_said_for_it(start_shift, said, terms):
    shift = start_shift()
    turn = [shift.say(text) for text in said][-1]
    assert (turn.kind, turn.understood.terms, shift.sent) == ("proposal", terms, [])
    assert [(action.robot, action.args["place"]) for action in turn.actions] == [("courier-1", "pharmacy")]


@pytest.mark.parametrize(
    ("said", "robots"),
    [
        (["deliver from the pharmacy to the bookshop"], 4),
        (["deliver from the pharmacy to the food court", "no, to the bookshop"], 4),
        (["courier-2 go to the north stand", "yes", "deliver from the pharmacy to the bookshop"], 4),
        (["deliver from the pharmacy to the bookshop", "no, courier-3"], 1),
        (["courier-2 go to the north stand", "yes", "then have it deliver from the pharmacy to the bookshop"], 1),
    ],
)
def test_a_delivery_that_points_to_no_robot_is_a_job_for_any(start_shift, said, robots):
    shift = start_shift()
    for text in said:
        shift.say(text)
    (job,) = shift.say("yes").work.jobs.values()
    assert (len(job.robots), job.steps[0].args) == (robots, {"pickup": "pharmacy", "dropoff": "bookshop"})


def test_what_a_robot_is_to_say_has_no_terms(start_shift):
    turn = start_shift().say('courier-1 say "urgent: we close in 10 minutes"')
    assert (turn.actions[0].args["text"], turn.understood.terms) == ("urgent: we close in 10 minutes", JobTerms())


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("courier-1 go to the pharmacy at 25:00", "a time such as 14:00"),
        ("courier-1 go to the pharmacy every 2 seconds", "10 s"),
        ("at 14:00 courier-1 go to the pharmacy in 10 minutes", "one start"),
        ("courier-1 go to the pharmacy, then at 14:00 to the bookshop", "the whole order"),
        ("in 10 minutes courier-1 move forward 2 m", "only for now"),
        ("at 14:00 resume", "cannot be set for later"),
    ],
)
def test_terms_that_cannot_be_kept_are_never_dropped(start_shift, text, reply):
    turn = start_shift().say(text)
    assert turn.kind in ("clarify", "refusal")
    assert reply in turn.text


def test_after_that_waits_for_the_present_work(start_shift):
    shift = start_shift()
    shift.say("courier-1 go to the bookshop")
    shift.say("yes")
    assert "It waits until courier-1 has finished" in shift.say("courier-1 go to the pharmacy after that").text
