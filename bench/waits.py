#!/usr/bin/env python3
"""Holds what `ktrace overlap` says of each program in bench/waits against what changing it does.

A wait is surely needed if the change alters the results. Recordings that are already in the folder
are used as they are, so the table can be made again without a GPU."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import BUILD, KTRACE, ROOT, print_table

FRAMEWORKS = ("cupy-chain", "cupy-jobs", "torch-branches", "torch-ensemble", "torch-models",
              "torch-prefetcher")
# These get advice on more than the ordering in question, which their "advised" variant follows.
FURTHER_ADVICE = ("overwritten-input", "threads-in-one-stream")


def report(*arguments: str) -> Any:
    return json.loads(subprocess.check_output([KTRACE, *arguments, "--json"]))


def record(records: Path, name: str, *arguments: str) -> str:
    """Returns the checksum of the program's results."""
    output = records.with_suffix(".txt")
    if not output.exists():
        command = [sys.executable, "waits/frameworks.py"] if name in FRAMEWORKS else ["./waits"]
        with tempfile.TemporaryDirectory() as scratch:
            output.write_bytes(subprocess.check_output(
                [KTRACE, "run", "--start", "profiler", "-o", f"{scratch}/trace.db", "--records",
                 str(records), "--", *command, name, *arguments],
                cwd=(ROOT if name in FRAMEWORKS else BUILD) / "bench"))
    return output.read_text().split()[-1]


def advises_open_steps(findings: list[Any]) -> bool:
    """Whether the wait between steps is said to be needless."""
    return any(site["function"] == "milliseconds_of" for finding in findings
               if finding["cause"] == "host-sync" and finding["data"] == "none"
               for site in finding["sites"])


def row_of(folder: Path, name: str) -> list[str]:
    plain, changed = folder / f"waits.{name}.krec", folder / f"waits.{name}.changed.krec"
    is_needed = record(plain, name) != record(changed, name, "changed")
    overlap = report("overlap", str(plain))
    (device,) = overlap["devices"]
    gain = 1 - report("info", str(changed))["devices"][0]["span_ns"] / device["span_ns"]
    findings = [finding for finding in overlap["findings"]
                if finding["data"] and finding["of_note"] and not finding["one_off"]]
    said = [f"{finding['cause']} {finding['gain_ns'] / device['steady_span_ns']:.0%} "
            f"({finding['data']})" for finding in findings]
    for variant in ["open"] * advises_open_steps(findings) + ["advised"] * (name in FURTHER_ADVICE):
        other = record(folder / f"waits.{name}.{variant}.krec", name, variant)
        said.append(f"{variant}, {'the same' if other == record(plain, name) else 'OTHER'} results")
    return [name, "needed" if is_needed else f"gains {gain:.0%}", ", ".join(said) or "nothing"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the recordings are kept")
    folder = parser.parse_args().folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    names = subprocess.check_output([BUILD / "bench" / "waits"], text=True).split()
    print_table(("Program", "Its wait", "Findings on orderings"),
                (row_of(folder, name) for name in (*names, *FRAMEWORKS)))


if __name__ == "__main__":
    main()
