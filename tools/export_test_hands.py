"""Writes MediaPipe's two hand networks as ONNX, in the layout of the default ones, for the tests.

    python tools/export_test_hands.py FOLDER_OF_THE_MEDIAPIPE_PACKAGE TARGET

It needs `tflite` and `onnx`, and knows only the operators that these two networks use.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import tflite  # type: ignore[import-not-found]
from onnx import helper, numpy_helper

NETWORKS = {
    "palm_detection.onnx": "modules/palm_detection/palm_detection_full.tflite",
    "hand_landmarks.onnx": "modules/hand_landmark/hand_landmark_full.tflite",
}
_TYPES = {0: np.float32, 1: np.float16, 2: np.int32}
_CEILINGS = {1: np.inf, 3: 6.0}
"""By the code of the activation that an operator has built in."""
_FIRST, _LAST = (0, 3, 1, 2), (0, 2, 3, 1)
"""Where the channels go. The runtime removes the transposes that cancel."""


class Translation:
    def __init__(self, source: Path) -> None:
        self._model = tflite.Model.GetRootAsModel(source.read_bytes(), 0)
        self._graph = self._model.Subgraphs(0)
        self._nodes: list[Any] = []
        self._weights: list[Any] = []
        self._values: dict[int, Any] = {}
        for index in range(self._graph.TensorsLength()):
            tensor = self._graph.Tensors(index)
            self._values[index] = f"t{index}"
            if (buffer := self._model.Buffers(tensor.Buffer())).DataLength():
                self._values[index] = buffer.DataAsNumpy().view(_TYPES[tensor.Type()]).reshape(tensor.ShapeAsNumpy())

    def onnx(self) -> Any:
        for number in range(self._graph.OperatorsLength()):
            operator = self._graph.Operators(number)
            name = tflite.opcode2name(self._model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
            inputs, output = [self._values[index] for index in operator.InputsAsNumpy()], operator.Outputs(0)
            self._values[output] = self._translate(name, operator, inputs, self._shape(output))
        inputs, outputs = (
            [helper.make_tensor_value_info(self._values[i], onnx.TensorProto.FLOAT, self._shape(i)) for i in ends]
            for ends in (self._graph.InputsAsNumpy(), self._graph.OutputsAsNumpy())
        )
        graph = helper.make_graph(self._nodes, "hands", inputs, outputs, self._weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)

    def _translate(self, name: str, operator: Any, inputs: list[Any], shape: list[int]) -> Any:
        x = inputs[0]
        match name:
            case "DEQUANTIZE":
                return x.astype(np.float32)
            case "CONV_2D" | "DEPTHWISE_CONV_2D":
                plain = name == "CONV_2D"
                options = _options(operator, tflite.Conv2DOptions if plain else tflite.DepthwiseConv2DOptions)
                kernel, groups = inputs[1].transpose(_FIRST if plain else (3, 0, 1, 2)), 1 if plain else shape[3]
                y = self._on_planes("Conv", x, kernel, inputs[2], group=groups, **_window(options))
                return self._activated(y, options)
            case "MAX_POOL_2D":
                options = _options(operator, tflite.Pool2DOptions)
                size = options.FilterHeight(), options.FilterWidth()
                return self._on_planes("MaxPool", x, kernel_shape=size, **_window(options))
            case "RESIZE_BILINEAR":
                return self._on_planes("Resize", x, "", "", np.array(shape)[list(_FIRST)], mode="linear")
            case "PRELU":
                return self._on_planes("PRelu", x, inputs[1].reshape(-1, 1, 1))
            case "ADD":
                return self._activated(self._node("Add", *inputs), _options(operator, tflite.AddOptions))
            case "PAD":
                return self._node("Pad", x, inputs[1].T.ravel().astype(np.int64))
            case "RESHAPE":
                return self._node("Reshape", x, np.array(shape))
            case "CONCATENATION":
                return self._node("Concat", *inputs, axis=_options(operator, tflite.ConcatenationOptions).Axis())
            case "MEAN":
                return self._node("ReduceMean", x, axes=inputs[1].tolist(), keepdims=int(len(shape) == 4))
            case "FULLY_CONNECTED":
                return self._node("Gemm", *inputs, transB=1)
            case "LOGISTIC":
                return self._node("Sigmoid", x)
        raise SystemExit(f"The operator {name} is not known.")

    def _shape(self, index: int) -> list[int]:
        return [int(side) for side in self._graph.Tensors(index).ShapeAsNumpy()]

    def _on_planes(self, kind: str, x: str, *others: Any, **attributes: Any) -> str:
        y = self._node(kind, self._node("Transpose", x, perm=_FIRST), *others, **attributes)
        return self._node("Transpose", y, perm=_LAST)

    def _activated(self, x: str, options: Any) -> str:
        if not (code := options.FusedActivationFunction()):
            return x
        return self._node("Clip", x, np.array(0, np.float32), np.array(_CEILINGS[code], np.float32))

    def _node(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = []
        for value in inputs:
            names.append(value if isinstance(value, str) else f"w{len(self._weights)}")
            if not isinstance(value, str):
                self._weights.append(numpy_helper.from_array(value, names[-1]))
        self._nodes.append(helper.make_node(kind, names, [output := f"n{len(self._nodes)}"], **attributes))
        return output


def _options(operator: Any, kind: Any) -> Any:
    options, table = kind(), operator.BuiltinOptions()
    options.Init(table.Bytes, table.Pos)
    return options


def _window(options: Any) -> dict[str, Any]:
    padding = "VALID" if options.Padding() else "SAME_UPPER"
    return {"strides": (options.StrideH(), options.StrideW()), "auto_pad": padding}


if __name__ == "__main__":
    package, target = map(Path, sys.argv[1:])
    models = {name: Translation(package / source).onnx() for name, source in NETWORKS.items()}
    target.mkdir(parents=True)
    for name, model in models.items():
        onnx.save(model, target / name)
