"""weft's fetch unit under cocotb. The AXI memory and the monitors are cocotbext-axi's, so they
share nothing with weft's own bench. `run` starts it."""

import json
import os
import random
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge, with_timeout
from cocotbext.axi import AxiReadBus, AxiSlaveRead, AxiStreamBus, AxiStreamSink
from cocotbext.axi.axi_channels import AxiARMonitor

STATUS_REGISTER, STATUS_VALID = 0x10, 1 << 31


class Image:
    """One case's memory. AxiSlaveRead answers SLVERR where `read` raises."""

    base, data = 0, b""

    async def read(self, address: int, length: int) -> bytes:
        if not self.base <= address <= self.base + len(self.data) - length:
            raise IndexError(address)
        return self.data[address - self.base :][:length]


def stalls() -> Iterator[bool]:
    while True:
        yield random.random() < 0.25


async def apb(dut: Any, address: int, value: int | None = None) -> int:
    """One transfer. cocotbext-axi's master gives its address after the setup phase, too late."""
    dut.apb_psel.value, dut.apb_paddr.value = 1, address
    dut.apb_pwrite.value, dut.apb_pwdata.value = value is not None, value or 0
    await RisingEdge(dut.clk)
    dut.apb_penable.value = 1
    await RisingEdge(dut.clk)
    dut.apb_psel.value = dut.apb_penable.value = 0
    assert dut.apb_pready.value and not dut.apb_pslverr.value
    return int(dut.apb_prdata.value)


async def every_case(dut: Any) -> None:
    vectors, dump = Path(os.environ["VECTORS"]), Path(os.environ["DUMP"])
    # Under Verilator, the default search of names finds copies of the ports that ignore writes.
    image, bus = Image(), AxiReadBus.from_prefix(dut, "axi", case_insensitive=False)
    memory = AxiSlaveRead(bus, dut.clk, dut.rst, target=image)
    bursts = AxiARMonitor(bus.ar, dut.clk, dut.rst)
    output = AxiStreamSink(
        AxiStreamBus.from_prefix(dut, "axis", case_insensitive=False), dut.clk, dut.rst
    )
    for channel in memory.ar_channel, memory.r_channel, output:
        channel.set_pause_generator(stalls())

    cocotb.start_soon(Clock(dut.clk, 10, "ns").start())
    dut.rst.value, dut.apb_psel.value, dut.apb_penable.value = 1, 0, 0
    await ClockCycles(dut.clk, 4)
    dut.rst.value = 0

    for case in json.loads((vectors / "manifest.json").read_text())["cases"]:
        name = case["name"]
        image.base = case["stages"]["image"]["address"]
        image.data = (vectors / f"{name}.image.bin").read_bytes()
        for offset, value in struct.iter_unpack(
            "<II", (vectors / f"{name}.registers.bin").read_bytes()
        ):
            await apb(dut, offset, value)

        frame = await with_timeout(output.recv(compact=False), 100, "us")
        status = frame.tuser[-1] >> 1
        await ClockCycles(dut.clk, 4)
        assert await apb(dut, STATUS_REGISTER) == STATUS_VALID | status
        while not bursts.empty():
            burst = bursts.recv_nowait()
            assert int(burst.araddr) % 4096 + 8 * (int(burst.arlen) + 1) <= 4096, burst

        empty = [user & 1 for user in frame.tuser[::8]]
        for stage, values in ("deltas", frame.tdata), ("empty", empty), ("status", [status]):
            (dump / f"{name}.{stage}.hex").write_text("".join(f"{v:02x}\n" for v in values))


test_every_case = cocotb.test()(every_case)
