"""What the benchmarks share."""

import itertools
import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("KTRACE_BUILD", ROOT / "build")).resolve()
KTRACE = str(BUILD / "ktrace")
AGENT = str(BUILD / "libkagent.so")
FLOOR = str(BUILD / "bench" / "libfloor.so")
NSYS = os.environ.get("KTRACE_NSYS") or shutil.which("nsys")
NSYS_PROFILE = ["profile", "-t", "cuda", "-s", "none", "--cpuctxsw=none", "-f", "true"]


def print_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in itertools.chain([heading, ["---"] * len(heading)], rows):
        print("| " + " | ".join(row) + " |", flush=True)
    print()
