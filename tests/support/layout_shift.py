"""Shifts on layouts, and a check of their traces that knows only the layout's own edges."""

import csv
import json
import math
from collections import defaultdict
from itertools import pairwise
from random import Random

import numpy as np

from grids.formats.load import load_layout
from tests.support.floors import SCRIPTS, UPKEEP

ON_LINE_M = 0.003


def write_lif(path, nodes, edges):
    """Write a layout. `edges` is a string such as "a>b b-c:0.4": `>` is one-way, and a limit may follow."""
    written = []
    for word in edges.split():
        ends, _, limit = word.partition(":")
        start, end = ends.replace(">", "-").split("-")
        own = {"vehicleTypeId": "any", "rotationAllowed": True} | ({"maxSpeed": float(limit)} if limit else {})
        for a, b in [(start, end)] + [(end, start)] * ("-" in ends):
            written.append({"edgeId": f"{a}{b}", "startNodeId": a, "endNodeId": b, "vehicleTypeEdgeProperties": [own]})
    common = {"mapId": "floor", "vehicleTypeNodeProperties": [{"vehicleTypeId": "any"}]}
    points = [{"nodeId": name, "nodePosition": {"x": x, "y": y}, **common} for name, (x, y) in nodes.items()]
    layout = {"layoutId": "floor", "layoutVersion": "1", "nodes": points, "edges": written, "stations": []}
    path.write_text(json.dumps({"metaInformation": {"lifVersion": "1.0.0"}, "layouts": [layout]}))
    return path


def layout_tables(layout, places, starts, /, **zone):
    """Make a site file in which these nodes are places, by their names, and the couriers `r1`... start on others."""
    courier = {"kind": "delivery", "driver": "sim", "zone": "yard"}
    named = {name: {"node": node} for name, node in places.items()}
    return {
        "version": 1,
        "name": "yard",
        "limits": {"speed_m_s": 1.0, "turn_deg_s": 180},
        "zones": {"yard": {"layout": str(layout), "places": named, **zone}},
        "robots": {f"r{n}": courier | {"start": {"node": node}} for n, node in enumerate(starts, 1)},
        "approvals": [SCRIPTS, UPKEEP],
    }


def random_shift(layout, robots, jobs, seed, apart_m=0.7, **zone):
    """Draw a site's tables and deliveries, on the nodes of a layout that can all be reached from each other."""
    graph, dice = load_layout(layout), Random(seed)
    nodes, starts = sorted(graph.circuit()), []
    for node in dice.sample(nodes, len(nodes)):
        if all(math.dist(graph.nodes[node].point, graph.nodes[other].point) >= apart_m for other in starts):
            starts.append(node)
    stops = sorted({stop.node for stop in graph.stops if stop.use == "place"}.intersection(nodes))
    stops = stops if len(stops) > 3 else dice.sample(nodes, min(len(nodes), 8))
    places = {f"bay {n}": node for n, node in enumerate(stops, 1)}
    deliveries = [dict(zip(("pickup", "dropoff"), dice.sample(list(places), 2), strict=True)) for _ in range(jobs)]
    return layout_tables(layout, places, starts[:robots], **zone), [{"skill": "deliver", "args": d} for d in deliveries]


def read_trace(path, frame):
    """Return the times of a trace, and each robot's points in metres."""
    times, points = {}, defaultdict(list)
    with path.open() as file:
        for row in csv.DictReader(file):
            times[float(row["t_s"])] = None
            points[row["robot"]].append(frame.to_metres((float(row["row"]), float(row["col"]))))
    return np.array(list(times)), {robot: np.array(own) for robot, own in points.items()}


def least_gap_m(points):
    tracks = list(points.values())
    gaps = (np.linalg.norm(a - b, axis=1).min() for n, a in enumerate(tracks) for b in tracks[:n])
    return min(gaps, default=math.inf)


def breaches(graph, times, points, top_m_s=1.0):
    """List where a robot is off the edges, or has come further than their directions and limits allow."""
    pieces = [(*a, *b, min(e.max_speed_m_s, top_m_s)) for e in graph.edges for a, b in pairwise(graph.line(e))]
    starts, ends, limits = np.split(np.array(pieces), [2, 4], axis=1)
    along, limits = ends - starts, limits[:, 0]
    lengths = np.linalg.norm(along, axis=1).clip(1e-9)
    following = defaultdict(list)
    for piece, start in enumerate(starts.round(3).tolist()):
        following[tuple(start)].append(piece)

    def under(point):
        meters = (((point - starts) * along).sum(axis=1) / lengths).clip(0, lengths)
        near = np.linalg.norm(starts + along * (meters / lengths)[:, None] - point, axis=1) < ON_LINE_M
        return {int(piece): meters[piece] for piece in np.flatnonzero(near)}

    def reaches(piece, meters, seconds, goals, depth=0):
        if piece in goals and -ON_LINE_M <= goals[piece] - meters <= seconds * limits[piece] + ON_LINE_M:
            return True
        left_s = seconds - (lengths[piece] - meters) / limits[piece]
        onward = following[tuple(ends[piece].round(3).tolist())] if left_s > -1e-3 and depth < 8 else ()
        return any(reaches(other, 0.0, left_s, goals, depth + 1) for other in onward)

    found = []
    for robot, track in points.items():
        before = under(track[0])
        for n in np.flatnonzero(np.diff(track, axis=0).any(axis=1)):
            now, seconds = under(track[n + 1]), times[n + 1] - times[n]
            if not any(reaches(piece, meters, seconds, now) for piece, meters in before.items()):
                found.append((robot, times[n + 1], tuple(track[n + 1]), "wrong way or too fast" if now else "off"))
            before = now
    return found
