"""How the screen's lines are shared out."""

from itertools import product

import pytest

from console.tui.layout import ALERTS, CARD, CONVERSATION, FLEET, JOBS, MAP, TOP, ScreenLayout
from console.tui.main_screen import PANES

SIZES = pytest.mark.parametrize("size", [(80, 24), (120, 36), (160, 48), (200, 55)])
BUSY = {FLEET: 202, ALERTS: 3, JOBS: 201, "trace": 100, CONVERSATION: 2, CARD: 0}


def laid_out(size, focus="", **wanted):
    layout = ScreenLayout([pane.SPEC for pane in PANES])
    layout.width, layout.height = size
    if focus:
        layout.choose(focus)
    return layout, layout.heights(2 + (not layout.roomy), BUSY | wanted)


@SIZES
def test_the_map_is_the_largest_pane_however_much_the_others_hold(size):
    layout, heights = laid_out(size)
    map_area = heights[MAP] * (size[0] - layout.side_width)
    assert map_area > 0.38 * size[0] * size[1]
    assert heights[ALERTS] == 3 and heights[FLEET] >= 9 and heights[JOBS] >= 6
    assert ("trace" in heights) == (size != (80, 24))


@SIZES
def test_every_line_is_used_once_and_the_focused_pane_and_the_fleet_stay_readable(size):
    panes = ("", FLEET, ALERTS, JOBS, MAP, "trace", CONVERSATION)
    for focus, card, reply, alerts in product(panes, (0, 4, 9, 60), (0, 40), (2, 90)):
        layout, heights = laid_out(size, focus, card=card, conversation=reply, alerts=alerts)
        assert heights[TOP] + heights[CARD] + heights[CONVERSATION] == size[1] - 2 - (not layout.roomy)
        assert sum(heights.get(name, 0) for name in (FLEET, ALERTS, JOBS)) in (0, heights[TOP])
        assert heights[CARD] >= min(card, 12) and heights[focus or FLEET] >= (2 if focus else 5)
