import pytest

from agents.language.parser.builtin import Understanding
from console.cli.drills.player import Drill, play


@pytest.fixture(scope="session")
def understanding(site):
    return Understanding(site)


@pytest.fixture
def converse(site, understanding):
    """The kind of the last turn of a conversation, and its actions in short."""

    def last_turn(*say, on=(site, understanding), **drill):
        turn = play(Drill(say=list(say), **drill), *on).turns[-1]
        shown = (
            [action.robot, action.skill, *(str(v) for k, v in action.args.items() if k != "speed" and v is not False)]
            for action in turn.actions
        )
        return turn.kind, "; ".join(map(" ".join, shown))

    return last_turn
