from functools import partial

import pytest

from agents.worker import ThreadWorker
from backends.errors import InputError
from console.protocol.requests import ScorePlan
from robots.logs.read import read_recording


def test_a_plan_file_is_scored_and_its_faults_are_marked(shift, tmp_path):
    (plan := tmp_path / "plan.txt").write_text("move_to_cell row=3 col=3\n")
    shift.send(ScorePlan("spot-1", str(plan)))
    said = shift.events[-1]
    assert said.text.startswith("plan.txt scores 600.\n-150 collision at (3,2)")
    assert set(said.route.faults) == {(3, 2), (4, 12), (2, 5)}
    assert shift.card is None


def test_a_worker_process_gives_back_its_result_or_its_error(tmp_path):
    (log := tmp_path / "run.log").write_text("[ERROR] [1.0] [base]: timed out\n")
    run_in_process = ThreadWorker(lambda task: None).run_in_process
    assert run_in_process(partial(read_recording, log)).records[0].message == "timed out"
    with pytest.raises(InputError, match=r"missing\.log"):
        run_in_process(partial(read_recording, tmp_path / "missing.log"))
