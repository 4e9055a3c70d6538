import os
import time
from contextlib import closing
from functools import partial

import pytest

from backends.errors import InputError
from backends.files import parse_json
from backends.process import WorkerProcess, input_closed


@pytest.fixture
def worker():
    with closing(WorkerProcess()) as worker:
        yield worker


def test_what_the_work_prints_reaches_neither_the_answer_nor_the_terminal(worker, capfd):
    assert worker.call(partial(os.write, 1, b"noise")) == 5
    assert capfd.readouterr() == ("", "")


def test_our_errors_come_back_as_they_are_and_the_process_goes_on(worker):
    with pytest.raises(InputError, match=r"a\.json: line 1"):
        worker.call(partial(parse_json, "{", "a.json"))
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        worker.call(partial(divmod, 1, 0))
    assert worker.call(os.getpid) == worker.pid


def test_work_that_hangs_is_killed(worker):
    with pytest.raises(ChildProcessError, match="status -9"):
        worker.call(partial(time.sleep, 600), timeout_s=0.2)
    with pytest.raises(ChildProcessError):
        worker.call(os.getpid)


def test_a_stream_sees_its_input_close_and_the_process_then_ends(worker):
    items = worker.stream(partial(iter, input_closed, True))
    assert next(items) is False
    worker.close_input()
    assert not any(items)
    assert worker.wait(30) == 0
