"""The judge and the tasks, on states that are laid out by hand."""

from dataclasses import replace

import pytest

from robots.kinds.arm.jobs import tasks, unmet
from robots.kinds.arm.scatter import scattered
from robots.kinds.arm.state import BenchState, ItemPose


def laid_out(bench, poses=None, **state):
    shut = {item.name: 0.0 for item in bench.items.values() if item.shape == "box"}
    return BenchState(bench, scattered(bench, 0) | (poses or {}), **{"slid_m": shut} | state)


def job_of(state):
    return next(iter(state.bench.jobs.values()))


def judged(state):
    return [str(reason) for reason in unmet(state, job_of(state))]


def left(state):
    return {task.key: task for task in tasks(state, job_of(state))}


@pytest.fixture
def stacked(example):
    bench = example("sort-cubes")
    poses = {
        item.name: ItemPose(*bench.areas[step.target].at_m, 0.02 + 0.04 * level)
        for step in bench.jobs["sort the cubes by colour"].steps
        for level, item in enumerate(bench.of_sort(step.sort))
    }
    return laid_out(bench, poses)


def test_four_sorted_stacks_are_done(stacked):
    assert (judged(stacked), left(stacked)) == ([], {})
    assert len(judged(laid_out(stacked.bench))) == len(left(laid_out(stacked.bench))) == 30


@pytest.mark.parametrize("change", [{"z_m": 0.32}, {"z_m": 0.02, "x_m": 0.605}], ids=["above it", "beside it"])
def test_a_cube_counts_only_if_it_rests_on_the_stack(stacked, change):
    moved = replace(stacked, poses={**stacked.poses, "red cube 8": replace(stacked.poses["red cube 8"], **change)})
    assert judged(moved) == ["red cube 8 is not on red stack."]
    assert list(left(moved)) == ["put red cube 8"]


def test_a_cube_that_is_still_gripped_is_not_placed(stacked):
    held = replace(stacked, held={"arm-1": "red cube 8"})
    assert judged(held) == ["red cube 8 is not on red stack."]
    assert (left(held)["put red cube 8"].holder, left(held)["put red cube 8"].take) == ("arm-1", None)


def test_a_stack_is_taken_down_to_a_cube_of_another_colour(stacked):
    poses = stacked.poses
    mixed = replace(stacked, poses={**poses, "red cube 7": poses["green cube 8"], "green cube 8": poses["red cube 7"]})
    assert len(judged(mixed)) == 3
    found = left(mixed)
    assert [key for key, task in found.items() if not task.after] == ["aside red cube 8", "aside red cube 7"]
    assert found["aside green cube 8"].after == ("aside red cube 8",)
    assert "aside green cube 8" in found["put red cube 7"].after


def test_what_is_in_a_box_waits_for_the_lid_which_takes_two_arms(example):
    shut = laid_out(example("unboxing"))
    assert left(shut)["open box"].moves[0].helper.skill == "hold"
    assert left(shut)["put blue part"].after == ("open box",)
    opened = replace(shut, slid_m={"box": 0.22}, held={"arm-1": "box"})
    assert left(opened)["put blue part"].after == ()
    assert left(opened)["aside box"].holder == "arm-1"


def test_a_box_is_opened_for_what_is_in_it_though_no_step_says_so(example):
    shut = laid_out(example("unboxing"))
    job = replace(job_of(shut), steps=job_of(shut).steps[2:])
    assert [task.key for task in tasks(shut, job)] == ["open box", "put blue part"]


def test_a_drink_is_poured_while_the_cup_is_held_out(example):
    start = laid_out(example("drink"))
    assert left(start)["pour ice jug"].after == ("hold cup",)
    held = laid_out(
        start.bench, {"cup": ItemPose(0.9, 0.78, 0.085)}, held={"arm-2": "cup"}, steady=frozenset({"arm-2"})
    )
    assert left(held)["pour ice jug"].after == ()
    assert set(left(held)["put cup"].after) == {"pour ice jug", "pour juice jug"}


def test_a_spilt_drink_is_not_done_though_nothing_is_left_to_do(example):
    bench = example("drink")
    cup = ItemPose(*bench.areas["coaster"].at_m, 0.045)
    served = {"cup": cup} | {item.name: replace(cup, z_m=0.02) for item in bench.items.values() if item.loose}
    assert judged(laid_out(bench, served)) == []
    spilt = laid_out(bench, served | {"juice 1": ItemPose(0.9, 0.7, 0.007)})
    assert (judged(spilt), left(spilt)) == (["Not in cup: 1 × juice."], {})


def test_the_table_is_wiped_last(example):
    found = left(laid_out(example("clear-table")))
    assert set(found["wipe crumb"].after) == found.keys() - {"wipe crumb"} != set()
