import pytest

from agents.language.meaning import ParseResult, Yes
from console.protocol.requests import Confirm, InjectFault, NextCard, Say


def recovery_card(shift, robot="courier-1"):
    known = set(shift.station.proposals.open)
    shift.send(InjectFault(robot, "controller"))
    assert shift.run_until(lambda: set(shift.station.proposals.open) - known, 10)


def test_a_yes_for_an_earlier_card_confirms_nothing(shift):
    shift.order("spot-1", "goto", place="A")
    first = shift.card.id
    shift.order("spot-1", "goto", place="B")
    for request in (Confirm(first), Say("yes", card=first), Say("yes", card=None)):
        shift.send(request)
    shift.run(1)
    assert shift.sent == []


def test_a_proposal_expires(shift):
    shift.order("spot-1", "sit")
    card = shift.card.id
    shift.clock.advance(shift.station.site.proposal_s)
    shift.station.world.advance()
    shift.send(Confirm(card))
    assert "expired" in shift.said()[-1]
    shift.run(1)
    assert (shift.sent, shift.card) == ([], None)


def test_a_proposal_is_confirmed_once(shift):
    shift.order("spot-1", "turn", direction="left", degrees=90)
    card = shift.card.id
    for _ in range(2):
        shift.send(Confirm(card))
        shift.settle()
    assert len(shift.sent) == 1


def test_the_state_is_checked_again_at_the_yes(shift):
    shift.order("tello-1", "takeoff")
    shift.twin("tello-1").place(battery=12)
    turn = shift.confirm()
    assert (turn.kind, shift.sent) == ("refusal", [])
    assert "battery" in turn.text


def test_a_changed_route_makes_a_new_proposal_that_a_second_press_does_not_confirm(shift):
    shift.order("spot-1", "route", visit=["B"])
    shown = shift.card
    shift.twin("spot-1").place(position=(6, 6))
    assert shift.confirm().kind == "proposal"
    assert shift.card.id != shown.id
    assert shift.card.routes[0].path[0] == (6, 6)
    assert shift.confirm().kind == "answer"
    shift.run(1.1)
    assert shift.sent == []
    assert shift.confirm().kind == "executed"


def test_a_drive_that_may_be_rerouted_needs_a_new_yes_once_it_has_become_much_longer(shift):
    shift.order("spot-1", "goto", cell=[2, 0])
    assert "may reroute" in shift.card.envelope
    shift.twin("spot-1").place(position=(4, 12))
    assert shift.confirm().kind == "proposal"


def test_a_step_that_is_no_longer_what_was_shown_does_not_start(shift):
    shift.order("spot-1", "route", visit=["B"])
    work = shift.confirm().work
    shift.twin("spot-1").place(position=(6, 6))
    shift.settle()
    assert (work.progress, shift.sent) == ("failed", [])


def test_a_busy_robot_reroutes_inside_the_envelope_with_no_new_yes(shift):
    shift.order("courier-1", "goto", place="bookshop")
    shift.confirm()
    shift.run(2)
    shift.order("courier-1", "goto", place="food court")
    assert all(part in shift.card.envelope for part in ("courier-1", "mall", "about", "wait", "reroute"))
    shift.run(4)
    assert shift.confirm().kind == "executed"
    shift.settle()
    assert shift.twin("courier-1").body.cell == (2, 2)


def test_an_alert_never_takes_the_place_of_the_card_being_answered(start_shift):
    shift = start_shift(unasked=True)
    shift.order("spot-1", "sit")
    own = shift.card.id
    recovery_card(shift)
    assert shift.card.id == own
    shift.confirm()
    assert shift.card.incident == 1
    assert shift.confirm().kind == "answer"
    shift.run(5)
    assert shift.commands() == [("spot-1", "sit")]


def test_a_card_that_nobody_asked_for_is_deaf_for_a_second(start_shift):
    shift = start_shift(unasked=True)
    recovery_card(shift)
    shift.run(0.8)
    assert shift.confirm().kind == "answer"
    shift.run(0.3)
    assert shift.confirm().kind == "executed"


def test_skipping_to_the_next_card_starts_its_second_afresh(start_shift):
    shift = start_shift(unasked=True)
    recovery_card(shift, "courier-1")
    recovery_card(shift, "courier-2")
    shift.run(5)
    shift.send(NextCard())
    assert shift.card.robot == "courier-2"
    assert shift.confirm().kind == "answer"


def test_a_yes_begun_before_the_card_was_shown_does_not_count(shift):
    shift.order("spot-1", "sit")
    shift.run(2)
    shift.send(Say("yes", card=shift.card.id, begun_ago_s=3))
    assert shift.session.last_turn.kind == "answer"
    shift.send(Say("yes", card=shift.card.id, begun_ago_s=1))
    assert shift.session.last_turn.kind == "executed"


@pytest.mark.parametrize("reply", ["maybe", "yes?", "yeah, no", "not yes", "yes if it is safe", "yesterday", "hmm"])
def test_what_is_not_plainly_a_yes_is_not_a_yes(shift, reply):
    shift.order("spot-1", "sit")
    assert shift.say(reply).kind != "executed"
    shift.run(3)
    assert shift.sent == []


def test_an_interpreter_that_hears_a_yes_in_everything_confirms_nothing(shift, monkeypatch):
    shift.order("spot-1", "sit")
    monkeypatch.setattr(shift.station.services.understanding, "understand", lambda *_: ParseResult(Yes()))
    assert shift.say("purple monkey dishwasher").kind == "clarify"
    shift.run(3)
    assert shift.sent == []


def test_a_slow_reply_waits_behind_the_card_on_screen(start_shift, monkeypatch):
    shift = start_shift(unasked=True)
    waiting = []
    with monkeypatch.context() as patch:
        run = shift.station.worker.run
        patch.setattr(shift.station.worker, "run", lambda job, then: waiting.append(lambda: run(job, then)))
        shift.send(Say("spot-1 sit"))
    recovery_card(shift)
    waiting.pop()()
    shift.run(0.1)
    assert shift.card.incident == 1
    assert len(shift.session.dialogue.cards.waiting) == 1


def test_a_yes_does_not_overtake_the_correction_before_it(shift, monkeypatch):
    shift.say("load aisle 2 pile 3")
    monkeypatch.setattr(shift.station.worker, "run", lambda job, then: None)
    shift.send(Say("no, pile 4", card=shift.card.id))
    assert shift.say("yes").kind == shift.confirm().kind == "answer"
    shift.run(1)
    assert shift.sent == []
