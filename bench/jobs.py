#!/usr/bin/env python3
"""Holds what `ktrace overlap` says of each job in bench/jobs against the truth, and the gain of its
advice against the job's own clock.

Recordings that are already in the folder are used as they are, so the table can be made again
without a GPU."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from common import BUILD, KTRACE, ROOT, print_table

JOBS = ROOT / "bench" / "jobs"
SHARED = ("clock", "numba_gpu", "vision")
LAZY = {"numba_gpu": "numba", "torch": "torch._dynamo", "flax": "flax.linen",
        "transformers": "transformers.models.llama.modeling_llama"}
MARK = "the cause"
# Importing takes longer than a job runs, so all the jobs do it at once, and then take turns.
STARTER = """\
import importlib, runpy, sys
sys.path.insert(0, ".")
for module in sys.argv.pop().split():
    importlib.import_module(module)
print(flush=True)
input()
alive = runpy.run_path(sys.argv[1], run_name="__main__")
importlib.import_module("clock").report()
"""


def source_of(name: str) -> Path:
    return next(JOBS.glob(f"{name}.*"))


def marked_lines(name: str) -> list[str]:
    lines = source_of(name).read_text().splitlines()
    return [str(number) for number, line in enumerate(lines, 1) if line.endswith(MARK)]


def command_of(name: str, variant: str) -> list[str]:
    source = source_of(name)
    if source.suffix == ".cu":
        return ["sh", "-c", 'echo; read -r _; exec "$@"', "-", str(BUILD / "bench" / name), variant]
    modules = re.findall(r"^(?:import|from) (\w+)", source.read_text(), re.M)
    modules = [*set(modules) - set(SHARED), *(LAZY[module] for module in modules if module in LAZY)]
    return [sys.executable, "-B", "-c", STARTER, source.name, variant, " ".join(modules)]


def record_missing(folder: Path, runs: Sequence[tuple[str, str]]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        started = {
            stem: subprocess.Popen(
                [KTRACE, "run", "-o", f"{scratch}/{stem}.db", "--records",
                 str(folder / f"{stem}.krec"), "--", *command_of(name, variant)],
                cwd=JOBS, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            for name, variant in runs
            if not (folder / f"{(stem := f'{name}.{variant}')}.txt").exists()}
        for job in started.values():
            next(iter(job.stdout or ()), None)
        for stem, job in started.items():
            output = job.communicate("\n")[0]
            if not job.returncode:
                (folder / f"{stem}.txt").write_text(output)


def timing_of(folder: Path, name: str, variant: str) -> tuple[int, float] | None:
    """Its steps, and the seconds of each."""
    output = folder / f"{name}.{variant}.txt"
    found = re.search(r"steps (\d+) seconds (\S+)", output.read_text()) if output.exists() else None
    return (int(found[1]), float(found[2])) if found else None


def describe(finding: Any, span_ns: int) -> list[str]:
    place = re.sub(r".*/| in .*", "", finding["site"] or "no line")
    gain, high = (finding[end] / span_ns for end in ("help_gain_ns", "help_high_ns"))
    return [f"{finding['cause']} at {place}", f"{gain:.0%}", f"{high:.0%}"]


def row_of(folder: Path, name: str) -> list[str]:
    plain, advised = (timing_of(folder, name, variant) for variant in ("plain", "advised"))
    if not plain:
        return [name, "failed"]
    overlap = json.loads(subprocess.check_output(
        [KTRACE, "overlap", str(folder / f"{name}.plain.krec"), "--json"]))
    (device,) = overlap["devices"]
    steps = device["steps"] or {"count": 0, "warm_up": 0}
    findings = [each for each in overlap["findings"] if each["of_note"] and not each["one_off"]]
    span_ns = device["steady_span_ns"] - device["no_work_ns"]
    found = steps["count"] + steps["warm_up"]
    return [name, f"{found} of {plain[0]}", " or ".join(marked_lines(name)),
            *(describe(findings[0], span_ns) if findings else ["nothing", "", ""]),
            f"{1 - advised[1] / plain[1]:.0%}" if advised else ""]


def main() -> None:
    names = sorted(path.stem for path in JOBS.glob("*.*") if path.stem not in SHARED)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the recordings are kept")
    parser.add_argument("jobs", nargs="*", default=names, metavar="JOB", help=", ".join(names))
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    record_missing(folder, [(name, variant) for name in options.jobs
                            for variant in ("plain", "advised")[:2 if marked_lines(name) else 1]])
    print_table(("Job", "Steps found", "True line", "First finding", "Replayed", "At most",
                 "Measured"),
                (row_of(folder, name) for name in options.jobs))


if __name__ == "__main__":
    main()
