#!/usr/bin/env python3
"""Holds `ktrace whatif` against measured fixes, and prints the table that the docs show.

Records each program with its mistake and with its fix on this machine's GPU. Recordings that are
already in the folder are used as they are, so the table can be made again without a GPU. Keep those
with stalls in a folder of their own."""

import argparse
import itertools
import json
import statistics
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import BUILD, ROOT

ANY_GRID = ("compute", "attract", "fractal", "memory", "sum", "axpy", "gather")
# The sizes that the model's constants were chosen on, and those that it is judged on.
SIZES: dict[str, dict[str, tuple[int, ...]]] = {
    "tuning": dict.fromkeys(ANY_GRID, (8, 16, 32, 48, 100, 132, 200, 264, 528, 792)) | {
        "sgemm": (128, 160, 192, 256, 320, 384, 512, 768, 1024, 1536),
        "hgemm": (256, 320, 384, 512, 640, 768, 1024, 1280, 2048, 3072)},
    "judged": dict.fromkeys(ANY_GRID, (12, 72, 170, 400, 900)) | {
        "sgemm": (224, 448, 896, 1792), "hgemm": (448, 896, 1536, 2560)},
}
KINDS = {"compute": "compute-bound", "attract": "compute-bound", "fractal": "latency-bound",
         "memory": "bandwidth-bound", "sum": "bandwidth-bound", "axpy": "bandwidth-bound",
         "gather": "latency-bound", "sgemm": "cuBLAS", "hgemm": "cuBLAS"}
SERIALIZING = {
    "host-sync": ("--remove", "host-sync"),
    "pageable-copy": ("--remove", "pageable-copy"),
    "event-wait": ("--remove", "event-wait"),
    "one-stream": ("--streams", "4"),
}
ALL_MISTAKES = SERIALIZING | {"slow-kernel": ("--scale", "*=0.5")}
REPEATS = (1, 2, 3)


@dataclass
class Case:
    group: str
    name: str
    predicted_ns: float
    low_ns: float
    high_ns: float
    measured_ns: float

    @property
    def error(self) -> float:
        return self.predicted_ns / self.measured_ns - 1

    @property
    def is_in_range(self) -> bool:
        return self.low_ns <= self.measured_ns <= self.high_ns

    @property
    def width(self) -> float:
        return (self.high_ns - self.low_ns) / self.predicted_ns


def report(*arguments: object) -> Any:
    command = [str(word) for word in (BUILD / "ktrace", *arguments, "--json")]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def recorded(folder: Path, name: str, program: Path, *arguments: object,
             options: Sequence[str] = ()) -> Path:
    records = folder / f"{name}.krec"
    if not records.exists():
        with tempfile.TemporaryDirectory() as scratch:
            command = (BUILD / "ktrace", "run", "-o", Path(scratch, "trace.db"), "--records",
                       records, *options, "--", f"./{program.name}", *arguments)
            subprocess.run([str(word) for word in command], cwd=program.parent, check=True,
                           capture_output=True)
    return records


def compare(group: str, name: str, traces: tuple[Path, Path], change: Sequence[str],
            selections: Sequence[Sequence[str]] = ((),)) -> Case:
    """Each figure is the median over the selections, which are repeats of the same work."""
    plain, fixed = traces
    forecasts = [report("whatif", plain, *change, *selection) for selection in selections]
    predicted, low, high = (statistics.median(forecast[field] for forecast in forecasts)
                            for field in ("predicted_ns", "low_ns", "high_ns"))
    measured = statistics.median(report("info", fixed, *selection)["devices"][0]["span_ns"]
                                 for selection in selections)
    return Case(group, name, predicted, low, high, measured)


def sample_cases(folder: Path) -> Iterator[Case]:
    causes = [entry["cause"] for entry in report("explain")["causes"]]
    for name in sorted(path.stem for path in (ROOT / "samples").glob("*.cu")):
        program = BUILD / "samples" / name
        for cause in (cause for cause in causes if f"{name}-".startswith(f"{cause}-")):
            traces = (recorded(folder, name, program),
                      recorded(folder, f"{name}.fixed", program, "fixed"))
            is_ceiling = report("whatif", traces[0], "--remove", cause)["is_ceiling"]
            yield compare(f"samples on a clock{', with a ceiling' if is_ceiling else ''}", name,
                          traces, ("--remove", cause))


def pair_cases(folder: Path, work: str, sizes: Sequence[int],
               options: Sequence[str] = ()) -> Iterator[Case]:
    def run(variant: str) -> Path:
        return recorded(folder, f"{work}.{sizes[0]}.{variant}", BUILD / "bench" / "pairs", work,
                        variant, *sizes, options=options)

    for variant, seen, mistakes in (("plain", "never", SERIALIZING),
                                    ("beside", "once", ALL_MISTAKES)):
        for size, (mistake, change) in itertools.product(sizes, mistakes.items()):
            yield compare(f"{KINDS[work]}, {seen} seen side by side", f"{work} {size} {mistake}",
                          (run(variant), run("fixed")), change,
                          [("--range", f"{size} {mistake} {repeat}") for repeat in REPEATS])


def print_row(label: str, cases: Sequence[Case]) -> None:
    errors = [abs(case.error) for case in cases]
    inside = sum(case.is_in_range for case in cases)
    width = statistics.median(case.width for case in cases)
    print(f"| {label} | {len(cases)} | {statistics.median(errors):.1%} | {max(errors):.0%} "
          f"| {inside / len(cases):.0%} | {width:.0%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the recordings are kept")
    parser.add_argument("--sizes", choices=SIZES, default="judged")
    parser.add_argument("--stalls", action="store_true",
                        help="record with stalls, and leave out the examples on a clock")
    parser.add_argument("--each", action="store_true", help="list every case too")
    options = parser.parse_args()
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)

    cases = [] if options.stalls else list(sample_cases(folder))
    for work, sizes in SIZES[options.sizes].items():
        cases += pair_cases(folder, work, sizes, ["--stalls"] if options.stalls else [])
    for case in cases if options.each else []:
        print(f"{case.group:44} {case.name:28} {case.measured_ns / 1e6:7.2f} ms {case.error:+7.1%} "
              f"[{case.low_ns / case.measured_ns:.2f}, {case.high_ns / case.measured_ns:.2f}]")
    print("| Kernels | Cases | Median error | Worst | Inside the range | Median width |")
    print("|---|--:|--:|--:|--:|--:|")
    for group in dict.fromkeys(case.group for case in cases):
        print_row(group, [case for case in cases if case.group == group])
    print_row("**all never seen side by side**", [case for case in cases if "never" in case.group])
    print_row("**all**", cases)


if __name__ == "__main__":
    main()
