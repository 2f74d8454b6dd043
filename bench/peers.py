"""TFLite and ONNX models on LiteRT and ONNX Runtime, each on one thread."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import flatbuffers
import numpy as np
import onnx
import onnxruntime
from ai_edge_litert import interpreter
from ai_edge_litert import schema_py_generated as schema

OPERATORS = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
TYPES = {0: np.float32, 2: np.int32, 3: np.uint8, 4: np.int64, 9: np.int8}


class Peer(NamedTuple):
    """`run` is what is timed; `output` gives its result in the model's own type."""

    run: Callable[[], object]
    output: Callable[[], Any]


def on_interpreter(lite: Any, values: Any) -> Peer:
    lite.allocate_tensors()
    source, result = lite.get_input_details()[0], lite.get_output_details()[0]
    lite.set_tensor(source["index"], values.view(source["dtype"]).reshape(source["shape"]))
    return Peer(lite.invoke, lambda: lite.get_tensor(result["index"]).ravel())


def on_litert(model: Path, values: Any) -> Peer:
    return on_interpreter(interpreter.Interpreter(str(model), num_threads=1), values)


def on_onnx_runtime(model: Path, values: Any) -> Peer:
    """A TFLite model is converted first, and its int8 input and output become uint8."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    signed = model.suffix == ".tflite" and values.dtype == np.int8
    session = onnxruntime.InferenceSession(
        Converter(model).convert() if model.suffix == ".tflite" else model, options
    )
    source = session.get_inputs()[0]
    values = values.view(np.uint8) ^ 128 if signed else values
    binding = session.io_binding()
    shape = [size if isinstance(size, int) else 1 for size in source.shape]
    binding.bind_cpu_input(source.name, values.reshape(shape))
    binding.bind_output(session.get_outputs()[0].name)

    def output() -> Any:
        result = binding.copy_outputs_to_cpu()[0].ravel()
        return (result ^ 128).view(np.int8) if signed and result.dtype == np.uint8 else result

    return Peer(lambda: session.run_with_iobinding(binding), output)


class Converter:
    """From TFLite to ONNX's QDQ form, with the uint8 activations that ONNX Runtime is fastest on.

    ONNX Runtime fuses each operator with its Q and DQ nodes, and cancels the transpositions.
    """

    def __init__(self, path: Path) -> None:
        self.model = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
        self.graph = self.model.subgraphs[0]
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, kind: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        name = name or f"node{len(self.nodes)}"
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        self.nodes.append(onnx.helper.make_node(kind, names, [name], **attributes))
        return name

    def constant(self, values: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(onnx.numpy_helper.from_array(np.asarray(values), name))
        return name

    def values(self, index: int) -> Any:
        tensor = self.graph.tensors[index]
        data = self.model.buffers[tensor.buffer].data
        return None if data is None else data.view(TYPES[tensor.type]).reshape(tensor.shape)

    def quantisation(self, index: int) -> tuple[Any, Any]:
        tensor = self.graph.tensors[index]
        shift = 128 if TYPES[tensor.type] == np.int8 else 0
        return tensor.quantization.scale[0], np.uint8(tensor.quantization.zeroPoint[0] + shift)

    def read(self, index: int, order: tuple[int, ...] | None = None) -> str:
        """The real values of a tensor. `order` brings a constant's filters to its first axis."""
        tensor, values = self.graph.tensors[index], self.values(index)
        if TYPES[tensor.type] == np.float32:
            return f"tensor{index}"
        if values is None:
            return self.node("DequantizeLinear", f"tensor{index}", *self.quantisation(index))
        scales, zeros = tensor.quantization.scale, tensor.quantization.zeroPoint
        return self.node(
            "DequantizeLinear",
            values.transpose(order) if order else values,
            scales.squeeze(),
            zeros.astype(values.dtype).squeeze(),
            axis=0,
        )

    def write(self, index: int, real: str, name: str = "") -> str:
        name = name or f"tensor{index}"
        if TYPES[self.graph.tensors[index].type] == np.float32:
            return self.node("Identity", real, name=name)
        return self.node("QuantizeLinear", real, *self.quantisation(index), name=name)

    def window(self, kind: str, op: Any, *weights: str, **attributes: Any) -> None:
        """An operator whose channels come first in ONNX."""
        options, source, result = op.builtinOptions, op.inputs[0], op.outputs[0]
        planar = self.node("Transpose", f"tensor{source}", perm=[0, 3, 1, 2])
        real = self.node(
            kind,
            self.node("DequantizeLinear", planar, *self.quantisation(source)),
            *weights,
            strides=[options.strideH, options.strideW],
            auto_pad="SAME_UPPER" if options.padding == schema.Padding.SAME else "VALID",
            **attributes,
        )
        planar = self.write(result, self.activate(op, real), f"planar{result}")
        self.node("Transpose", planar, perm=[0, 2, 3, 1], name=f"tensor{result}")

    def activate(self, op: Any, real: str) -> str:
        """The output's range holds the upper bounds of ReLU6 and the like."""
        return self.node("Relu", real) if op.builtinOptions.fusedActivationFunction else real

    def convolve(self, op: Any, depthwise: bool) -> None:
        options = op.builtinOptions
        self.window(
            "Conv",
            op,
            self.read(op.inputs[1], (3, 0, 1, 2) if depthwise else (0, 3, 1, 2)),
            *(self.read(i) for i in op.inputs[2:] if i >= 0),
            dilations=[options.dilationHFactor, options.dilationWFactor],
            group=int(self.graph.tensors[op.inputs[0]].shape[3]) if depthwise else 1,
        )

    def real_result(self, kind: str, op: Any) -> str:
        source = op.inputs[0]
        if kind == "FULLY_CONNECTED":
            row = np.array([-1, self.graph.tensors[op.inputs[1]].shape[1]], np.int64)
            flat = self.node("Reshape", f"tensor{source}", row)
            rows = self.node("DequantizeLinear", flat, *self.quantisation(source))
            weights = (self.read(i) for i in op.inputs[1:] if i >= 0)
            return self.activate(op, self.node("Gemm", rows, *weights, transB=1))
        if kind == "ADD":
            return self.activate(op, self.node("Add", *map(self.read, op.inputs)))
        if kind in ("SOFTMAX", "LOG_SOFTMAX"):
            return self.node(kind.title().replace("_", ""), self.read(source))
        if kind in ("QUANTIZE", "DEQUANTIZE"):
            return self.read(source)
        raise NotImplementedError(f"no conversion of {kind} to ONNX")

    def convert_operator(self, op: Any) -> None:
        code = self.model.operatorCodes[op.opcodeIndex]
        kind = OPERATORS[max(code.builtinCode, code.deprecatedBuiltinCode)]
        source, result = f"tensor{op.inputs[0]}", op.outputs[0]
        shape = self.graph.tensors[result].shape.astype(np.int64)
        name = f"tensor{result}"
        if kind.endswith("CONV_2D"):
            self.convolve(op, kind != "CONV_2D")
        elif kind in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
            size = [op.builtinOptions.filterHeight, op.builtinOptions.filterWidth]
            self.window("MaxPool" if "MAX" in kind else "AveragePool", op, kernel_shape=size)
        elif kind == "MEAN" and sorted(self.values(op.inputs[1]) % 4) == [1, 2]:
            planar = self.node("Transpose", source, perm=[0, 3, 1, 2])
            real = self.node("DequantizeLinear", planar, *self.quantisation(op.inputs[0]))
            means = self.write(result, self.node("GlobalAveragePool", real), f"planar{result}")
            self.node("Reshape", means, shape, name=name)
        elif kind == "RESHAPE":
            self.node("Reshape", source, shape, name=name)
        elif kind == "TRANSPOSE":
            self.node("Transpose", source, perm=self.values(op.inputs[1]).tolist(), name=name)
        elif kind == "PAD":
            pads = self.values(op.inputs[1]).T.ravel().astype(np.int64)
            self.node("Pad", source, pads, self.quantisation(result)[1], name=name)
        else:
            self.write(result, self.real_result(kind, op))

    def port(self, index: int) -> Any:
        tensor = self.graph.tensors[index]
        real = TYPES[tensor.type] == np.float32
        kind = onnx.TensorProto.FLOAT if real else onnx.TensorProto.UINT8
        return onnx.helper.make_tensor_value_info(f"tensor{index}", kind, tensor.shape.tolist())

    def convert(self) -> Any:
        for op in self.graph.operators:
            self.convert_operator(op)
        ports = [self.port(self.graph.inputs[0])], [self.port(self.graph.outputs[0])]
        graph = onnx.helper.make_graph(self.nodes, "converted", *ports, self.constants)
        opsets = [onnx.helper.make_opsetid("", 17)]
        return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()


def write_fully_connected(path: Path, weights: Any) -> None:
    """A TFLite model of one int8 layer, scaled so that its outputs spread over their range."""
    filters, inputs = weights.shape
    spread = float(weights[0].std()) * 2 * inputs**0.5
    tensors = [
        schema.TensorT(
            shape=shape,
            type=schema.TensorType.INT8,
            buffer=buffer,
            name=name,
            quantization=schema.QuantizationParametersT(scale=[scale], zeroPoint=[0]),
        )
        for name, shape, buffer, scale in (
            ("input", [1, inputs], 0, 1.0),
            ("weights", [filters, inputs], 1, 1.0),
            ("output", [1, filters], 0, spread),
        )
    ]
    kind = schema.BuiltinOperator.FULLY_CONNECTED
    layer = schema.OperatorT(
        inputs=[0, 1, -1],
        outputs=[2],
        builtinOptionsType=schema.BuiltinOptions.FullyConnectedOptions,
        builtinOptions=schema.FullyConnectedOptionsT(),
    )
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=kind, builtinCode=kind)],
        subgraphs=[schema.SubGraphT(tensors=tensors, inputs=[0], outputs=[2], operators=[layer])],
        buffers=[schema.BufferT(), schema.BufferT(data=weights.view(np.uint8).ravel())],
    )
    builder = flatbuffers.Builder(weights.size + 4096)
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
