"""The real screen on the real station, in simulated time."""

import pytest

from tests.support.screen import screen_on


@pytest.fixture
def open_console(start_shift):
    return lambda size=(160, 48), site=None, **options: screen_on(start_shift(site, unasked=True, **options), size)
