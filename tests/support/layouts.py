"""Small layouts and ROS maps, in each format."""

from PIL import Image


def lif(nodes, edges, stations=()):
    layout = {"layoutId": "ground", "nodes": nodes, "edges": edges, "stations": list(stations)}
    return {"metaInformation": {"lifVersion": "1.0.0"}, "layouts": [layout]}


def lif_node(name, x, y, types=("tug",), **properties):
    by_type = [{"vehicleTypeId": kind, **properties} for kind in types]
    return {"nodeId": name, "mapId": "hall", "nodePosition": {"x": x, "y": y}, "vehicleTypeNodeProperties": by_type}


def lif_edge(start, end, types=("tug",), **properties):
    by_type = [{"vehicleTypeId": kind, **properties} for kind in types]
    return {"edgeId": f"{start}>{end}", "startNodeId": start, "endNodeId": end, "vehicleTypeEdgeProperties": by_type}


def nav2_graph(points, edges):
    nodes = [
        {"properties": {"id": number}, "geometry": {"type": "Point", "coordinates": list(point)}}
        for number, point in enumerate(points)
    ]
    lines = [
        {"properties": {"id": number, "startid": start, "endid": end}, "geometry": {"type": "MultiLineString"}}
        for number, (start, end) in enumerate(edges, 100 * (1 + len(points) // 100))
    ]
    return {"type": "FeatureCollection", "features": nodes + lines}


def write_ros_map(path, shades, resolution, origin=(0, 0, 0), mode="trinary", thresholds=(0.196, 0.65)):
    """Save an array of grey shades as a ROS map, and return the path of its YAML file."""
    Image.fromarray(shades.astype("uint8")).save(path.with_suffix(".pgm"))
    path.write_text(
        f"image: {path.stem}.pgm\nmode: {mode}\nresolution: {resolution}\norigin: {list(origin)}\nnegate: 0\n"
        f"free_thresh: {thresholds[0]}\noccupied_thresh: {thresholds[1]}\n"
    )
    return path


BUILDING = """\
name: works
levels:
  L1:
    vertices:
      - [100, 100, 0, dock, {is_charger: [4, true], is_parking_spot: [4, true]}]
      - [300, 100, 0, ""]
      - [300, 200, 0, bay, {is_parking_spot: [4, true]}]
      - [100, 200, 0, desk]
    lanes:
      - [0, 1, {bidirectional: [4, true], graph_idx: [2, 0], speed_limit: [3, 0.3]}]
      - [1, 2, {bidirectional: [4, false], graph_idx: [2, 0], speed_limit: [3, 0]}]
      - [2, 0, {bidirectional: [4, false], graph_idx: [2, 0]}]
      - [2, 3, {bidirectional: [4, true], graph_idx: [2, 1]}]
    walls:
      - [0, 3, {}]
    doors:
      - [1, 3, {name: [1, gate]}]
    measurements:
      - [0, 1, {distance: [3, 10]}]
    fiducials: [[100, 100, west], [300, 100, east]]
  L2:
    vertices: [[40, 20, 0, ""], [40, 120, 0, ""]]
    lanes:
      - [0, 1, {bidirectional: [4, true], graph_idx: [2, 0]}]
    fiducials: [[40, 120, east], [40, 20, west]]
lifts:
  goods: {x: 1, y: 2}
"""

PLANT = """\
<?xml version="1.0" encoding="UTF-8"?>
<model version="7.0.0" name="works">
  <point name="P1" positionX="0" positionY="0" vehicleOrientationAngle="NaN" type="PARK_POSITION"/>
  <point name="P2" positionX="4000" positionY="0" vehicleOrientationAngle="270.0" type="HALT_POSITION"/>
  <point name="P3" positionX="6000" positionY="3000" type="HALT_POSITION"/>
  <path name="out" sourcePoint="P1" destinationPoint="P2" maxVelocity="1000" maxReverseVelocity="250"/>
  <path name="bend" sourcePoint="P2" destinationPoint="P3" maxVelocity="500" maxReverseVelocity="0" locked="false">
    <pathLayout connectionType="POLYPATH"><controlPoint x="120" y="-20"/></pathLayout>
  </path>
  <path name="shut" sourcePoint="P3" destinationPoint="P1" maxVelocity="500" maxReverseVelocity="0" locked="true"/>
  <locationType name="Socket"><allowedOperation name="CHARGE"/></locationType>
  <location name="Plug" positionX="4000" positionY="-900" type="Socket"><link point="P2"/></location>
  <location name="Door" positionX="1000" positionY="1000" type="Socket"/>
  <block name="Narrow"><member name="out"/></block>
  <visualLayout name="drawing" scaleX="50.0" scaleY="50.0"></visualLayout>
</model>
"""
