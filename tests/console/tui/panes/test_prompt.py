"""The prompt box."""

from console.tui.panes.prompt import completions


async def test_the_prompt_has_history_and_completion(open_console):
    async with open_console() as console:
        await console.press(*"fork", "tab")
        assert console.main.prompt.value.startswith("forklift")
        await console.type("what can you do?")
        await console.press("x", "up")
        assert console.main.prompt.value == "what can you do?"
        await console.press("down")
        assert console.main.prompt.value == "x"


def test_completion_continues_the_longest_phrase_that_fits():
    vocabulary = ("food court", "courier-1", "courier-2")
    assert completions("go to Food co", vocabulary)[0] == "go to Food court"
    assert completions("spot,cou", vocabulary) == ["spot,courier-1", "spot,courier-2"]
    assert completions("go to ", vocabulary) == []


async def test_a_sentence_longer_than_the_prompt_shows_its_end(open_console):
    async with open_console((80, 24)) as console:
        console.main.prompt.put("word " * 30 + "and las")
        await console.press("t")
        console.sees("word and last")
        console.main.prompt.put("short")
        await console.settle()
        console.sees("› short")
