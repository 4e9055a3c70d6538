"""A real server's tiny model: this proves the wire and the repairs, and says nothing of quality."""

import pytest

from agents.llm.models import Models
from agents.trials.batch_setup import batch_of, choose_models
from agents.trials.course import TrialPrompt
from agents.trials.options import TrialOptions
from tests.backends.chat.test_llama_server import served, url  # noqa: F401

pytestmark = pytest.mark.full


@pytest.mark.parametrize("served", ["openai"], indirect=True)
def test_a_real_model_is_tried_and_its_words_are_kept(served, lab):  # noqa: F811
    prompts, options = [TrialPrompt("1", "Go to A.", ("A",))], TrialOptions(repairs=1, max_tokens=100)
    (trial,) = batch_of(served, lab, prompts, choose_models(served, Models(served)), options).run()
    assert (trial.model, trial.first.outcome != "error") == ("smollm2", True), trial.first.note
    assert trial.first.reply and trial.first.usage.input_tokens > 200
    assert len(trial.attempts) == 1 + (trial.first.outcome in ("violations", "unreadable"))
