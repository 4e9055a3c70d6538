"""Spellings of the kinds that Whisper gives."""

import pytest


@pytest.mark.parametrize(
    ("heard", "typed"),
    [
        ("Folklift, go to the truck.", "forklift, go to the truck"),
        ("Fawklift 1, move forward 2 meters.", "forklift 1, move forward 2 meters"),
        ("Spot, turn left 30, degrees.", "spot, turn left 30 degrees"),
        ("Courier 2, move forward for 3, seconds", "courier 2, move forward for 3 seconds"),
    ],
)
def test_a_transcript_means_what_was_said(converse, heard, typed):
    assert converse(heard) == converse(typed) and converse(typed)[0] == "proposal"


@pytest.mark.parametrize("word", ["Facelift", "Chairlift", "Forecast"])
def test_a_word_that_is_further_off_names_no_robot(converse, word):
    assert "forklift" not in converse(f"{word} 1, move forward 2 meters.")[1]
