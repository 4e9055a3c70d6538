"""`watchfloor diagnose` on bags and videos with pictures."""

import json
import os

import numpy as np
import pytest
from PIL import Image

from console.protocol.events import CamerasRead
from console.protocol.requests import OpenRecording
from tests.support import camera_data
from tests.support.camera_data import (
    START_S,
    RedIsAPerson,
    covered_lens,
    logged,
    packed,
    raw,
    view,
    write_bag,
    write_video,
)
from tests.support.scripted_chat import ScriptedServer, ServerReply

BLOCKED = "controller_server", "RegulatedPurePursuitController detected collision ahead!"
CROWD = "controller_server", "Path blocked by people, collision ahead"
CAMERA_DOWN = "realsense2_camera", "No frames received from the camera, device disconnected"
LOST = "amcl", "Localization lost, pose uncertainty 3.2 m"


@pytest.fixture
def bag(tmp_path):
    """Twenty seconds, with the fault at the tenth. Each camera is a function of the second."""

    def write(line, **cameras):
        logs = [(n, "/rosout", logged(*line)) for n in (10, 10.2, 10.4, 14)]
        seen = ((n, name, at(n)) for name, at in cameras.items() for n in range(21))
        return write_bag(tmp_path / "run.bag", [*logs, *((n, f"/{c}", packed(image)) for n, c, image in seen if image)])

    return write


@pytest.fixture
def diagnose(cli, monkeypatch):
    camera_data.use_detector(monkeypatch, RedIsAPerson())
    return lambda *arguments: cli("diagnose", "--json", "--no-memory", *arguments).lines[0]


def passing(n):
    return view(n, person=9 <= n <= 11)


def test_every_camera_is_looked_at_around_the_fault_and_changes_neither_cause_nor_plan(bag, diagnose):
    path = bag(BLOCKED, front=passing, left=view, rear=covered_lens)
    found, blind = diagnose(path), diagnose(path, "--no-cameras")
    rear, front, left = found["cameras"]
    assert (rear["camera"], rear["flaw"], rear["logs"], rear["people_m"]) == ("/rear", "covered", "disagrees", None)
    assert (front["logs"], front["time"]) == ("agrees", found["evidence"][0]["time"])
    assert 1 < front["people_m"][0] < 2.5 and "on the left" in front["text"]
    assert (left["logs"], left["people_m"]) == ("neutral", [])
    assert blind["cameras"] == [] and found["cause"] == "obstruction"
    assert all(found[key] == blind[key] for key in ("cause", "confidence", "evidence", "actions"))


@pytest.mark.parametrize(
    ("line", "camera", "flaw", "stance", "words"),
    [
        (CROWD, view, None, "disagrees", "no camera shows any"),
        (LOST, lambda n: view(n, gain=0.05), "dark", "disagrees", "why the robot is lost"),
        (LOST, lambda n: view(min(n, 8), person=True), "frozen", "disagrees", "not one pixel"),
        (CAMERA_DOWN, view, None, "disagrees", "every picture that came is sound"),
        (CAMERA_DOWN, lambda n: view(n) if n < 7 else None, "silent", "agrees", "have stopped"),
        (CAMERA_DOWN, lambda n: covered_lens(n) if n > 8 else view(n), "covered", "agrees", "no detail"),
    ],
)
@pytest.mark.full
def test_the_pictures_are_set_against_the_logs(bag, diagnose, line, camera, flaw, stance, words):
    (seen,) = diagnose(bag(line, front=camera))["cameras"]
    assert (seen["flaw"], seen["logs"]) == (flaw, stance) and words in seen["text"]


def test_without_a_detector_nothing_is_said_of_people_but_that_they_were_not_looked_for(bag, cli):
    out = " ".join(cli("diagnose", "--no-memory", bag(CROWD, front=view)).out.split())
    assert "/front: the picture is neither dark nor covered. People were not looked for." in out
    assert "vision fetch-model" in out and "Disagrees" not in out


@pytest.mark.full
def test_a_bag_with_only_depth_has_no_camera_to_speak_of(tmp_path, diagnose):
    depth = raw(np.full((4, 6), 900, "<u2"), "16UC1")
    found = diagnose(write_bag(tmp_path / "a.bag", [(0, "/depth/image", depth), (1, "/rosout", logged(*LOST))]))
    assert (found["cameras"], found["camera_notices"]) == ([], [])


@pytest.fixture
def log(tmp_path):
    lines = [f"[INFO] [{START_S}.0] [bt_navigator]: Begin navigating"]
    lines += [f"[ERROR] [{START_S + 30}.{n}] [{BLOCKED[0]}]: {BLOCKED[1]}" for n in range(3)]
    (path := tmp_path / "run.log").write_text("\n".join(lines))
    return path


@pytest.mark.full
def test_a_video_is_set_to_the_clock_of_its_log_also_in_a_window(log, tmp_path, diagnose):
    late = write_video(tmp_path / "phone.mp4", [passing(n) for n in range(20)], 1)
    assert diagnose(log, "--video", late, "--video-offset", 20, "--window", 5)["cameras"][0]["logs"] == "agrees"
    assert "no picture within 5 s" in diagnose(log, "--video", late)["camera_notices"][0]
    write_video(tmp_path / "run.mp4", [view(n, person=n == 30) for n in range(35)], 1)
    assert diagnose(log)["cameras"][0]["logs"] == "agrees"


def test_without_the_extra_a_video_beside_the_log_is_a_notice_and_a_named_one_an_error(log, diagnose, cli, monkeypatch):
    (video := log.with_suffix(".mp4")).write_bytes(b"\0\0\0\x18ftypisom" + bytes(100))
    monkeypatch.setattr("robots.logs.video.find_spec", lambda name: None)
    found = diagnose(log)
    assert found["cause"] == "obstruction" and "needs the `vision` extra" in found["camera_notices"][0]
    ran = cli("diagnose", "--no-memory", log, "--video", video)
    assert ran.status == 2 and "run.mp4: is a video, which needs the `vision` extra" in ran.err


def test_a_pipe_is_refused_as_a_video_and_not_waited_for(log, cli, tmp_path):
    os.mkfifo(pipe := tmp_path / "live.mp4")
    ran = cli("diagnose", "--no-memory", log, "--video", pipe)
    assert ran.status == 2 and "live.mp4: is neither a bag nor a video" in ran.err


@pytest.mark.full
def test_a_bag_that_is_opened_in_the_console_is_looked_at_too(bag, shift):
    shift.send(OpenRecording(str(bag(BLOCKED, front=covered_lens))))
    (read,) = (event for event in shift.events if isinstance(event, CamerasRead))
    assert read.subject == "run.bag" and "something on the lens" in read.news[0]


@pytest.mark.full
@pytest.mark.parametrize("backend", ["openai", "anthropic"])
@pytest.mark.parametrize("allowed", [True, False])
def test_a_recording_s_frames_reach_a_model_only_if_the_site_allows_it(bag, diagnose, site_file, backend, allowed):
    site = site_file(append="\n[vision]\nframes_to_model = true\n" * allowed)
    said = json.dumps({"seen": "A trolley.", "logs": "agrees"})
    with ScriptedServer(lambda heard: said if "/9j/" in str(heard.body) else ServerReply("no", status=400)) as server:
        model = "--backend", backend, "--model", "scripted", "--base-url", server.base_url(backend)
        found = diagnose(bag(BLOCKED, front=view), "--site", site, *model)
    assert server.requests and sum("/9j/" in str(heard.body) for heard in server.requests) == allowed
    assert ("A trolley." in (found["camera_opinion"] or "")) == allowed


@pytest.mark.full
def test_the_real_detector_tells_a_photograph_of_a_person_from_one_of_a_cup(bag, cli, site_file, detr, photos):
    def filmed(name):
        photo = Image.open(photos / name).convert("RGB").resize((320, 320))
        return lambda n: photo.rotate(n / 4)

    path = bag(BLOCKED, front=filmed("camera.png"), rear=filmed("coffee.png"))
    site = site_file(append=f'\n[vision]\ndetector = "{detr}"\n')
    front, rear = cli("diagnose", "--json", "--no-memory", "--site", site, path).lines[0]["cameras"]
    assert (front["camera"], front["logs"]) == ("/front", "agrees") and front["people_m"][0] < 2.5
    assert rear["people_m"] == [] and "cup" in rear["objects"]
