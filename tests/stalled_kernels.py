"""Real cubins with made-up samples, played through the stand-in for CUPTI."""

import os
import re
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from tests.harness import LIVE, ROOT, Case

NVCC = shutil.which("nvcc")
SOURCE = ROOT / "tests" / "data" / "stalls.cuh"
# Opcodes, as nvdisasm shows them.
FMUL, FADD, FFMA, BAR, EXIT, LDS, RED = 0x20, 0x21, 0x23, 0x11d, 0x14d, 0x184, 0x1a6
SAMPLES = 1_000_000
H200 = """UPDATE device SET name = 'NVIDIA H200', sms = 132, memory_gb_per_s = 4800,
          max_sm_mhz = 1980"""
ALL_BLOCKS = 262144


def line_with(text, source=SOURCE):
    (number,) = [number for number, line in enumerate(source.read_text().splitlines(), 1)
                 if re.search(rf"{text}$", line)]
    return number


def guilty_line(name):
    return line_with(f"// guilty: {name}")


def opcodes_of(cubin, kernel):
    """Up to the last exit."""
    data = cubin.read_bytes()
    start, count, names = struct.unpack_from("<40xQ12xHH", data)
    sections = [struct.unpack_from("<I20xQQ", data, start + 64 * index) for index in range(count)]
    (code,) = [data[offset:offset + size] for name, offset, size in sections
               if data.startswith(f".text.{kernel}\0".encode(), sections[names][1] + name)]
    opcodes = [low & 0x1ff for low, _ in struct.iter_unpack("<QQ", code)]
    return opcodes[:len(opcodes) - opcodes[::-1].index(EXIT)]


@unittest.skipUnless(NVCC, "there is no nvcc")
class Stalled(Case):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="ktrace-cubins-")
        cls.addClassCleanup(scratch.cleanup)
        cls.cubins = Path(scratch.name)
        # One process of the whole machine may sample a GPU, and suites run side by side.
        own_gpu = mock.patch.dict(os.environ, GPU_SERIAL=str(os.getpid()))
        own_gpu.start()
        cls.addClassCleanup(own_gpu.stop)

    def setUp(self):
        super().setUp()
        self.compile()

    def compile(self, *options, source=SOURCE, lines=True):
        options = [*(options or ["-arch=sm_90"]), *["-lineinfo"] * lines]
        is_shared = source == SOURCE
        self.cubin = (self.cubins if is_shared else self.folder) / f"{''.join(options)}.cubin"
        if not is_shared or not self.cubin.exists():
            subprocess.run([NVCC, "-cubin", "-w", "-x", "cu", *options, "-o", self.cubin, source],
                           check=True)

    def offsets(self, kernel, opcode):
        return [16 * at for at, each in enumerate(opcodes_of(self.cubin, kernel)) if each == opcode]

    def profile(self, kernel, issue_rate, *waits, warps=8):
        """All instructions are issued alike. A wait is (offsets, state, its share of the waits)."""
        count = len(opcodes_of(self.cubin, kernel))
        selected = SAMPLES * issue_rate / warps
        issued = [(kernel, 16 * at, "selected", round(selected / count), 0) for at in range(count)]
        return issued + [
            (kernel, offset, state, round((SAMPLES - selected) * share / len(offsets)),
             round(SAMPLES * (1 - issue_rate) * share / len(offsets)))
            for offsets, state, share in waits for offset in offsets]

    def write(self, samples, launches):
        for name, rows in ("samples.txt", samples), ("launches.txt", launches):
            (self.folder / name).write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))

    def play(self, *steps, options=("--stalls",), trace="trace.db", **env):
        result = self.ktrace("run", "-o", trace, *options, LIVE,
                             *(steps or ["init", "module", "launches=20", "samples"]),
                             env={"MODULE": self.cubin} | env)
        self.change(trace, H200)
        return result

    def record(self, samples, blocks=ALL_BLOCKS, threads=256, trace="trace.db"):
        """Twenty launches of the first sample's kernel."""
        self.write(samples, [(samples[0][0], blocks, threads, 20000, 13)])
        self.play(trace=trace)

    def strided(self):
        """The shares are those of such a kernel on an H200."""
        return self.profile("strided", 0.06,
                            (self.offsets("strided", FADD), "long_scoreboard", 0.78),
                            (self.offsets("strided", EXIT), "drain", 0.22))
