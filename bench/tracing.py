#!/usr/bin/env python3
"""What tracing costs on this machine's GPU, beside its peers. Needs PyTorch and torchvision."""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from common import AGENT, FLOOR, KTRACE, NSYS, NSYS_PROFILE, print_table

MIB = 1 << 20
TRACED = {"CUDA_INJECTION64_PATH": AGENT, "NVTX_INJECTION64_PATH": AGENT}
UNTRACED: dict[str, str] = {}
BURSTS = {"train": 4, "empty": 2000, "short": 1000}
LOADS = {"train": "a training step", "empty": "an empty launch", "short": "a 10 us kernel"}
COPIES = 2  # of each setting: two processes that do the same differ by a percent or so


class Worker:
    def __init__(self, variables: dict[str, str], prefix: Sequence[str] = ()) -> None:
        self.process = subprocess.Popen(
            [*prefix, sys.executable, "-B", str(Path(__file__).with_name("worker.py"))],
            env=os.environ | variables | {"PYTHONFAULTHANDLER": "1"},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def tell(self, line: str) -> None:
        print(line, file=self.process.stdin, flush=True)

    def hear(self) -> Any:
        answer = next((line for line in self.process.stdout or () if line[0] == "="), None)
        return json.loads(answer[1:] if answer else
                          sys.exit(f"a worker ended with the status {self.process.wait()}"))

    def ask(self, line: str) -> Any:
        self.tell(line)
        return self.hear()

    def end(self) -> float:
        """Returns how long that took."""
        start = time.perf_counter()
        self.process.communicate()
        return time.perf_counter() - start


def tell_all(workers: Sequence[Worker], line: str) -> None:
    for worker in workers:
        worker.tell(line)
    for worker in workers:
        worker.hear()


def summary_of(trace: str) -> tuple[int, int]:
    """Its kernels, and the records that it lost."""
    query = "SELECT (SELECT count(*) FROM op), ifnull(sum(count), 0) FROM health"
    output = subprocess.check_output([KTRACE, "sql", trace, query, "--json"])
    ((kernels, lost),) = json.loads(output)["rows"]
    return kernels, lost


def start_settings() -> dict[str, list[Worker]]:
    starters: dict[str, Callable[[int], Worker]] = {
        "untraced": lambda _: Worker({}),
        "kernel records alone": lambda _: Worker({"CUDA_INJECTION64_PATH": FLOOR}),
        "ktrace": lambda copy: Worker(TRACED | {"KAGENT_OUTPUT": f"{copy}.db"}),
        "torch.profiler": lambda _: Worker({}),
    }
    if NSYS:
        starters["nsys"] = lambda copy: Worker({}, [NSYS or "", *NSYS_PROFILE, "-o", str(copy)])
    return {name: [start(copy) for copy in range(COPIES)] for name, start in starters.items()}


def compare(settings: dict[str, list[Worker]], bursts: dict[str, int], rounds: int) -> None:
    """The host's speed drifts by more than tracing costs. So the settings take turns on one core,
    in short bursts, each held against a yardstick just before and after it."""
    workers = [worker for copies in settings.values() for worker in copies]
    for load, count in bursts.items():
        tell_all(workers, f"{load} {count}")
    tell_all(settings.get("torch.profiler", []), "profile")
    tell_all(workers, f"pin {max(os.sched_getaffinity(0))}")
    costs: dict[tuple[Worker, str], list[float]] = {}
    plain: dict[str, list[float]] = {load: [] for load in bursts}
    for turn in range(rounds):
        for worker in random.Random(turn).sample(workers, len(workers)):
            for load, count in bursts.items():
                seconds, yardstick = worker.ask(f"{load} {count}")
                costs.setdefault((worker, load), []).append(
                    seconds if load == "short" else seconds / yardstick)
                if worker in settings["untraced"]:
                    plain[load].append(seconds / count)

    def added(name: str, load: str) -> str:
        def cost(copies: Sequence[Worker]) -> float:
            return statistics.median(each for copy in copies for each in costs[copy, load])

        figures = [cost(copies) / cost(settings["untraced"]) - 1
                   for copies in (settings[name], *([copy] for copy in settings[name]))]
        return f"{figures[0]:.1%} ({min(figures[1:]):.1%} to {max(figures[1:]):.1%})"

    print_table(["Time added to", *(LOADS[load] for load in bursts)], [
        ["(its own time)", *(f"{statistics.median(plain[load]) * 1e6:.1f} us" for load in bursts)],
        *([name, *(added(name, load) for load in bursts)] for name in settings)])


def overhead(rounds: int) -> None:
    settings = start_settings()
    compare(settings, BURSTS, rounds)
    for worker in settings["torch.profiler"]:
        worker.process.kill()
    for worker in sum(settings.values(), []):
        worker.end()
    print("kernels in a step:", subprocess.check_output(
        [KTRACE, "sql", "0.db", "SELECT count(*) / (SELECT count(*) FROM ranges) AS kernels FROM "
         "kernels WHERE name NOT LIKE 'work%' AND name NOT LIKE 'nothing%'"], text=True).split()[1])


def soak(millions: int) -> None:
    settings = {"untraced": UNTRACED, "ktrace": TRACED | {"KAGENT_OUTPUT": "soak.db"}}
    for name, variables in settings.items():
        worker = Worker(variables)
        for million in range(1, (millions if variables else 1) + 1):
            seconds = worker.ask("storm 1000000")[0]
            resident, device = worker.ask("memory")
            if million <= 2 or million % 5 == 0:
                print(f"{name}: {million} million graph kernels, {1 / seconds:.2f} million a second"
                      f", {resident / MIB:.0f} MiB resident, {device / MIB:.0f} MiB on the GPU",
                      flush=True)
        print(f"{name}: {worker.end():.2f} s to exit")
    print("kernels recorded, and records lost: {}, {}\n".format(*summary_of("soak.db")))
    os.remove("soak.db")


def crowd(launches: int) -> None:
    workers = [Worker(TRACED | {"KAGENT_OUTPUT": "crowd.db"}) for _ in range(8)]
    tell_all(workers, "empty 1")
    start = time.perf_counter()
    tell_all(workers, f"empty {launches - 1}")
    rate = len(workers) * launches / (time.perf_counter() - start)
    for worker in workers:
        worker.end()
    print("8 processes, {:.0f} launches a second; kernels recorded, and records lost: {}, {}\n"
          .format(rate, *summary_of("crowd.db")))


def stretch(blocks: int) -> None:
    workers = {"untraced": Worker({})} | {
        setting: Worker({"CUDA_INJECTION64_PATH": FLOOR, "FLOOR_SETTING": setting})
        for setting in "default device-memory large-buffer latency hardware serial".split()}
    tell_all(list(workers.values()), "blocks 1")
    print_table(["CUPTI's setting", f"{blocks} blocks of 40 us"], [
        [name, f"{min(worker.ask(f'blocks {blocks}')[0] for _ in range(5)) * 1e3:.2f} ms"]
        for name, worker in workers.items()])
    for worker in workers.values():
        worker.end()


def run_parts(description: str, parts: dict[str, tuple[Callable[[int], None], int]]) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART[=SIZE]", default=list(parts),
                        help=", ".join(parts))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, _, size in (part.partition("=") for part in arguments.parts):
            run, usual_size = parts[name]
            run(int(size or usual_size))


if __name__ == "__main__":
    run_parts(__doc__, {"overhead": (overhead, 30), "soak": (soak, 30), "crowd": (crowd, 500000),
                        "stretch": (stretch, 105600)})
