"""Times the host codec and engine beside their peers. scripts/bench builds and runs it."""

import argparse
import ctypes as c
import os
import statistics
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
RUN = c.CFUNCTYPE(None, c.c_void_p)
ERROR_BYTES = 1024

# Image size, input and output channels, kernel, stride, depthwise.
LAYERS = [
    (56, 64, 64, 3, 1, False),
    (28, 128, 128, 3, 1, False),
    (14, 256, 256, 3, 1, False),
    (7, 512, 512, 3, 1, False),
    (224, 3, 64, 7, 2, False),
    (56, 64, 256, 1, 1, False),
    (56, 128, 128, 3, 1, True),
    (37, 50, 75, 3, 2, False),
    (29, 72, 72, 5, 1, True),
]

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
        for name in ("open_model", "open_layer", "input", "output"):
            getattr(self.c, f"bench_{name}").restype = c.c_void_p
        self.c.bench_race_codecs.restype = c.c_bool
        self.c.bench_prune.restype = c.c_bool
        self.c.bench_stream_bytes.restype = self.c.bench_arm_bytes.restype = c.c_size_t
        self.c.weft_host_tier.restype = c.c_char_p

    @contextmanager
    def network(self, source: Path | tuple[int, ...]) -> Iterator[c.c_void_p]:
        error = c.create_string_buffer(ERROR_BYTES)
        if isinstance(source, Path):
            model = source.read_bytes()
            network = c.c_void_p(self.c.bench_open_model(model, c.c_size_t(len(model)), error))
        else:
            network = c.c_void_p(self.c.bench_open_layer(*source, error))
        if not network:
            sys.exit(f"{source}: {error.value.decode()}")
        yield network
        self.c.bench_close(network)

    def prune(self, network: c.c_void_p, sparsity: float, group: int) -> None:
        if not self.c.bench_prune(network, c.c_double(sparsity), group):
            sys.exit(f"cannot prune {sparsity} of the groups of {group}")

    def tensor(self, network: c.c_void_p, which: str, dtype: Any) -> Any:
        size = c.c_size_t()
        address = getattr(self.c, f"bench_{which}")(network, c.byref(size))
        return np.frombuffer((c.c_char * size.value).from_address(address), dtype)  # type: ignore[call-overload,unused-ignore]

    def race(self, calls: Sequence[Callable[[], object]]) -> list[float]:
        """Every contestant pays for the same call from C to Python and back."""
        runs = [RUN(lambda _, call=call: call()) for call in calls]
        contestants = (Contestant * len(runs))(*(Contestant(run) for run in runs))
        self.c.weft_race(contestants, c.c_size_t(len(runs)), self.budget)
        return [contestant.seconds for contestant in contestants]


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


def race_model(host: Host, model: Path) -> list[float] | None:
    """Seconds for weft, the reference kernels and XNNPACK; None if TFLite refuses the model."""
    import tensorflow as tf

    kinds = tf.lite.experimental.OpResolverType
    try:
        peers = [
            tf.lite.Interpreter(str(model), num_threads=1, experimental_op_resolver_type=kind)
            for kind in (kinds.BUILTIN_REF, kinds.AUTO)
        ]
    except ValueError:
        return None
    source, result = peers[0].get_input_details()[0], peers[0].get_output_details()[0]
    values = np.random.default_rng(1).integers(0, 256, source["shape"]).astype(source["dtype"])
    for peer in peers:
        peer.allocate_tensors()
        peer.set_tensor(source["index"], values)
    with host.network(model) as network:
        host.tensor(network, "input", source["dtype"])[:] = values.ravel()
        host.c.bench_infer(network)
        peers[0].invoke()
        expected = peers[0].get_tensor(result["index"]).ravel()
        if not np.allclose(
            host.tensor(network, "output", result["dtype"]), expected, rtol=0, atol=1e-5
        ):
            sys.exit(f"{model}: the output differs from that of the reference kernels")
        return host.race([lambda: host.c.bench_infer(network), *(peer.invoke for peer in peers)])


def models(host: Host, options: argparse.Namespace) -> None:
    print("\nOne inference in microseconds, and weft's speed over TFLite's")
    print(f"{'model':28}     weft  reference    XNNPACK  x reference  x XNNPACK")
    ratios = []
    for model in options.models:
        seconds = race_model(host, model)
        if seconds is None:
            print(f"{model.stem:28}TFLite cannot load it")
            continue
        weft, reference, xnnpack = (1e6 * time for time in seconds)
        ratios.append(xnnpack / weft)
        print(
            f"{model.stem:28}{weft:9.1f}{reference:11.0f}{xnnpack:11.1f}"
            f"{reference / weft:13.0f}{ratios[-1]:11.2f}"
        )
    if ratios:
        print(f"{'geometric mean':72}{statistics.geometric_mean(ratios):11.2f}")


def layers(host: Host, _: argparse.Namespace) -> None:
    print("\nSingle layers", flush=True)
    for layer in LAYERS:
        with host.network(layer) as network:
            host.c.bench_print_layers(network, c.c_double(host.budget.value / 10))


def profile(host: Host, options: argparse.Namespace) -> None:
    for model in options.models:
        print(f"\n{model.stem}", flush=True)
        with host.network(model) as network:
            host.c.bench_print_layers(network, host.budget)


def main() -> None:
    parts = {"all": [codec, models, layers]} | {
        f.__name__: [f] for f in (codec, sizes, models, layers, profile)
    }
    parser = argparse.ArgumentParser(prog="scripts/bench", description="Times the host kernels.")
    parser.add_argument("part", nargs="?", choices=parts, default="all")
    parser.add_argument(
        "models", nargs="*", type=Path, help="default: $WEFT_SHARED/models/*int8.tflite"
    )
    parser.add_argument("--library", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--scheme", default="header-body")
    parser.add_argument("--subset", type=int, choices=(4, 8, 16), default=8)
    parser.add_argument("--sparsity", type=float, default=0.0, help="prunes first, for codec")
    parser.add_argument("--group", type=int, default=1, help="weights that fall together")
    parser.add_argument("--seconds", type=float, default=1.0, help="for each row")
    options = parser.parse_intermixed_args()
    shared = ROOT / os.environ.get("WEFT_SHARED", "../shared")
    options.models = options.models or sorted(shared.glob("models/*int8.tflite"))
    if not options.models and options.part != "layers":
        parser.error("name some .tflite models, or set WEFT_SHARED")
    for model in options.models:
        if not model.is_file():
            parser.error(f"{model} is not a file")
    host = Host(options.library, options.seconds)
    print(f"Tier {host.c.weft_host_tier().decode()}, one thread")
    for part in parts[options.part]:
        part(host, options)


if __name__ == "__main__":
    main()
