"""A small ONNX detector that takes what is black for a person and what is white for an umbrella."""

import json

import numpy as np
import pytest

LAYOUTS = ("finished", "yolov8", "yolov5", "detr", "rt-detr")
LABELS = ("person", "umbrella")


def write_detector(folder, layout="finished", side=160, labels=True):
    """Write a detector that gives its two boxes as the models of that layout do. Return the folder."""
    onnx = pytest.importorskip("onnx")
    nodes, constants = [], []

    def op(kind, *inputs, name=None, **attributes):
        names = []
        for given in inputs:
            if not isinstance(given, str):
                array = np.asarray(given)
                array = array.astype(np.float32) if array.dtype == float else array
                constants.append(onnx.numpy_helper.from_array(array, given := f"c{len(constants)}"))
            names.append(given)
        nodes.append(onnx.helper.make_node(kind, names, [name := name or f"n{len(nodes)}"], **attributes))
        return name

    def floats(value):
        return op("Cast", value, to=onnx.TensorProto.FLOAT)

    grey = op("ReduceMean", "pixel_values", axes=[1])
    masks = floats(op("Concat", op("Less", grey, 0.08), op("Greater", grey, 0.95), axis=1))
    cols, rows = (op("ReduceMax", masks, axes=[axis], keepdims=0) for axis in (2, 3))
    first, last = (
        floats(op("Concat", *(op("ArgMax", line, axis=2, select_last_index=end) for line in (cols, rows)), axis=2))
        for end in (0, 1)
    )
    last = op("Add", last, 1.0)
    sure = op("Mul", op("ReduceMax", cols, axes=[2]), 0.9)
    centred = op("Concat", op("Mul", op("Add", first, last), 0.5), op("Sub", last, first), axis=2)
    own = np.eye(2)[None]
    if layout == "finished":
        outputs = [op("Concat", first, last, sure, np.array([[[0.0], [1.0]]]), axis=2)]
    elif layout == "yolov8":
        outputs = [op("Transpose", op("Concat", centred, op("Mul", sure, own), axis=2), perm=[0, 2, 1])]
    elif layout == "yolov5":
        outputs = [op("Concat", centred, sure, own, axis=2)]
    else:
        logits = op("Sub", op("Mul", sure, own * 20), 10.0)
        nothing = [np.zeros((1, 2, 1))] * (layout == "detr")
        outputs = [op("Concat", logits, *nothing, axis=2, name="logits")]
        outputs.append(op("Div", centred, float(side), name="pred_boxes"))
    picture = onnx.helper.make_tensor_value_info("pixel_values", onnx.TensorProto.FLOAT, [1, 3, side, side])
    results = [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
    graph = onnx.helper.make_graph(nodes, "blobs", [picture], results, constants)
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)], ir_version=8)
    folder.mkdir(parents=True, exist_ok=True)
    if labels and layout.startswith("yolo"):
        onnx.helper.set_model_props(model, {"names": str(dict(enumerate(LABELS))), "stride": "32"})
    elif labels and layout.endswith("detr"):
        (folder / "config.json").write_text(json.dumps({"id2label": dict(enumerate(LABELS))}))
    elif labels:
        (folder / "labels.txt").write_text("\n".join(LABELS))
    onnx.save(model, folder / "model.onnx")
    return folder
