import os
import threading
from contextlib import closing
from functools import partial

import pytest

from backends.vision.detection import VisionUnavailable
from backends.vision.models import locate
from robots.perception.inference_processes import NICENESS, InferenceProcesses


@pytest.fixture
def inference_workers():
    with closing(InferenceProcesses()) as inference_workers:
        yield inference_workers


def test_a_lane_is_another_process_of_low_priority_and_outlives_a_crash(inference_workers):
    first = inference_workers.run("a", os.getpid)
    assert first != os.getpid() and inference_workers.run("a", partial(os.nice, 0)) == min(19, os.nice(0) + NICENESS)
    with pytest.raises(VisionUnavailable, match="no detector"):
        inference_workers.run("a", partial(locate, "/no/x"))
    assert inference_workers.run("a", os.getpid) == first
    with pytest.raises(VisionUnavailable, match="crashed"):
        inference_workers.run("a", partial(os._exit, 1))
    assert inference_workers.run("a", os.getpid) != first


def test_a_job_takes_its_picture_when_its_turn_comes_and_none_runs_after_the_close(inference_workers):
    busy, newest = threading.Event(), [1]
    inference_workers.submit("a", lambda: busy.wait(30) and None)
    waiting = inference_workers.submit("a", lambda: partial(abs, newest[0]))
    newest[0] = 2
    busy.set()
    assert waiting.result(30) == 2
    inference_workers.close()
    with pytest.raises(VisionUnavailable, match="shut down"):
        inference_workers.run("a", os.getpid)
