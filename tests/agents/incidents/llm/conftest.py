import pytest

from tests.support.scripted_agents import ScriptedAgents


@pytest.fixture
def scripted(site):
    yield (scripted := ScriptedAgents(site))
    scripted.store.close()
