"""A fixed arm with a gripper, which shares a bench with others."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path

from robots.kinds.arm.bench import Bench
from robots.kinds.arm.scatter import check_room
from robots.kinds.arm.scene_file import read_bench
from robots.kinds.arm.skills import SKILLS
from robots.kinds.arm.twin import ArmTwin
from robots.plugin import STOP, InputError, Kind, Layout, Message, WorkJob, Workspace


def read_layout(path: Path, robots: tuple[str, ...]) -> Layout:
    bench = read_bench(path, robots)
    check_room(bench)
    jobs = tuple(WorkJob(job.name, Message(job.name), job.phrases) for job in bench.jobs.values())
    bases = {arm.id: arm.at_m for arm in bench.arms.values()}
    return Layout(jobs, (0.0, 0.0, *bench.size_m), bases, partial(_opened, bench), bench)


def _opened(bench: Bench, seed: int) -> Workspace:
    if not (find_spec("mujoco") and find_spec("mink")):
        remedy = "Install it with `pip install 'watchfloor[mujoco]'`."
        raise InputError(bench.path, "", "arms are simulated in MuJoCo, which is not installed", remedy)
    from robots.kinds.arm.workspace import BenchWorkspace

    return BenchWorkspace(bench, seed)


KIND = Kind(
    name="arm",
    nouns=("arm", "robot arm", "manipulator"),
    skills=(STOP, *SKILLS),
    twin=ArmTwin,
    workspace=read_layout,
    languages=(Path(__file__).with_name("languages"),),
)
