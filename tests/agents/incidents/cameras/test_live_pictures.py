"""A station's own robots: the cameras in an incident, and "what does it see?"."""

import json
from dataclasses import replace

import pytest

from console.protocol.codec import EVENTS, decode, encode
from console.protocol.events import CamerasRead, Pictured
from console.protocol.requests import InjectFault
from robots.core.recording import Level
from robots.loader.site import load_site
from robots.sim.people import Sprite
from tests.support import camera_data
from tests.support.camera_data import RedIsAPerson, packed, view, write_bag
from tests.support.scripted_chat import ScriptedModel, ScriptedModels, ScriptedServer, ServerReply

ROBOT = "courier-2"


def of_kind(shift, kind):
    return [event for event in shift.events if isinstance(event, kind)]


def with_camera(site, **settings):
    robot = site.robots[ROBOT]
    return replace(site, robots={**site.robots, ROBOT: replace(robot, camera=robot.camera.model_copy(update=settings))})


def ailing(shift, fault):
    shift.send(InjectFault(ROBOT, fault))
    assert shift.run_until(shift.diagnoses, 30)
    return shift


def read(shift):
    assert shift.run_until(lambda: of_kind(shift, CamerasRead), 15)
    return of_kind(shift, CamerasRead)[-1]


def stand_before(shift, looks, cells):
    twin = shift.twin(ROBOT)
    twin.place(heading_deg=180)
    row, col = twin.robot.start
    return shift.station.world.people.add(twin.robot.zone, (row, col - cells), None, looks)


@pytest.mark.parametrize(("fault", "words"), [("covered", "on the lens"), ("dark", "is dark"), ("frozen", "is frozen")])
@pytest.mark.full
def test_a_lens_fault_that_the_logs_miss_is_told_after_a_diagnosis_that_does_not_wait(start_shift, fault, words):
    shift = ailing(start_shift(unasked=True), fault)
    assert shift.card and not of_kind(shift, CamerasRead)
    card, (news,) = shift.card, read(shift).news
    assert news.startswith("Disagrees with the logs") and words in news and shift.card == card
    assert any(words in entry.text for entry in shift.journal("note"))
    assert news in shift.say("what did the camera see?").text and news in shift.say("show the evidence").text


@pytest.mark.full
def test_someone_who_has_left_by_the_alert_is_still_seen_at_the_first_error(start_shift, monkeypatch):
    camera_data.use_detector(monkeypatch, RedIsAPerson())
    shift = start_shift(unasked=True)
    stand_before(shift, Sprite(view(person=True).crop((10, 10, 40, 105))), 2)
    shift.twin(ROBOT).log(Level.ERROR, "controller_server", "RegulatedPurePursuitController detected collision ahead!")
    shift.run(2)
    shift.station.world.people.clear("mall")
    shift.run(3)
    (news,) = read(ailing(shift, "people")).news
    assert news.startswith("Agrees with the logs") and "s before the alert: one person about" in news


@pytest.mark.full
def test_a_corrected_cause_is_set_against_the_same_pictures(start_shift):
    shift = ailing(start_shift(unasked=True), "covered")
    assert "The obstacle in the logs" in read(shift).lines[0]
    shift.say("actually it was a drive fault")
    assert "no camera fault" in read(shift).lines[0]


@pytest.mark.full
def test_a_later_incident_is_not_judged_by_the_pictures_of_an_earlier_one(start_shift):
    shift = ailing(start_shift(unasked=True), "frozen")
    assert "frozen" in read(shift).lines[0]
    shift.twin(ROBOT).active_faults.treat("reset_sensors")
    shift.run(8)
    shift.events.clear()
    later = read(ailing(shift, "controller"))
    assert later.incident == 2 and "neither dark nor covered" in later.lines[0]


def test_a_sound_picture_is_no_news_and_says_what_was_not_looked_for(start_shift):
    found = read(ailing(start_shift(unasked=True), "controller"))
    assert not found.news and "People were not looked for" in found.lines[-1]


@pytest.mark.full
def test_a_site_can_keep_a_robot_s_cameras_out_of_incidents(start_shift, site):
    shift = ailing(start_shift(with_camera(site, evidence="never"), unasked=True), "covered")
    shift.run(10)
    assert not of_kind(shift, CamerasRead) and not shift.station.frame_buffer.kept(ROBOT).stills


def test_a_question_gets_a_picture_that_fits_the_socket_and_a_description(shift, monkeypatch):
    camera_data.use_detector(monkeypatch, RedIsAPerson())
    stand_before(shift, Sprite(view(person=True).crop((10, 10, 40, 105))), 2)
    turn = shift.say("What does courier-2 see?")
    assert turn.kind == "answer" and "courier-2, camera front: one person about" in turn.text and not shift.sent
    (shown,) = of_kind(shift, Pictured)
    assert decode(encode(shown), EVENTS) == shown and shown.simulated and len(encode(shown)) < 20_000
    assert "uma pessoa a cerca de" in shift.say("o que o courier-2 está vendo?").text


@pytest.mark.full
def test_a_wall_is_not_taken_for_a_covered_lens(shift):
    zone = shift.twin(ROBOT).robot.zone
    col = next(col for col in range(zone.grid.cols) if zone.grid.is_free((5, col)))
    shift.twin(ROBOT).place(position=(5, col), heading_deg=180)
    assert "the map has a wall just ahead" in shift.say("what does courier-2 see?").text


@pytest.mark.full
def test_a_frozen_picture_is_owned_up_to_after_the_answer(shift):
    shift.say("what does courier-2 see?")
    shift.run(5)
    assert not shift.said("failure")
    shift.send(InjectFault(ROBOT, "frozen"))
    shift.say("what does courier-2 see?")
    shift.run(5)
    assert "frozen" in shift.said("failure")[-1]


def test_a_robot_that_is_not_heard_gives_no_picture(shift):
    shift.twin(ROBOT).place(connected=False)
    assert "not connected" in shift.say("what does courier-2 see?").text and not of_kind(shift, Pictured)


@pytest.mark.full
def test_a_twin_shows_every_camera_of_the_bag_that_it_plays(start_shift, site, tmp_path):
    messages = [(0, "/front/image", packed(view())), (0, "/rear/image", packed(view(gain=0.03)))]
    shift = start_shift(with_camera(site, source=str(write_bag(tmp_path / "a.bag", messages))))
    assert "camera /rear/image: the picture is dark" in shift.say("what does courier-2 see?").text
    assert [each.camera for each in of_kind(shift, Pictured)[0].thumbnails] == ["/rear/image", "front"]


@pytest.mark.full
def test_the_question_is_not_put_to_a_model_even_amid_an_incident(start_shift, site):
    model = ScriptedModel("It sees a unicorn.")
    shift = ailing(start_shift(unasked=True, models=ScriptedModels(site, supervisor=model, dialogue=model)), "covered")
    assert "the lens is covered" in shift.say("what does courier-2 see?").text and not model.requests and shift.card


@pytest.mark.full
@pytest.mark.parametrize("backend", ["openai", "anthropic"])
@pytest.mark.parametrize("allowed", [True, False])
def test_frames_reach_a_model_only_if_the_site_allows_it(start_shift, site, backend, allowed):
    def reply(heard):
        if "/9j/" not in str(heard.body):
            return ServerReply("not now", status=400)
        return json.dumps({"seen": "Brown tape.", "logs": "disagrees"}) if "logs_say" in str(heard.body) else "A hall."

    site = replace(site, vision=site.vision.model_copy(update={"frames_to_model": True})) if allowed else site
    with ScriptedServer(reply) as server:
        shift = ailing(start_shift(server.site(site, backend), unasked=True), "covered")
        lines = read(shift).lines
        shift.say("what does courier-1 see?")
    assert server.requests and sum("/9j/" in str(heard.body) for heard in server.requests) == 2 * allowed
    assert any("Brown tape." in line for line in lines) == allowed
    assert ("The model says: A hall." in shift.said()) == allowed


def test_no_model_is_shown_a_picture_unless_the_site_says_so(start_shift, site):
    model = ScriptedModel("no")
    shift = ailing(start_shift(unasked=True, models=ScriptedModels(site, model)), "covered")
    read(shift), shift.say("what does courier-1 see?")
    assert model.requests and not any(message.images for request in model.requests for message in request.messages)


@pytest.mark.full
def test_a_model_that_takes_no_pictures_leaves_the_built_in_reading(start_shift, site):
    site = replace(site, vision=site.vision.model_copy(update={"frames_to_model": True}))
    with ScriptedServer(ServerReply("image input is not supported", status=400)) as server:
        shift = start_shift(server.site(site))
        assert "neither dark nor covered" in shift.say("what does courier-2 see?").text
    assert "image input is not supported" in shift.said("notice")[-1]


@pytest.mark.full
def test_the_real_detector_finds_a_photograph_in_a_twin_s_incident(start_shift, site_file, detr, photos):
    from tests.support.hall import photographer

    shift = start_shift(load_site(site_file(append=f'\n[vision]\ndetector = "{detr}"\n')), unasked=True)
    shift.twin(ROBOT).place(heading_deg=180)
    assert "nobody in view" in shift.say("what does courier-2 see?").text
    stand_before(shift, photographer(photos), 2)
    (news,) = read(ailing(shift, "people")).news
    assert news.startswith("Agrees with the logs") and "one person about" in news
