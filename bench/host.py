"""Times the host codec and engine beside their peers. scripts/bench builds and runs it."""

import argparse
import ctypes as c
import functools
import math
import os
import statistics
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import peers

ROOT = Path(__file__).resolve().parent.parent
RUN = c.CFUNCTYPE(None, c.c_void_p)
ERROR_BYTES = 1024

MODEL_PEERS = ("reference", "LiteRT", "ORT")

# Image size, input and output channels, kernel, stride, depthwise.
RESNET = [(56 >> i, 64 << i, 64 << i, 3, 1, False) for i in range(4)] + [(56, 64, 256, 1, 1, False)]
OTHERS = [
    (37, 48, 80, 3, 2, False),
    (19, 96, 40, 3, 1, False),
    (40, 32, 24, 3, 1, False),
    (28, 512, 128, 1, 1, False),
    (14, 256, 1024, 1, 1, False),
    (17, 160, 200, 1, 1, False),
]
NARROW = [(37, 50, 75, 3, 2, False), (64, 16, 8, 3, 1, False), (56, 144, 24, 1, 1, False)]
DEPTHWISE = [(56, 128, 1), (112, 96, 2), (14, 576, 1), (45, 24, 1)]

# The percentage of groups of 16 that are empty, and the layers.
LAYERS = {
    "Dense layers of ResNet": (0, [*RESNET, (224, 3, 64, 7, 2, False)]),
    "Other dense layers": (0, OTHERS + NARROW),
    "Depthwise": (
        0,
        [(size, n, n, 3, stride, True) for size, n, stride in DEPTHWISE]
        + [(29, 72, 72, 5, 1, True)],
    ),
    "Layers of ResNet with 75% of groups empty": (75, RESNET),
    "Other layers with 75% of groups empty": (75, OTHERS),
    "Layers with 50% of groups empty": (50, RESNET + OTHERS[:2]),
}

# Filters and inputs.
MATRICES = [(12288, 16384), (50257, 768), (1000, 2048)]

# Sparsity and group size.
PRUNINGS = {
    "as published": (0.0, 1),
    "50% pruned, unstructured": (0.5, 1),
    "50% pruned, groups of 8": (0.5, 8),
    "75% pruned, groups of 16": (0.75, 16),
}


class Contestant(c.Structure):
    """A weft_contestant of timing.h."""

    _fields_ = [
        ("run", RUN),
        ("context", c.c_void_p),
        ("seconds", c.c_double),
        ("calls", c.c_size_t),
    ]


class Host:
    """The functions of host.h."""

    def __init__(self, library: Path, seconds: float) -> None:
        self.c = c.CDLL(str(library))
        self.budget = c.c_double(seconds)
        for name in ("open_model", "open_layer", "input", "output", "dnnl_open", "dnnl_run"):
            getattr(self.c, f"bench_{name}").restype = c.c_void_p
        self.c.bench_race_codecs.restype = c.c_bool
        self.c.bench_prune.restype = c.c_bool
        self.c.bench_stream_bytes.restype = self.c.bench_arm_bytes.restype = c.c_size_t
        self.c.bench_set_threads.restype = c.c_bool
        self.c.bench_macs.restype = c.c_uint64
        for name in ("weft_host_tier", "bench_kernel", "bench_input_type", "bench_output_type"):
            getattr(self.c, name).restype = c.c_char_p

    @contextmanager
    def network(self, source: Path | tuple[int, ...]) -> Iterator[c.c_void_p]:
        error = c.create_string_buffer(ERROR_BYTES)
        if isinstance(source, Path):
            network = c.c_void_p(self.c.bench_open_model(bytes(source), error))
        else:
            network = c.c_void_p(self.c.bench_open_layer(*source, error))
        if not network:
            sys.exit(f"{source}: {error.value.decode()}")
        values, random = self.tensor(network, "input"), np.random.default_rng(1)
        values[:] = random.integers(0, 256, values.size).astype(values.dtype)
        yield network
        self.c.bench_close(network)

    @contextmanager
    def dnnl(self, network: c.c_void_p) -> Iterator[peers.Peer]:
        peer = c.c_void_p(self.c.bench_dnnl_open(network))
        ours = self.tensor(network, "output")
        yield peers.Peer(
            lambda: self.c.bench_dnnl_run(peer),
            lambda: np.frombuffer(c.string_at(self.c.bench_dnnl_run(peer), ours.size), ours.dtype),
        )
        self.c.bench_dnnl_close(peer)

    def dot_limit(self) -> float:
        """Multiplications a second."""
        loop = getattr(self.c, f"weft_{self.c.weft_host_tier().decode()}_dot_limit")
        return float(loop() / self.race([loop])[0])

    def prune(self, network: c.c_void_p, sparsity: float, group: int) -> None:
        if not self.c.bench_prune(network, c.c_double(sparsity), group):
            sys.exit(f"cannot prune {sparsity} of the groups of {group}")

    def tensor(self, network: c.c_void_p, which: str) -> Any:
        dtype = getattr(self.c, f"bench_{which}_type")(network).decode()
        size = c.c_size_t()
        address = getattr(self.c, f"bench_{which}")(network, c.byref(size))
        return np.frombuffer((c.c_char * size.value).from_address(address), dtype)  # type: ignore[call-overload,unused-ignore]

    def race(self, calls: Sequence[Callable[[], object]]) -> list[float]:
        """Every contestant pays for the same call from C to Python and back."""
        runs = [RUN(lambda _, call=call: call()) for call in calls]
        contestants = (Contestant * len(runs))(*(Contestant(run) for run in runs))
        self.c.weft_race(contestants, c.c_size_t(len(runs)), self.budget)
        return [contestant.seconds for contestant in contestants]


def columns(cells: Iterable[str]) -> str:
    return "".join(f"{cell:>11}" for cell in cells)


def arm_codec() -> Any:
    """A bench_arm_codec of host.h."""
    from ethosu import mlw_codec

    vela = c.CDLL(mlw_codec.__file__)
    return (c.c_void_p * 2)(*(c.cast(f, c.c_void_p) for f in (vela.mlw_encode, vela.mlw_decode)))


def sizes(host: Host, options: argparse.Namespace) -> None:
    arm = arm_codec()
    schemes = ("raw", "header-body", "class-offset", "auto")
    for title, pruning in PRUNINGS.items():
        print(f"\nWeights {title}: Arm's bytes, and weft's over them")
        print(f"{'model':28}{'Arm':>9}" + "".join(f"{scheme:>14}" for scheme in schemes))
        rows = []
        for model in options.models:
            with host.network(model) as network:
                host.prune(network, *pruning)
                theirs = host.c.bench_arm_bytes(network, arm)
                ours = [host.c.bench_stream_bytes(network, scheme.encode()) for scheme in schemes]
            if 0 in (theirs, *ours):
                sys.exit(f"{model}: a codec failed")
            rows.append([size / theirs for size in ours])
            print(f"{model.stem:28}{theirs:9}" + "".join(f"{ratio:14.4f}" for ratio in rows[-1]))
        means = map(statistics.geometric_mean, zip(*rows, strict=True))
        print(f"{'geometric mean':37}" + "".join(f"{mean:14.4f}" for mean in means))


def codec(host: Host, options: argparse.Namespace) -> None:
    arm = arm_codec()
    print(f"\n{options.scheme}, m = {options.subset}, in 10^9 weights a second and as ratios")
    print(f"{'model':28}  decode  x zstd   x Arm  x memcpy   encode   x Arm")
    for model in options.models:
        rates = (c.c_double * 6)()
        with host.network(model) as network:
            host.prune(network, options.sparsity, options.group)
            if not host.c.bench_race_codecs(
                network, options.scheme.encode(), options.subset, arm, host.budget, rates
            ):
                sys.exit(f"{model}: no round trip with scheme {options.scheme}")
        decode, zstd, arm_decode, copy, encode, arm_encode = rates
        print(
            f"{model.stem:28}{decode / 1e9:8.1f}{decode / zstd:8.1f}{decode / arm_decode:8.0f}"
            f"{decode / copy:10.2f}{encode / 1e9:9.2f}{encode / arm_encode:8.0f}"
        )


def on_reference_kernels(model: Path, values: Any) -> peers.Peer:
    import tensorflow as tf

    kind = tf.lite.experimental.OpResolverType.BUILTIN_REF
    lite = tf.lite.Interpreter(str(model), num_threads=1, experimental_op_resolver_type=kind)
    return peers.on_interpreter(lite, values)


def open_peers(model: Path, values: Any) -> dict[str, peers.Peer]:
    """Those that take the model."""
    found = {}
    for name, start in zip(
        MODEL_PEERS, (on_reference_kernels, peers.on_litert, peers.on_onnx_runtime), strict=True
    ):
        if model.suffix == ".tflite" or start is peers.on_onnx_runtime:
            try:
                found[name] = start(model, values)
            except (ValueError, NotImplementedError) as error:
                print(f"{model.stem}: {name}: {str(error).splitlines()[0][:100]}", file=sys.stderr)
    return found


def distance(ours: Any, theirs: Any) -> float:
    """The largest difference, as a share of the range of the outputs."""
    scale = 255 if ours.itemsize == 1 else np.abs(ours).max()
    return float(np.abs(ours.astype(float) - theirs).max() / scale)


def race_peers(
    host: Host, network: c.c_void_p, rivals: dict[str, peers.Peer]
) -> tuple[float, dict[str, float], float]:
    """Microseconds for weft and each rival, and how far their outputs are from weft's."""
    host.c.bench_infer(network)
    ours, furthest = host.tensor(network, "output"), 0.0
    for name, rival in rivals.items():
        rival.run()
        furthest = max(furthest, distance(ours, rival.output()))
        if name == "reference" and distance(ours, rival.output()) > 1e-5:
            sys.exit("weft's output differs from that of the reference kernels")
    seconds = host.race(
        [functools.partial(host.c.bench_infer, network), *(r.run for r in rivals.values())]
    )
    weft, *others = (1e6 * each for each in seconds)
    return weft, dict(zip(rivals, others, strict=True)), furthest


def print_summary(ratios: Sequence[float]) -> None:
    if ratios:
        print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


def models(host: Host, options: argparse.Namespace) -> None:
    print("\nOne inference in microseconds; peers run their own best instruction set")
    print(f"{'model':28}     weft{columns(MODEL_PEERS)}  x reference  x best  outputs differ")
    ratios = []
    for model in options.models:
        with host.network(model) as network:
            weft, times, furthest = race_peers(
                host, network, open_peers(model, host.tensor(network, "input"))
            )
        row = columns(f"{times[name]:.1f}" if name in times else "-" for name in MODEL_PEERS)
        reference = f"{times.pop('reference') / weft:.0f}" if "reference" in times else "-"
        if times:
            ratios.append(min(times.values()) / weft)
            print(
                f"{model.stem:28}{weft:9.1f}{row}{reference:>13}{ratios[-1]:8.2f}{furthest:16.1%}"
            )
    print_summary(ratios)


def layers(host: Host, _: argparse.Namespace) -> None:
    limit = host.dot_limit()
    print(f"\nThe limit of this tier's dot products is {2e-9 * limit:.0f} GOP/s")
    for title, (percent, shapes) in LAYERS.items():
        print(f"\n{title}, in microseconds")
        print(f"{'layer':32}kernel         weft   oneDNN  x oneDNN  x limit  outputs differ")
        ratios = []
        for shape in shapes:
            with host.network((*shape, percent)) as network, host.dnnl(network) as rival:
                weft, times, furthest = race_peers(host, network, {"oneDNN": rival})
                share = host.c.bench_macs(network) / (1e-6 * weft) / limit
                kernel = host.c.bench_kernel(network).decode()
            ratios.append(times["oneDNN"] / weft)
            name = "{3}x{3}/{4} {1} -> {2}, {0}x{0}".format(*shape)
            print(
                f"{name:32}{kernel:10}{weft:9.1f}{times['oneDNN']:9.1f}{ratios[-1]:10.2f}"
                f"{share:9.2f}{furthest:16.1%}"
            )
        print_summary(ratios)


def race_matrix(host: Host, model: Path, weights: int) -> None:
    with host.network(model) as network, host.dnnl(network) as dnnl:
        values = host.tensor(network, "input")
        starts = {"LiteRT": peers.on_litert, "ORT": peers.on_onnx_runtime}
        rivals = {"oneDNN": dnnl} | {name: start(model, values) for name, start in starts.items()}
        weft, times, furthest = race_peers(host, network, rivals)
        bits = 8 * host.c.bench_stream_bytes(network, b"header-body") / weights
        print(
            f"{bits:6.2f} {host.c.bench_kernel(network).decode():9}{weft:9.0f}"
            f"{columns(f'{each:.0f}' for each in times.values())}"
            f"{min(times.values()) / weft:8.2f}{weights * bits / 8e3 / weft:6.0f}{furthest:16.1%}"
        )


def matrices(host: Host, _: argparse.Namespace) -> None:
    print("\nFully connected, one row, in microseconds; bits a weight under header-body")
    names = columns(("oneDNN", "LiteRT", "ORT"))
    print(f"{'layer':16}  bits kernel        weft{names}  x best  GB/s  outputs differ")
    random = np.random.default_rng(1)
    levels = np.rint(random.normal(0, 2.45, 256 * 256)).astype(np.int8)
    for filters, inputs in MATRICES:
        weights = levels[random.integers(0, len(levels), (filters, inputs), np.uint16)]
        print(f"{f'{inputs} -> {filters}':16}", end="")
        with tempfile.TemporaryDirectory() as folder:
            peers.write_fully_connected(Path(folder, "layer.tflite"), weights)
            race_matrix(host, Path(folder, "layer.tflite"), weights.size)


def threads(host: Host, options: argparse.Namespace) -> None:
    print("\nOne inference in microseconds of the wall clock, which needs an idle machine")
    print(f"{'model':28}{columns(('1 thread', f'{options.threads} threads', 'speed-up'))}")
    for model in options.models:
        with host.network(model) as one, host.network(model) as several:
            if not host.c.bench_set_threads(several, options.threads):
                sys.exit(f"cannot use {options.threads} threads")
            best, end = [math.inf, math.inf], time.perf_counter() + options.seconds
            while time.perf_counter() < end:
                for i, network in enumerate((one, several)):
                    infer = functools.partial(host.c.bench_infer, network)
                    best[i] = min(best[i], 1e6 * min(timeit.repeat(infer, number=1, repeat=10)))
            if not np.array_equal(host.tensor(one, "output"), host.tensor(several, "output")):
                sys.exit(f"{model}: threads changed the output")
        row = columns((f"{best[0]:.1f}", f"{best[1]:.1f}", f"{best[0] / best[1]:.2f}"))
        print(f"{model.stem:28}{row}")


def profile(host: Host, options: argparse.Namespace) -> None:
    for model in options.models:
        print(f"\n{model.stem}", flush=True)
        with host.network(model) as network:
            host.c.bench_print_layers(network, host.budget)


def main() -> None:
    parts = {"all": [codec, models, layers, matrices, threads]} | {
        f.__name__: [f] for f in (codec, sizes, models, layers, matrices, threads, profile)
    }
    parser = argparse.ArgumentParser(prog="scripts/bench", description="Times the host kernels.")
    parser.add_argument("part", nargs="?", choices=parts, default="all")
    parser.add_argument(
        "models",
        nargs="*",
        type=Path,
        help="TFLite or ONNX; default: the integer ones in $WEFT_SHARED/models",
    )
    parser.add_argument("--library", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--scheme", default="header-body")
    parser.add_argument("--subset", type=int, choices=(4, 8, 16), default=8)
    parser.add_argument("--sparsity", type=float, default=0.0, help="prunes first, for codec")
    parser.add_argument("--group", type=int, default=1, help="weights that fall together")
    parser.add_argument("--threads", type=int, default=2, help="for threads")
    parser.add_argument("--seconds", type=float, default=1.0, help="for each row")
    options = parser.parse_intermixed_args()
    shared = ROOT / os.environ.get("WEFT_SHARED", "../shared")
    options.models = options.models or sorted(
        path
        for kind in ("int8.tflite", "qdq.onnx", "qoperator.onnx")
        for path in shared.glob(f"models/*{kind}")
    )
    if not options.models and options.part not in ("layers", "matrices"):
        parser.error("name some models, or set WEFT_SHARED")
    for model in options.models:
        if not model.is_file():
            parser.error(f"{model} is not a file")
    host = Host(options.library, options.seconds)
    print(f"Tier {host.c.weft_host_tier().decode()}; one thread unless a column says otherwise")
    for part in parts[options.part]:
        part(host, options)


if __name__ == "__main__":
    main()
