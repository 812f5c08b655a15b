#!/usr/bin/env python3
"""Holds the gain that `ktrace overlap` predicts for each sample of samples/libraries.py against
what its fix gains untraced. `kernel_gains.py FOLDER` takes the recordings that the GPU tests kept
there."""

import json
import subprocess
import sys
from pathlib import Path

from common import KTRACE, ROOT, print_table

# The two variants take turns, so that both see the same clocks.
TIMER = """\
import json, statistics, sys, time, torch
from libraries import SAMPLES
def seconds(name, fixed):
    step = SAMPLES[name](fixed)
    for _ in range(3):
        step()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(20):
        step()
    torch.cuda.synchronize()
    return time.perf_counter() - start
print(json.dumps({name: statistics.median(1 - seconds(name, True) / seconds(name, False)
                                          for _ in range(3)) for name in sys.argv[1:]}))
"""


def row_of(recording: Path, measured: float) -> list[str]:
    report = json.loads(subprocess.check_output([KTRACE, "overlap", "--json", recording]))
    first, span_ns = report["findings"][0], report["devices"][0]["steady_span_ns"]
    low, high = (f"{first[f'help_{end}_ns'] / span_ns:.0%}" for end in ("low", "high"))
    predicted = f"at most {high}" if first["help_is_ceiling"] else f"{low} to {high}"
    return [recording.name.split(".")[1], first["cause"], predicted, f"{measured:.0%}"]


def main() -> None:
    folder = Path(sys.argv[1])
    names = sorted(path.name.split(".")[1] for path in folder.glob("libraries.*.fixed.krec"))
    gains = json.loads(subprocess.check_output([sys.executable, "-B", "-c", TIMER, *names],
                                               cwd=ROOT / "samples"))
    print_table(["Sample", "First finding", "Predicted", "Measured"],
                (row_of(folder / f"libraries.{name}.krec", gains[name]) for name in names))


if __name__ == "__main__":
    main()
