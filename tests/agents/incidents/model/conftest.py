import pytest

from tests.support.scripted_agents import Desk


@pytest.fixture
def dialogue(site):
    yield (dialogue := Desk(site))
    dialogue.store.close()
