import pytest

from agents.trials.batch_setup import zone_map
from agents.trials.course import Course
from agents.trials.knowledge import load_knowledge


@pytest.fixture(scope="session")
def lab(site):
    name, floor = zone_map(site)
    return Course(name, floor.grid, floor.start, floor.checkpoints)


@pytest.fixture(scope="session")
def knowledge():
    return load_knowledge()
