"""Random TFLite models of one operator each, for compare_tflite.py."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
from tensorflow.lite.python import schema_py_generated as schema
from tensorflow.lite.tools import flatbuffer_utils

Array = npt.NDArray[Any]
Quantisation = tuple[Any, Any]  # scales and zero points


def random_array(random: np.random.Generator, shape: Sequence[int], dtype: Any) -> Array:
    if dtype == np.float32:
        return random.uniform(-1, 1, shape).astype(np.float32)
    limits = np.iinfo(dtype)
    return np.asarray(random.integers(limits.min, limits.max, shape, dtype, endpoint=True))


def options(kind: str, **fields: Any) -> Any:
    result = getattr(schema, f"{kind}OptionsT")()
    vars(result).update(fields)
    return result


class Editor:
    """Appends to a model's main subgraph. Outputs have no shape: TFLite and weft derive it."""

    def __init__(self, model: Any = None) -> None:
        if model is None:
            model = schema.ModelT()
            model.version, model.buffers, model.operatorCodes = 3, [schema.BufferT()], []
            model.subgraphs = [schema.SubGraphT()]
            model.subgraphs[0].tensors, model.subgraphs[0].operators = [], []
        self.model, self.graph = model, model.subgraphs[0]

    def tensor(
        self, dtype: Any, quantisation: Quantisation | None = None, shape: Sequence[int] = ()
    ) -> int:
        tensor = schema.TensorT()
        tensor.name, tensor.shape = f"t{len(self.graph.tensors)}", list(shape)
        tensor.type = getattr(schema.TensorType, np.dtype(dtype).name.upper())
        if quantisation is not None:
            tensor.quantization = schema.QuantizationParametersT()
            scales, zero_points = np.broadcast_arrays(*map(np.atleast_1d, quantisation))
            tensor.quantization.scale = scales.tolist()
            tensor.quantization.zeroPoint = zero_points.tolist()
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def constant(self, values: Array, quantisation: Quantisation | None = None) -> int:
        index = self.tensor(values.dtype, quantisation, values.shape)
        self.graph.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(schema.BufferT())
        self.model.buffers[-1].data = np.frombuffer(values.tobytes(), np.uint8)
        return index

    def operator(
        self, name: str, inputs: list[int], outputs: list[int], settings: Any = None
    ) -> list[int]:
        code, operator = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode = getattr(schema.BuiltinOperator, name)
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        operator.opcodeIndex = len(self.model.operatorCodes)
        operator.inputs, operator.outputs = inputs, outputs
        if settings is not None:
            kind = type(settings).__name__.removesuffix("T")
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
            operator.builtinOptions = settings
        self.model.operatorCodes.append(code)
        self.graph.operators.append(operator)
        return outputs

    def finish(self, outputs: list[int]) -> bytes:
        self.graph.outputs, self.model.signatureDefs = outputs, None
        return bytes(flatbuffer_utils.convert_object_to_bytearray(self.model))


class Case(Editor):
    """A model of the operator `name`, with one input of `dtype`."""

    def __init__(self, name: str, dtype: Any, random: np.random.Generator) -> None:
        super().__init__()
        self.name, self.dtype, self.random = name, dtype, random
        self.lowest = int(np.iinfo(dtype).min)
        self.scale, self.zero_point = self.same = self.quantisation(0.05, spread=20)

    def pick(self, low: int, high: int) -> int:
        return int(self.random.integers(low, high, endpoint=True))

    def flag(self) -> bool:
        return self.pick(0, 1) == 1

    def dims(self, least_rank: int, most_rank: int, largest: int = 6) -> list[int]:
        return [self.pick(1, largest) for _ in range(self.pick(least_rank, most_rank))]

    def quantisation(self, near: float, spread: float = 3) -> tuple[float, int]:
        scale = float(np.float32(near * spread ** self.random.uniform(-1, 1)))
        return scale, self.lowest + self.pick(0, 255)

    def input(self, shape: Sequence[int]) -> int:
        self.graph.inputs = [self.tensor(self.dtype, self.same, shape)]
        return int(self.graph.inputs[0])

    def operand(self, shape: Sequence[int], quantisation: Quantisation) -> int:
        return self.constant(random_array(self.random, shape, self.dtype), quantisation)

    def integers(self, values: Any, dtype: Any = np.int32) -> int:
        return self.constant(np.array(values, dtype))

    def activation(self) -> dict[str, int]:
        return {"fusedActivationFunction": max(self.pick(-2, 3), 0)}

    def emit(
        self, inputs: list[int], output: Quantisation, settings: Any = None, count: int = 1
    ) -> list[int]:
        outputs = [self.tensor(self.dtype, output) for _ in range(count)]
        return self.operator(self.name, inputs, outputs, settings)


def emit_weighted(
    case: Case, x: int, shape: list[int], axis: int, kind: str, **fields: Any
) -> list[int]:
    filters = shape[axis]
    signed = case.dtype == np.int8
    scales = case.random.uniform(0.002, 0.02, filters if signed and case.flag() else 1)
    asymmetric = not signed or (kind != "Conv2D" and case.flag())  # TFLite refuses that one
    weights = case.operand(shape, (scales, case.lowest + case.pick(0, 255) if asymmetric else 0))
    case.graph.tensors[weights].quantization.quantizedDimension = axis
    inputs = [x, weights]
    if kind == "Conv2D" or case.pick(0, 3) > 0:
        bias = case.random.integers(-9000, 9000, filters, np.int32)
        inputs.append(case.constant(bias, (scales * case.scale, 0)))
    output = case.quantisation(case.scale * float(np.sqrt(np.prod(shape) / filters)) * 2)
    return case.emit(inputs, output, options(kind, **fields, **case.activation()))


def window(case: Case, spans: list[int], channels: int) -> tuple[int, dict[str, int]]:
    valid = case.flag()
    size = [case.pick(1, 9) + (span - 1) * valid for span in spans]
    fields = {"padding": int(valid), "strideH": case.pick(1, 4), "strideW": case.pick(1, 4)}
    return case.input([case.pick(1, 3), *size, channels]), fields


def convolution(case: Case) -> list[int]:
    kernel, dilation, channels = case.dims(2, 2, 5), case.dims(2, 2, 3), case.pick(1, 20)
    spans = [(k - 1) * d + 1 for k, d in zip(kernel, dilation, strict=True)]
    x, fields = window(case, spans, channels)
    fields |= {"dilationHFactor": dilation[0], "dilationWFactor": dilation[1]}
    if case.name == "CONV_2D":
        return emit_weighted(case, x, [case.pick(1, 20), *kernel, channels], 0, "Conv2D", **fields)
    fields["depthMultiplier"] = case.pick(1, 3)
    shape = [1, *kernel, channels * fields["depthMultiplier"]]
    return emit_weighted(case, x, shape, 3, "DepthwiseConv2D", **fields)


def fully_connected(case: Case) -> list[int]:
    shape = [case.pick(1, 70), case.pick(1, 70)]
    x = case.input([*case.dims(1, 3), shape[1]])
    return emit_weighted(case, x, shape, 0, "FullyConnected", keepNumDims=case.flag())


def pool(case: Case) -> list[int]:
    height, width = case.dims(2, 2)
    x, fields = window(case, [height, width], case.pick(1, 70))
    fields |= {"filterHeight": height, "filterWidth": width, **case.activation()}
    return case.emit([x], case.same, options("Pool2D", **fields))


def binary(case: Case) -> list[int]:
    shape = case.dims(1, 4, 9)
    shapes = [[n if case.pick(0, 3) else 1 for n in shape[case.pick(0, k) :]] for k in (0, 4)]
    if case.name in ("MAXIMUM", "MINIMUM"):
        return case.emit([case.input(shapes[0]), case.operand(shapes[1], case.same)], case.same)
    second = case.quantisation(0.01 if case.name == "PRELU" else case.scale)
    first_shape = shape if case.name == "PRELU" else shapes[0]
    inputs = [case.input(first_shape), case.operand(shapes[1], second)]
    product = case.name in ("MUL", "SQUARED_DIFFERENCE")
    output = case.quantisation(case.scale * (second[0] * 150 if product else 2))
    if case.name in ("PRELU", "SQUARED_DIFFERENCE"):
        return case.emit(inputs, output)
    settings = options(case.name.capitalize(), **case.activation())
    return case.emit(inputs[:: 1 if case.flag() else -1], output, settings)


def reduction(case: Case) -> list[int]:
    shape = case.dims(1, 5, 8)
    x, axes = case.input(shape), [case.pick(-len(shape), len(shape) - 1) for _ in case.dims(1, 3)]
    if case.name.startswith("ARG_"):
        dtype, code = (np.int32, 2) if case.flag() else (np.int64, 4)
        settings = options(case.name.title().replace("_", ""), outputType=code)
        return case.operator(case.name, [x, case.integers(axes[0])], [case.tensor(dtype)], settings)
    rescaled = case.name == "SUM" or (case.name == "MEAN" and case.flag())
    output = case.quantisation(case.scale * (8 if case.name == "SUM" else 1))
    settings = options("Reducer", keepDims=case.flag())
    return case.emit([x, case.integers(axes)], output if rescaled else case.same, settings)


def unary(case: Case) -> list[int]:
    fixed = {"LOGISTIC": (1 / 256, case.lowest), "TANH": (1 / 128, case.lowest + 128)}
    slope = options("LeakyRelu", alpha=case.random.uniform(-0.5, 1.5))
    output = fixed.get(case.name, case.quantisation(case.scale))
    return case.emit([case.input([1, 1000])], output, slope if case.name == "LEAKY_RELU" else None)


def softmax(case: Case) -> list[int]:
    x = case.input([*case.dims(1, 3), case.pick(1, 20 if case.flag() else 400)])
    if case.name == "LOG_SOFTMAX":
        return case.emit([x], (1 / 16, case.lowest + 255))
    return case.emit([x], (1 / 256, case.lowest), options("Softmax", beta=case.pick(1, 4) / 2))


def conversions(case: Case) -> list[int]:
    other = np.int8 if case.flag() else np.uint8
    scale, zero_point = case.quantisation(case.scale)
    zero_point += int(np.iinfo(other).min) - case.lowest
    x = case.operator(
        "QUANTIZE", [case.input([1, 1000])], [case.tensor(other, (scale, zero_point))]
    )
    x = case.operator("DEQUANTIZE", x, [case.tensor(np.float32)])
    return case.emit(x, (scale * 2, case.zero_point))


def resize(case: Case) -> list[int]:
    mode = case.pick(0, 2)
    kind = case.name.title().replace("_", "")
    inputs = [case.input(case.dims(4, 4, 9)), case.integers(case.dims(2, 2, 20))]
    settings = options(kind, alignCorners=mode == 1, halfPixelCenters=mode == 2)
    return case.emit(inputs, case.same, settings)


def pad(case: Case) -> list[int]:
    shape = case.dims(1, 5)
    amounts = case.random.integers(0, 3, (len(shape), 2))
    inputs = [case.input(shape), case.integers(amounts, np.int32 if case.flag() else np.int64)]
    return case.emit(inputs + [case.operand([], case.same)] * (case.name == "PADV2"), case.same)


def transpose(case: Case) -> list[int]:
    shape = case.dims(1, 5, 4)
    order = case.integers(case.random.permutation(len(shape)))
    return case.emit([case.input(shape), order], case.same)


def blocks(case: Case) -> list[int]:
    (n, h, w, c), b = case.dims(4, 4, 4), case.pick(1, 3)
    shape = [n, h * b, w * b, c] if case.name == "SPACE_TO_DEPTH" else [n, h, w, c * b * b]
    settings = options(case.name.title().replace("_", ""), blockSize=b)
    return case.emit([case.input(shape)], case.same, settings)


def batches(case: Case) -> list[int]:
    block, sides = case.dims(1, 2, 3), case.dims(2, 2, 4)
    margins = [[case.pick(0, 1), case.pick(0, 1)] for _ in block]
    if case.name == "SPACE_TO_BATCH_ND":
        size = [(n + 2) * b - sum(m) for n, b, m in zip(sides, block, margins, strict=False)]
        shape = [case.pick(1, 2), *size, case.pick(1, 4)]
    else:
        size = [n + 2 for n in sides[: len(block)]]
        shape = [case.pick(1, 2) * int(np.prod(block)), *size, case.pick(1, 4)]
    return case.emit([case.input(shape), case.integers(block), case.integers(margins)], case.same)


def join(case: Case) -> list[int]:
    shape = case.dims(1, 4)
    axis, inputs = case.pick(-len(shape), len(shape) - 1), [case.input(shape)]
    if case.name == "PACK":
        inputs.append(case.operand(shape, case.same))
        return case.emit(inputs, case.same, options("Pack", valuesCount=2, axis=axis))
    for shape[axis] in case.dims(1, 3):
        rescaled = case.dtype == np.uint8 and case.flag()
        inputs.append(case.operand(shape, case.quantisation(case.scale) if rescaled else case.same))
    return case.emit(inputs, case.same, options("Concatenation", axis=axis))


def split(case: Case) -> list[int]:
    shape, sizes = case.dims(2, 4), case.dims(1, 4)
    axis, count = case.pick(-len(shape), len(shape) - 1), len(sizes)
    shape[axis] = {"UNPACK": count, "SPLIT": count * sizes[0], "SPLIT_V": sum(sizes)}[case.name]
    x = case.input(shape)
    if case.name == "UNPACK":
        return case.emit([x], case.same, options("Unpack", num=count, axis=axis), count)
    if case.name == "SPLIT":
        settings = options("Split", numSplits=count)
        return case.emit([case.integers(axis), x], case.same, settings, count)
    sizes[case.pick(0, count - 1)] = -1
    inputs = [x, case.integers(sizes), case.integers(axis)]
    return case.emit(inputs, case.same, options("SplitV", numSplits=count), count)


def take(case: Case) -> list[int]:
    shape = case.dims(1, 4, 8)
    x, starts = case.input(shape), [case.pick(0, n - 1) for n in shape]
    if case.name == "SLICE":
        counts = [case.pick(0, n - start) or -1 for n, start in zip(shape, starts, strict=True)]
        return case.emit([x, case.integers(starts), case.integers(counts)], case.same)
    steps = [case.pick(1, 3) * (1 if case.flag() else -1) for _ in shape]
    entries = [
        (start - n * case.flag(), start + step * case.pick(1, 4) - n * (step < 0), step)
        for n, start, step in zip(shape, starts, steps, strict=True)
    ][: case.pick(1, 4)]
    forwards = sum((step > 0) << i for i, step in enumerate(steps[: len(entries)]))
    masks = {f"{name}Mask": case.pick(0, 15) % 2 ** len(entries) for name in ("begin", "end")}
    settings = options("StridedSlice", shrinkAxisMask=case.pick(0, 15) & forwards, **masks)
    return case.emit([x, *map(case.integers, zip(*entries, strict=True))], case.same, settings)


GENERATORS: dict[Callable[[Case], list[int]], str] = {
    convolution: "CONV_2D DEPTHWISE_CONV_2D",
    fully_connected: "FULLY_CONNECTED",
    pool: "AVERAGE_POOL_2D MAX_POOL_2D",
    binary: "ADD SUB MUL SQUARED_DIFFERENCE PRELU MAXIMUM MINIMUM",
    reduction: "MEAN SUM REDUCE_MAX REDUCE_MIN ARG_MAX ARG_MIN",
    unary: "RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 LEAKY_RELU HARD_SWISH GELU EXP LOGISTIC TANH",
    softmax: "SOFTMAX LOG_SOFTMAX",
    conversions: "QUANTIZE",
    resize: "RESIZE_NEAREST_NEIGHBOR RESIZE_BILINEAR",
    pad: "PAD PADV2",
    transpose: "TRANSPOSE",
    blocks: "SPACE_TO_DEPTH DEPTH_TO_SPACE",
    batches: "SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND",
    join: "CONCATENATION PACK",
    split: "SPLIT SPLIT_V UNPACK",
    take: "SLICE STRIDED_SLICE",
}
# TFLite has no uint8 form of the first two, and its int8 SUM reads the input as uint8.
ONLY_TYPE = {"SQUARED_DIFFERENCE": np.int8, "EXP": np.int8, "SUM": np.uint8}


def models(count: int, seed: int) -> Iterator[tuple[str, bytes]]:
    """`count` models of each operator, int8 and uint8 in turn."""
    for generate, names in GENERATORS.items():
        for name in names.split():
            for index in range(count):
                random = np.random.default_rng([seed, index, *name.encode()])
                case = Case(name, ONLY_TYPE.get(name, np.uint8 if index % 2 else np.int8), random)
                yield f"{name}-{index}", case.finish(generate(case))
