#!/usr/bin/env python3
"""What tracing costs on this machine's GPU, beside its peers. Needs PyTorch and torchvision.

KTRACE_BEFORE adds earlier agents to the comparison, as NAME=FILE, with spaces between them."""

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
BURSTS = {"resnet": 4, "lstm": 6, "mask_rcnn": 1, "empty": 2000, "short": 1000}
WARM_BURSTS = 6  # the agent learns its shapes and stacks in the first steps
COPIES = 2  # of each setting: two processes that do the same differ by a few percent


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
    def traced(name: str, agent: str) -> list[Worker]:
        return [Worker(dict.fromkeys(TRACED, agent) | {"KAGENT_OUTPUT": f"{name}{copy}.db"})
                for copy in range(COPIES)]

    agents = {"kernel records alone": FLOOR, "ktrace": AGENT} | dict(
        each.split("=") for each in os.environ.get("KTRACE_BEFORE", "").split())
    settings = {name: [Worker(UNTRACED) for _ in range(COPIES)]
                for name in ("untraced", "torch.profiler")}
    if NSYS:
        settings["nsys"] = [Worker({}, [NSYS, *NSYS_PROFILE, "-o", str(copy)])
                            for copy in range(COPIES)]
    return settings | {name: traced(name, agent) for name, agent in agents.items()}


def take_turns(settings: dict[str, list[Worker]], load: str, count: int,
               rounds: int) -> list[str]:
    """The host's speed drifts by more than tracing costs. So the processes take turns in short
    bursts, and each burst is held against the untraced ones of its round."""
    workers = [worker for copies in settings.values() for worker in copies]
    for worker in workers:
        worker.ask(f"{load} {WARM_BURSTS * count}")
    turns = [{worker: worker.ask(f"{load} {count}")
              for worker in random.Random(turn).sample(workers, len(workers))}
             for turn in range(rounds)]
    plain = [statistics.mean(turn[worker] for worker in settings["untraced"]) for turn in turns]

    def added(copies: Sequence[Worker]) -> str:
        figures = [statistics.median(turn[worker] / seconds for turn, seconds in zip(turns, plain))
                   - 1 for worker in copies]
        return f"{statistics.mean(figures):.1%} ({min(figures):.1%} to {max(figures):.1%})"

    return [f"{statistics.median(plain) / count * 1e6:.1f} us", *map(added, settings.values())]


def overhead(rounds: int) -> None:
    settings = start_settings()
    workers = [worker for copies in settings.values() for worker in copies]
    columns: list[list[str]] = []
    for load, count in BURSTS.items():
        tell_all(workers, f"{load} {count}")
        if not columns:
            tell_all(settings["torch.profiler"], "profile")
        columns.append(take_turns(settings, load, count, rounds))
    print_table(["Time added to", *BURSTS], zip(["(its own time)", *settings], *columns))
    for worker in settings["torch.profiler"]:
        worker.process.kill()
    for worker in workers:
        worker.end()


def soak(millions: int) -> None:
    settings = {"untraced": UNTRACED, "ktrace": TRACED | {"KAGENT_OUTPUT": "soak.db"}}
    for name, variables in settings.items():
        worker = Worker(variables)
        for million in range(1, (millions if variables else 1) + 1):
            seconds = worker.ask("storm 1000000")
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
        [name, f"{min(worker.ask(f'blocks {blocks}') for _ in range(5)) * 1e3:.2f} ms"]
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
