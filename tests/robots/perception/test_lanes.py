import os
import threading
from contextlib import closing
from functools import partial

import pytest

from backends.vision.detection import VisionUnavailable
from backends.vision.models import locate
from robots.perception.inference_processes import NICENESS, InferenceProcesses


@pytest.fixture
def lanes():
    with closing(InferenceProcesses()) as lanes:
        yield lanes


def test_a_lane_is_another_process_of_low_priority_and_outlives_a_crash(lanes):
    first = lanes.run("a", os.getpid)
    assert first != os.getpid() and lanes.run("a", partial(os.nice, 0)) == min(19, os.nice(0) + NICENESS)
    with pytest.raises(VisionUnavailable, match="no detector"):
        lanes.run("a", partial(locate, "/no/x"))
    assert lanes.run("a", os.getpid) == first
    with pytest.raises(VisionUnavailable, match="crashed"):
        lanes.run("a", partial(os._exit, 1))
    assert lanes.run("a", os.getpid) != first


def test_a_job_takes_its_picture_when_its_turn_comes_and_none_runs_after_the_close(lanes):
    busy, newest = threading.Event(), [1]
    lanes.submit("a", lambda: busy.wait(30) and None)
    waiting = lanes.submit("a", lambda: partial(abs, newest[0]))
    newest[0] = 2
    busy.set()
    assert waiting.result(30) == 2
    lanes.close()
    with pytest.raises(VisionUnavailable, match="shut down"):
        lanes.run("a", os.getpid)
