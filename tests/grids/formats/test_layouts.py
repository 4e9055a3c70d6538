import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backends.errors import InputError
from grids.formats.layout_grid import cells_under, with_layout
from grids.formats.load import fitted, load_layout, load_map
from grids.formats.model import Map
from grids.grid import Grid
from grids.route_graph import GraphStop, largest_circuit
from tests.support.layouts import BUILDING, PLANT, lif, lif_edge, lif_node, nav2_graph


@pytest.fixture
def read(tmp_path):
    def read(content, level=None, name="layout"):
        (path := tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return load_layout(path, level)

    return read


def ways(graph):
    return {(edge.start, edge.end): edge for edge in graph.edges}


def test_lif_gives_its_ids_speeds_headings_stations_and_chargers(read):
    charging = [{"actionType": "startCharging", "requirementType": "CONDITIONAL"}]
    graph = read(
        lif(
            [lif_node("a", 0, 0, theta=math.pi / 2), lif_node("b", 4, 0), lif_node("c", 4, 3, actions=charging)],
            [lif_edge("a", "b", maxSpeed=0.4), lif_edge("b", "c", maxHeight=2), lif_edge("c", "a")],
            [{"stationId": "s1", "stationName": "Dock", "interactionNodeIds": ["a", "b"]}],
        )
    )
    assert [(edge.id, edge.max_speed_m_s) for edge in graph.edges] == [
        ("a>b", 0.4),
        ("b>c", math.inf),
        ("c>a", math.inf),
    ]
    assert (graph.nodes["a"].heading_deg, graph.nodes["b"].heading_deg, graph.nodes["a"].map_id) == (90, None, "hall")
    assert graph.stops == (GraphStop("Dock", "a"), GraphStop("Dock 2", "b"), GraphStop("c", "c", "charger"))
    assert graph.unused == ("1 action (startCharging)", "1 restriction (maxHeight)")


def test_a_lif_trajectory_with_weights_is_a_true_arc_and_one_that_misses_its_nodes_is_named(read):
    controls = [{"x": 2, "y": 0}, {"x": 2, "y": 2, "weight": math.sqrt(0.5)}, {"x": 0, "y": 2}]
    arc = {"degree": 2, "knotVector": [0, 0, 0, 1, 1, 1], "controlPoints": controls}
    nodes = [lif_node("a", 2, 0), lif_node("b", 0, 2), lif_node("c", 9, 9)]
    graph = read(lif(nodes, [lif_edge(*ends, trajectory=arc) for ends in ("ab", "ba", "ac")]))
    there, back, astray = graph.edges
    assert len(there.via) > 8
    assert [math.hypot(*point) for point in there.via] == pytest.approx([2] * len(there.via))
    assert (back.via, astray.via) == (there.via[::-1], ())
    assert graph.unused == ("1 curve malformed or not ending at the edge's nodes (a>c)",)


def test_lif_keeps_one_vehicle_type_off_the_lanes_of_another(read):
    nodes = [lif_node(name, x, 0, types=("tug", "fork")) for x, name in enumerate("abc")]
    edges = [lif_edge(*ends, types=("tug",)) for ends in ("ab", "ba", "bc", "cb")]
    content = lif(nodes, edges + [lif_edge(*ends, types=("fork",)) for ends in ("ac", "ca")])
    assert (read(content).level, len(read(content).edges)) == ("ground/tug", 4)
    assert read(content).unused == ("1 other level (ground/fork)",)
    assert set(ways(read(content, "Ground/Fork"))) == {("a", "c"), ("c", "a")}
    with pytest.raises(InputError, match=r"no level “roof”\. Choose from: ground/tug, ground/fork"):
        read(content, "roof")


def test_lif_names_the_edge_to_another_floor(read):
    content = lif([lif_node("a", 0, 0), lif_node("b", 3, 0)], [lif_edge(*ends) for ends in ("ab", "ba", "bz")])
    content["layouts"].insert(0, {"layoutId": "attic", "nodes": [lif_node("z", 0, 0)]})
    assert read(content).unused == ("1 other level (attic)", "1 edge to a node of another level (b>z)")
    assert list(read(content, "attic").nodes) == ["z"]


def test_lif_2_has_origins_and_other_words(read):
    own = {"mobileRobotTypes": [{"manufacturer": "acme", "seriesName": "x"}]}
    charging = own | {"feasibleActions": [{"actionType": "startCharging"}]}
    nodes = [
        {"nodeId": name, "nodePosition": {"x": x, "y": 0}, "mobileRobotTypeNodeProperties": [properties]}
        for name, x, properties in (("a", 0, own), ("b", 5, charging))
    ]
    limited = [own | {"maximumSpeed": 0.7}]
    edge = {"edgeId": "e", "startNodeId": "a", "endNodeId": "b", "mobileRobotTypeEdgeProperties": limited}
    graph = read({"origins": [{"layouts": [{"layoutId": "L", "nodes": nodes, "edges": [edge]}]}]})
    assert (graph.edges[0].max_speed_m_s, graph.stops) == (0.7, (GraphStop("b", "b", "charger"),))


def test_nav2_limits_are_absolute_or_a_share_of_the_top_speed(read):
    content = nav2_graph([(0, 0), (4, 0), (4, 4)], [(0, 1), (1, 2), (2, 0)])
    first, second, third = content["features"][3:]
    first["properties"] |= {"metadata": {"speed_limit": 50, "penalty": 3}, "operations": {"open_door": {}}}
    second["properties"]["metadata"] = {"abs_speed_limit": 0.2, "speed_limit": 90}
    third["geometry"] = {"type": "MultiLineString", "coordinates": [[[4, 4], [0, 4], [0, 0]]]}
    graph = read(content).at_top_speed(1.2)
    assert [(edge.id, edge.max_speed_m_s) for edge in graph.edges] == [("100", 0.6), ("101", 0.2), ("102", math.inf)]
    assert graph.edges[2].via == ((0, 4),)
    assert graph.unused == ("1 metadata value (penalty)", "1 operation (open_door)")


def test_an_rmf_building_is_scaled_by_its_measurements_with_y_upwards(read):
    graph = read(BUILDING)
    assert {name: node.point for name, node in graph.nodes.items()} == {
        "dock": (5, -5),
        "1": (15, -5),
        "bay": (15, -10),
    }
    assert {ends: edge.max_speed_m_s for ends, edge in ways(graph).items()} == {
        ("dock", "1"): 0.3,
        ("1", "dock"): 0.3,
        ("1", "bay"): math.inf,
        ("bay", "dock"): math.inf,
    }
    assert graph.stops == (GraphStop("dock", "dock", "charger"), GraphStop("bay", "bay", "parking"))
    assert graph.walls == (((5, -5), (5, -10)),)
    assert {"2 other levels (L1/1, L2)", "1 door (gate)", "1 lift (goods)"} <= set(graph.unused)
    assert set(read(BUILDING, "L1/1").nodes) == {"bay", "desk"}


def test_an_upper_rmf_level_is_laid_on_the_reference_by_its_fiducials(read):
    # Its drawing is turned by a right angle, at half the size, and its lane joins the two fiducials.
    points = [node.point for node in read(BUILDING, "L2/0").nodes.values()]
    assert points == [pytest.approx((5, -5)), pytest.approx((15, -5))]


def test_an_rmf_nav_graph_is_in_metres_and_its_lanes_run_one_way(read):
    graph = read(
        "levels:\n  L1:\n    lanes:\n    - [0, 1, &slow {speed_limit: 0.2}]\n    - [1, 2, *slow]\n"
        "    vertices:\n    - [1.5, -2, {name: a, is_charger: true}]\n    - [4, -2, {name: ''}]\n    - [4, 3, {}]\n"
    )
    assert (graph.nodes["a"].point, graph.stops) == ((1.5, -2), (GraphStop("a", "a", "charger"),))
    assert [(edge.id, edge.max_speed_m_s) for edge in graph.edges] == [("a-1", 0.2), ("1-2", 0.2)]


def test_rmf_degrees_become_metres(read):
    graph = read(
        "coordinate_system: wgs84\nlevels:\n  L1:\n    lanes: [[0, 1, {}]]\n"
        "    vertices: [[10, 60, 0, a], [10.001, 60.001, 0, b]]\n"
    )
    assert graph.nodes["b"].point == pytest.approx((55.80, 111.41), abs=0.01)


@pytest.mark.parametrize("names", [("positionX", "positionY"), ("xPosition", "yPosition")])
def test_opentcs_is_in_millimetres_with_reverse_and_locked_paths(read, names):
    graph = read(PLANT.replace("positionX", names[0]).replace("positionY", names[1]))
    assert (graph.nodes["P2"].point, graph.nodes["P2"].heading_deg, graph.nodes["P1"].heading_deg) == (
        (4, 0),
        -90,
        None,
    )
    assert {ends: (edge.id, edge.max_speed_m_s) for ends, edge in ways(graph).items()} == {
        ("P1", "P2"): ("out", 1.0),
        ("P2", "P1"): ("out", 0.25),
        ("P2", "P3"): ("bend", 0.5),
    }
    assert ways(graph)["P2", "P3"].via == ((6, 1),)
    assert graph.stops == (GraphStop("Plug", "P2", "charger"), GraphStop("P1", "P1", "parking"))
    assert graph.unused == (
        "1 path locked or with no speed either way (shut)",
        "1 location linked to no point (Door)",
        "1 block (Narrow)",
    )


def test_old_opentcs_models_keep_their_curves_in_the_visual_layout(read):
    drawn = (
        '<modelLayoutElement visualizedObjectName="out"><property name="CONN_TYPE" value="BEZIER"/>'
        '<property name="CONTROL_POINTS" value="0,-80;80,-80"/></modelLayoutElement></visualLayout>'
    )
    via = ways(read(PLANT.replace("</visualLayout>", drawn)))["P1", "P2"].via
    assert max(via, key=lambda point: point[1]) == pytest.approx((2, 3))


_TWO = [lif_node("a", 0, 0), lif_node("b", 1, 0)]


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (lif(_TWO, [lif_edge("a", "q")]), r"layouts\[0\].edges\[0\].endNodeId: there is no node “q”"),
        (lif(_TWO * 2, []), r"nodes\[2\]: there are two nodes “a”"),
        (lif([lif_node("a", "left", 0)], []), r"nodes\[0\].nodePosition.x: “left” is not a number"),
        (lif(_TWO, [lif_edge("a", "b", maxSpeed=-1)]), "maxSpeed: “-1” is not a number of 0 or more"),
        (lif([*_TWO, lif_node("c", 45_000, 0)], []), "45 km across.*unit"),
        (nav2_graph([(0, math.nan)], []), r"features\[0\].geometry.coordinates"),
        (BUILDING.replace("measurements", "rulers"), "levels.L1.measurements: the level has no scale"),
        (BUILDING.replace("[1, 2, {", "[1, 7, {"), r"levels.L1.lanes\[1\].end: there is no vertex 7"),
        ("levels: " + "[" * 40 + "]" * 40, "nested too deeply"),
        (PLANT.replace('"P3" positionX="6000"', '"P3"'), "point “P3”.positionX: it is missing"),
        (
            "levels:\n a0: &a0 []\n" + "".join(f" a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30)),
            "aliases repeat",
        ),
        (PLANT[:300], "line 5: is not XML"),
        ('<!DOCTYPE model [<!ENTITY a "aa">]><model name="&a;"/>', "declares XML entities"),
        ("<robot/>", "begins with <robot>"),
        ("..#\n...\n", "is not a layout"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_bad_layout_is_refused_with_the_place_and_the_cause(read, content, told):
    with pytest.raises(InputError, match=told):
        read(content)


@pytest.mark.parametrize("text", [BUILDING, PLANT, json.dumps(lif(_TWO, [lif_edge("a", "b")]))], ids=range(3))
def test_a_layout_saved_on_windows_reads_the_same(read, tmp_path, text):
    (path := tmp_path / "windows").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    assert load_layout(path) == read(text)


def test_a_layout_alone_gets_cells_that_keep_its_nodes_apart(tmp_path):
    (path := tmp_path / "near.geojson").write_text(json.dumps(nav2_graph([(-7, 3), (-6.75, 3), (5, -8)], [(0, 1)])))
    floor = load_map(path)
    cells = [floor.frame.to_cell(node.point) for node in floor.graph.nodes.values()]
    assert (floor.cell_m, len(set(cells))) == (0.5, 3)
    assert floor.frame.to_metres(cells[2]) == pytest.approx((5, -8))
    coarse = fitted(floor, 2.0, 0.3)
    assert all(coarse.grid.is_free(coarse.frame.to_cell(node.point)) for node in coarse.graph.nodes.values())
    with pytest.raises(ValueError, match="too many"):
        fitted(floor, 0.0001)


def test_lanes_over_a_map_free_their_cells_and_must_lie_on_it(read):
    graph, solid = read(nav2_graph([(0.5, 0.5), (3.5, 1.2)], [(0, 1)])), Map(Grid(3, 4, b"\1" * 12), cell_m=1.0)
    assert list(cells_under(graph, graph.edges[0], solid.frame)) == [(2, 0), (2, 1), (2, 2), (1, 2), (1, 3)]
    assert with_layout(solid, graph).grid.blocked == bytes([1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 1])
    with pytest.raises(ValueError, match="1 of the layout's 2 nodes are off the map, such as “1”"):
        with_layout(Map(Grid.empty(3, 3), cell_m=1.0), graph)


@settings(max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.sampled_from("abcdef")), max_size=12))
def test_the_circuit_is_the_largest_set_that_reaches_itself(edges):
    reach = {node: {node} for node in "abcdef"}
    for start, end in edges * 6:
        reach[start] |= reach[end]
    circuits = [{other for other in reach[node] if node in reach[other]} for node in reach]
    found = largest_circuit("abcdef", edges)
    assert found in circuits
    assert len(found) == max(map(len, circuits))


@pytest.mark.parametrize(
    ("name", "nodes", "edges"),
    [
        ("example.lif.json", 2, 2),
        ("depot_graph.geojson", 34, 78),
        ("office.building.yaml", 29, 60),
        ("Demo-01.xml", 59, 75),
    ],
)
def test_the_public_samples_load_as_one_circuit(samples, name, nodes, edges):
    graph = load_map(samples / "layouts" / name).graph
    assert (len(graph.nodes), len(graph.circuit()), len(graph.edges)) == (nodes, nodes, edges)
