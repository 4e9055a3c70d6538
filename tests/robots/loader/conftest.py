import json

import numpy as np
import pytest
import tomli_w

from robots.loader.site import load_site
from tests.support.layouts import lif, lif_edge, lif_node, write_ros_map

NODES = {"w": (-1, 2), "m": (2, 2), "e": (6, 2), "n": (2, 4), "end": (6, 4)}
STATIONS = {"Goods in north 01": "w", "tinyRobot1_charger": "m", "17": "e", "Bay #4 (A/B)": "n"}


@pytest.fixture
def hall(tmp_path):
    """Write a site whose zone has these keys, and load it.

    `hall.yaml` is 10 by 4 m from (-2, 1), with a pillar from (4, 3) to (4.4, 3.4). `lanes.json` is a layout on it.
    """
    shades = np.full((40, 100), 254)
    shades[16:20, 60:64] = 0
    write_ros_map(tmp_path / "hall.yaml", shades, 0.1, (-2, 1, 0))
    nodes = [lif_node(name, *point, **({"theta": 1.5708} if name == "w" else {})) for name, point in NODES.items()]
    edges = [lif_edge(*ends) for pair in ("wm", "me", "mn") for ends in (pair, pair[::-1])] + [lif_edge("e", "end")]
    stations = [{"stationId": n, "stationName": n, "interactionNodeIds": [node]} for n, node in STATIONS.items()]
    (tmp_path / "lanes.json").write_text(json.dumps(lif(nodes, edges, stations)))

    def load(robot=None, **zone):
        own = {"kind": "delivery", "zone": "hall", "driver": "sim", "start": {"x_m": 2.1, "y_m": 2.1}} | (robot or {})
        keys = {key: value for key, value in ({"map": "hall.yaml", "cell_m": 0.5} | zone).items() if value is not None}
        data = {"version": 1, "name": "works", "zones": {"hall": keys}, "robots": {"amr-1": own}}
        (tmp_path / "site.toml").write_text(tomli_w.dumps(data), "utf-8")
        return load_site(tmp_path / "site.toml")

    return load
