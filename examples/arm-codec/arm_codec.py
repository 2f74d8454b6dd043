#!/usr/bin/env python3
"""Arm's Ethos-U weight codec as a scheme for weft measure and weft sweep.

    pip install ethos-u-vela==3.10.0 'numpy<2'   # its codec is compiled against NumPy 1
    weft measure model.tflite --command 'arm=python3 examples/arm-codec/arm_codec.py'

It turns a tensor's deltas on standard input into a stream, and with -d does the reverse. The deltas
stay in weft's stream order; Vela would first reorder them for a particular NPU.
"""

import os
import sys
from array import array

from ethosu import mlw_codec


def main() -> None:
    data = sys.stdin.buffer.read()
    if sys.argv[1:] == ["-d"]:
        count = int(os.environ["WEFT_ROWS"]) * int(os.environ["WEFT_COLUMNS"])
        deltas = mlw_codec.decode(bytearray(data))[:count]
        sys.stdout.buffer.write(array("b", deltas).tobytes())
    else:
        sys.stdout.buffer.write(mlw_codec.encode(array("b", data).tolist()))


if __name__ == "__main__":
    main()
