"""Simulates a training job with data, tensor and pipeline groups, and writes each rank's trace as
torch.profiler would. It shares nothing with ktrace's model. Times are in microseconds."""

from __future__ import annotations

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

COMPUTE, GRADIENTS, FORWARD_IN, FORWARD_OUT, BACKWARD_IN, BACKWARD_OUT = range(7, 13)
ACTIVATIONS, BUCKET = 8 << 20, 64 << 20
BYTES_PER_US = 50000
SCATTER = 0.01
DEVICE = {"id": 0, "name": "Simulated", "computeMajor": 9, "computeMinor": 0, "numSms": 132}


@dataclass(frozen=True)
class Plan:
    data: int = 2
    tensor: int = 2
    stages: int = 2
    steps: int = 8
    microbatches: int = 3
    layers: int = 2
    kernels: int = 2  # in each pass of a layer
    seed: int = 0
    loading_us: float = 300
    # Faults. `late` names the ranks that have the next three.
    late: tuple[int, ...] = ()
    delay_us: float = 0
    slowdown: float = 1
    extra_work: float = 1
    late_steps: tuple[int, ...] = ()  # if not all
    pause_us: float = 0  # in each step, on a rank chosen by chance
    uneven: float = 0  # each batch is up to this much larger
    slow_link: int = -1  # the groups of this rank take twice as long
    scale: tuple[str, float] = ("", 1)  # on one kernel
    # Recording.
    skew_us: float = 2e5
    drift: float = 4e-5
    names_groups: bool = True
    skipped_steps: int = 0  # at most, before a rank's recording begins

    @property
    def ranks(self) -> int:
        return self.data * self.tensor * self.stages


@dataclass(eq=False)
class Moment:
    """Comes `delay` after the last of some others."""

    after: list[Moment]
    delay: float = 0
    time: float | None = None

    def settle(self) -> float:
        stack = [self]
        while self.time is None:
            open_ones = [each for each in stack[-1].after if each.time is None]
            if open_ones:
                stack += open_ones
            elif (moment := stack.pop()).time is None:
                moment.time = moment.delay + max([0, *(each.time or 0 for each in moment.after)])
        return self.time


@dataclass
class Rank:
    plan: Plan
    number: int
    meetings: dict[Any, Moment]
    step: int = 0
    work: float = 1
    host: Moment = field(default_factory=lambda: Moment([]))
    tails: dict[int, Moment] = field(default_factory=dict)
    waits: dict[int, list[Moment]] = field(default_factory=dict)
    turns: dict[Any, int] = field(default_factory=dict)
    events: list[tuple[int, dict[str, Any], Moment, Moment]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.chance = random.Random(f"{self.plan.seed} {self.number}")

    def is_late(self) -> bool:
        return self.number in self.plan.late and self.step in (self.plan.late_steps or [self.step])

    def vary(self, length: float) -> float:
        return length * self.chance.gauss(1, SCATTER)

    def note(self, category: str, name: str, start: Moment, end: Moment, **arguments: Any) -> None:
        event = {"cat": category, "name": name, "args": arguments}
        self.events.append((self.step, event, start, end))

    def call(self, name: str, length: float, *awaited: Moment) -> int:
        start = Moment([self.host], self.vary(6))
        self.host = Moment([start, *awaited], self.vary(length))
        self.note("cuda_runtime", name, start, self.host, correlation=len(self.events) + 1)
        return len(self.events)

    def launch(self, stream: int) -> tuple[int, Moment]:
        correlation = self.call("cudaLaunchKernel", 4)
        return correlation, Moment([self.host, *self.waits.pop(stream, []),
                                    self.tails.get(stream, self.host)], 2)

    def note_kernel(self, name: str, stream: int, launch: tuple[int, Moment], end: Moment,
                    blocks: int, **arguments: Any) -> None:
        self.tails[stream] = end
        self.note("kernel", name, launch[1], end, device=0, context=1, stream=stream,
                  correlation=launch[0], grid=[blocks, 1, 1], block=[256, 1, 1], **arguments,
                  **{"registers per thread": 32, "shared memory": 0})

    def compute(self, name: str, length: float) -> None:
        work = self.work * (self.plan.extra_work if self.is_late() else 1)
        length *= work * (self.plan.slowdown if self.is_late() else 1)
        length *= self.plan.scale[1] if name == self.plan.scale[0] else 1
        launch = self.launch(COMPUTE)
        self.note_kernel(name, COMPUTE, launch, Moment([launch[1]], self.vary(length)),
                         int(400 * work))

    def order(self, earlier: int, later: int) -> None:
        record = self.call("cudaEventRecord", 1)
        wait = self.call("cudaStreamWaitEvent", 1)
        self.note("cuda_sync", "Stream Wait Event", self.host, self.host, device=0, context=1,
                  stream=later, correlation=wait, wait_on_stream=earlier,
                  wait_on_cuda_event_record_corr_id=record)
        self.waits.setdefault(later, []).extend([self.tails.get(earlier, self.host),
                                                 *self.waits.get(earlier, [])])

    def meet(self, stream: int, kind: str, group: list[int], size: int, peer: int = -1) -> None:
        pair = (self.number, peer) if kind == "send" else (peer, self.number)
        key = tuple(group) if peer < 0 else ("pair", *pair)
        self.turns[key] = self.turns.get(key, 0) + 1
        length = 20 + size / BYTES_PER_US * (2 - 2 / len(group) if peer < 0 else 1)
        length *= 2 if self.plan.slow_link in key else 1
        done = self.meetings.setdefault((key, self.turns[key]), Moment([], length))
        launch = self.launch(stream)
        done.after.append(launch[1])
        identity = {"Collective name": kind, "Process Group Name": f"{group[0]} {group[-1]}",
                    "Process Group Ranks": str(group), "Group size": len(group), "dtype": "Byte",
                    "In msg nelems": size, "Out msg nelems": size,
                    **({} if peer < 0 else
                       {"Dst Rank" if kind == "send" else "Src Rank": group.index(peer)})}
        self.note_kernel(f"ncclDevKernel_{'AllReduce' if peer < 0 else 'SendRecv'}", stream, launch,
                         Moment([done], self.chance.uniform(0, 3)), 8,
                         **(identity if self.plan.names_groups else {}))

    def group(self, stride: int, size: int) -> list[int]:
        first = self.number - self.number // stride % size * stride
        return [first + stride * place for place in range(size)]

    def run_pass(self, is_forward: bool, is_last: bool) -> None:
        plan = self.plan
        stride = plan.tensor * plan.data
        pipeline = self.group(stride, plan.stages)
        onward = stride if is_forward else -stride
        inward, outward = (FORWARD_IN, FORWARD_OUT) if is_forward else (BACKWARD_IN, BACKWARD_OUT)
        if self.number - onward in pipeline:
            self.order(COMPUTE, inward)
            self.meet(inward, "recv", pipeline, ACTIVATIONS, self.number - onward)
            self.order(inward, COMPUTE)
        for _ in range(plan.layers):
            for index in range(plan.kernels):
                name, length = ("attention", 600) if index % 2 else ("gemm", 1000)
                self.compute(name, length / plan.kernels * (1 if is_forward else 2))
            if plan.tensor > 1:
                self.meet(COMPUTE, "allreduce", self.group(1, plan.tensor), ACTIVATIONS)
            if is_last and plan.data > 1:
                self.order(COMPUTE, GRADIENTS)
                self.meet(GRADIENTS, "allreduce", self.group(plan.tensor, plan.data), BUCKET)
        if self.number + onward in pipeline:
            self.order(COMPUTE, outward)
            self.meet(outward, "send", pipeline, ACTIVATIONS, self.number + onward)

    def run(self) -> None:
        plan = self.plan
        self.compute("fill", 10)
        for self.step in range(plan.steps):
            is_paused = random.Random(f"{plan.seed} {self.step} pause").randrange(plan.ranks)
            batch = self.group(1, plan.tensor)[0] % (plan.tensor * plan.data)
            self.work = 1 + plan.uneven * random.Random(f"{plan.seed} {self.step} {batch}").random()
            self.host = Moment([self.host], self.vary(plan.loading_us) +
                               plan.delay_us * self.is_late() +
                               plan.pause_us * (is_paused == self.number))
            for index in range(2 * plan.microbatches):
                self.run_pass(index < plan.microbatches, index == 2 * plan.microbatches - 1)
            if plan.data > 1:
                self.order(GRADIENTS, COMPUTE)
            self.compute("optimizer", 500)
            self.call("cudaDeviceSynchronize", 5, *self.tails.values())

    def recorded(self) -> Iterator[tuple[dict[str, Any], float, float]]:
        first = random.Random(self.number).randint(0, self.plan.skipped_steps)
        return ((event, start.settle(), end.settle()) for step, event, start, end in self.events
                if step >= first)

    def write(self, path: Path) -> None:
        clock = random.Random(f"host {self.number // 8}")
        offset = 1e9 + clock.uniform(-1, 1) * self.plan.skew_us
        rate = 1 + clock.uniform(-1, 1) * self.plan.drift
        events = [{"ph": "X", "pid": 1000 + self.number, "tid": 1000 + self.number, **event,
                   "ts": round(offset + rate * start, 3), "dur": round(rate * (end - start), 3)}
                  for event, start, end in self.recorded()]
        path.write_text(json.dumps({
            "schemaVersion": 1, "deviceProperties": [DEVICE], "traceEvents": events,
            "baseTimeNanoseconds": 1790000000 * 10**9,
            "distributedInfo": {"rank": self.number, "world_size": self.plan.ranks}}))


def simulate(plan: Plan, folder: Path | None = None) -> float:
    """Returns the time from the first kernel's start to the last one's end, in nanoseconds."""
    meetings: dict[Any, Moment] = {}
    ranks = [Rank(plan, number, meetings) for number in range(plan.ranks)]
    for rank in ranks:
        rank.run()
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        for rank in ranks:
            rank.write(folder / f"rank{rank.number}.json")
    times = [time for rank in ranks for event, *both in rank.recorded() if event["cat"] == "kernel"
             for time in both]
    return 1000 * (max(times) - min(times))
