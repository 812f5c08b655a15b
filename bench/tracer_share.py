#!/usr/bin/env python3
"""Holds the tracer's share of launch-bound loops, as overlap gives it, against untraced runs.

Traced and untraced processes take turns in short bursts, since the host's speed drifts. A folder
that already has the timings is only judged, which needs no GPU."""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from common import AGENT, BUILD, KTRACE, print_table

PROGRAMS = {
    "native": ([str(BUILD / "bench" / "launches")],
               {"empty": 2000, "arguments": 2000, "mixed": 300, "waits": 250, "deep": 2000,
                "ranges": 2000}),
    "python": ([sys.executable, "-B", str(Path(__file__).resolve().with_name("launches.py"))],
               {"operators": 2000, "cupy": 1500, "layers": 15, "train": 4}),
}
COPIES = 3  # of each side: two processes that do the same differ by a few percent
WARM_UPS = 2


def start(command: list[str], trace: Path | None) -> "subprocess.Popen[str]":
    traced = {"CUDA_INJECTION64_PATH": AGENT, "NVTX_INJECTION64_PATH": AGENT,
              "KAGENT_OUTPUT": str(trace)} if trace else {}
    return subprocess.Popen(command, env=os.environ | traced, stdin=subprocess.PIPE,
                            stdout=subprocess.PIPE, text=True)


def run(processes: "list[subprocess.Popen[str]]", load: str, count: int) -> list[float]:
    for process in processes:
        print(load, count, file=process.stdin, flush=True)
    return [float(next(line for line in process.stdout or () if line[0] == "=")[1:])
            for process in processes]


def measure(folder: Path, program: str, rounds: int) -> dict[str, list[list[float]]]:
    """By load and process, the seconds of each burst. The traced processes come first."""
    command, loads = PROGRAMS[program]
    processes = [start(command, folder / f"{program}{copy}.db" if copy < COPIES else None)
                 for copy in range(2 * COPIES)]
    for load, count in WARM_UPS * list(loads.items()):
        run(processes, load, count)
    seconds: dict[str, list[list[float]]] = {load: [[] for _ in processes] for load in loads}
    for turn in range(rounds):
        for copy in random.Random(turn).sample(range(len(processes)), len(processes)):
            for load, count in loads.items():
                seconds[load][copy] += run([processes[copy]], load, count)
    for process in processes:
        process.communicate()
    return seconds


def ask(*arguments: object) -> Any:
    return json.loads(subprocess.check_output([KTRACE, *map(str, arguments), "--json"]))


def shares_told(trace: Path, load: str) -> list[tuple[float, float]]:
    """For some of the bursts, the low and the high share of its time."""
    bursts = ask("sql", trace, f"SELECT start_ns, end_ns FROM ranges WHERE name = '{load}' "
                               "ORDER BY 1")["rows"][WARM_UPS::4]
    shares = []
    for start_ns, end_ns in bursts:
        report = ask("overlap", trace, "--from", f"{start_ns}ns", "--to", f"{end_ns}ns")
        span_ns = report["devices"][0]["steady_span_ns"]
        shares += [(each["tracer_low_ns"] / span_ns, each["tracer_high_ns"] / span_ns)
                   for each in report["findings"]
                   if each["cause"] == "launch-bound" and not each["one_off"]]
    return shares


def judge(folder: Path, program: str, load: str, seconds: list[list[float]]) -> list[str]:
    traced, untraced = (statistics.median(sum(side, []))
                        for side in (seconds[:COPIES], seconds[COPIES:]))
    told = [share for copy in range(COPIES)
            for share in shares_told(folder / f"{program}{copy}.db", load)] or [(0, 0)]
    low, high = (statistics.median(ends) for ends in zip(*told))
    return [load, f"{untraced / PROGRAMS[program][1][load] * 1e6:.1f} us",
            f"{1 - untraced / traced:.0%}", f"{low:.0%} to {high:.0%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the traces and the timings")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--measure-only", action="store_true")
    arguments = parser.parse_args()
    folder = arguments.folder
    timings = folder / "seconds.json"
    if not timings.exists():
        folder.mkdir(exist_ok=True)
        timings.write_text(json.dumps({program: measure(folder, program, arguments.rounds)
                                       for program in PROGRAMS}))
    if not arguments.measure_only:
        print_table(["Load", "A turn, untraced", "Tracing's share of the time", "ktrace says"],
                    [judge(folder, program, load, seconds)
                     for program, loads in json.loads(timings.read_text()).items()
                     for load, seconds in loads.items()])


if __name__ == "__main__":
    main()
