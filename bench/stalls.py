#!/usr/bin/env python3
"""Runs each kernel of tests/data/stalls.cuh on this machine's GPU. Prints what --stalls costs, how
its gain compares with that of the fixed kernel, and the time to an answer beside Nsight Compute."""

import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

from common import BUILD, KTRACE, print_table

PROGRAM = str(BUILD / "tests" / "gpu" / "stalls")
KERNELS = ("strided", "rereading", "atomics", "conflicts", "local", "doubles", "barrier", "chain",
           "blocks")


def run(*command: str) -> tuple[str, float]:
    """Returns its output, and the seconds that it took."""
    start = time.monotonic()
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return output, time.monotonic() - start


def loop_seconds(output: str) -> float:
    return float(re.findall(r"seconds (\S+)", output)[0])


def row_of(name: str, trace: str) -> list[str]:
    plain, fixed = (loop_seconds(run(PROGRAM, name, *how)[0]) for how in ((), ("fixed",)))
    output, recording_seconds = run(KTRACE, "run", "--stalls", "-o", trace, "--", PROGRAM, name)
    sampled = loop_seconds(output)
    answer, answer_seconds = run(KTRACE, "overlap", "--json", trace)
    ncu_seconds = run("ncu", "--set", "full", "--clock-control", "none", "-c", "1", "-k", name,
                      PROGRAM, name)[1]
    finding = next((each for each in json.loads(answer)["findings"] if each.get("reasons")), None)
    return [name, ", ".join(finding["reasons"]) if finding else "no finding",
            " to ".join(f"{finding[end] / 1e9 / sampled:.0%}" for end in ("low_ns", "high_ns"))
            if finding else "", f"{1 - fixed / plain:.0%}", f"{sampled / plain - 1:+.1%}",
            f"{recording_seconds + answer_seconds:.1f} s", f"{ncu_seconds:.1f} s"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Kernel", "Reasons", "Printed gain", "Measured", "Time added", "To an answer",
                     "With ncu, for one launch"],
                    (row_of(name, str(Path(folder, f"{name}.db"))) for name in KERNELS))


if __name__ == "__main__":
    main()
