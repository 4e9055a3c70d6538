"""A real server's tiny model: this proves the wire and the repairs, and says nothing of quality."""

import pytest

from agents.llm.models import Models
from agents.trials.course import Prompt
from agents.trials.lineup import batch_of, choose_models
from agents.trials.options import Options
from tests.backends.chat.test_llama_server import served, url  # noqa: F401

pytestmark = pytest.mark.full


@pytest.mark.parametrize("served", ["openai"], indirect=True)
def test_a_real_model_is_tried_and_its_words_are_kept(served, lab):  # noqa: F811
    prompts, options = [Prompt("1", "Go to A.", ("A",))], Options(repairs=1, max_tokens=100)
    (trial,) = batch_of(served, lab, prompts, choose_models(served, Models(served)), options).run()
    assert (trial.model, trial.first.outcome != "error") == ("smollm2", True), trial.first.note
    assert trial.first.reply and trial.first.usage.input_tokens > 200
    assert len(trial.attempts) == 1 + (trial.first.outcome in ("violations", "unreadable"))
