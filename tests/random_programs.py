"""Made-up CUDA programs, drawn from a seed and written as record streams. Their timing shares no
code with ktrace's model. Times are in nanoseconds."""

import random
from collections import deque
from dataclasses import dataclass
from struct import Struct, pack

US, MS = 1000, 1000000
THREAD, QUEUE_LAUNCHES, FIRST_STREAM = 1000, 1022, 13
(PROCESS, END, DEVICE, CONTEXT, STREAM, KERNEL_NAME, CALL_NAME, KERNEL, COPY, CALL, OVERHEAD, RANGE,
 SITE, FRAME) = 2, 3, 6, 7, 8, 9, 10, 11, 12, 14, 16, 17, 20, 28
CALL_BODY, KERNEL_BODY = Struct("<qqQQ5IHHQiI"), Struct("<qq6I12IQ4I")


class Process:
    """One thread that issues work, and the GPUs that run it."""

    def __init__(self, chance, devices=1, streams=1, has_stacks=True):
        self.chance, self.has_stacks, self.streams = chance, has_stacks, streams
        self.parts = [b"ktrace-recs\0", pack("<I", 1)]
        self.now, self.correlation = 10**9, 0
        self.kernel_names, self.call_names, self.lines = {}, {}, {}
        self.queues = [[deque([0]) for _ in range(streams)] for _ in range(devices)]
        self.add(1, pack("<II", 1, 0))
        self.add(PROCESS, pack("<qq6I", self.now, 1790 * 10**15, THREAD, 1, 130001, 13000, 0, 0),
                 "python main.py")
        for device in range(devices):
            self.add(DEVICE, pack("<16sQII12i", bytes([device + 1]) * 16, 80 << 30, device, 0, 9, 0,
                                  132, 3, 2048, 32, 65536, 233472, 65536, 232448, 1024, 4800),
                     "NVIDIA H100")
            self.add(CONTEXT, pack("<6I", device + 1, device, 7, 0, 0, 0))
            for stream in range(streams):
                self.add(STREAM, pack("<IIiI", device + 1, self.stream_id(device, stream), 0, 2))

    def stream_id(self, device, stream):
        return FIRST_STREAM + device * self.streams + stream

    def add(self, kind, body, text=None):
        tail = b"" if text is None else text.encode() + b"\0"
        tail += bytes(-(len(body) + len(tail)) % 8)
        self.parts.append(pack("<IHH", 8 + len(body) + len(tail), kind, len(body)) + body + tail)

    def number(self, known, name, kind):
        if name not in known:
            known[name] = len(known) + 1
            self.add(kind, pack("<II", known[name], 0), name)
        return known[name]

    def stack(self, line):
        if line not in self.lines:
            key = self.lines[line] = len(self.lines) + 1
            if self.has_stacks:
                self.add(FRAME, pack("<4IQ", key, 0, line, 1, 0), "main\nmain.py\n\n\n")
            self.add(SITE, pack("<QQII", key, 0, line, key * self.has_stacks),
                     "main\nmain.py\n\n\n\n")
        return self.lines[line]

    def call(self, name, line, end, device=0, stream=None):
        self.correlation += 1
        self.add(CALL, CALL_BODY.pack(
            self.now, end, 0, 0, self.correlation, THREAD, device + 1,
            0 if stream is None else self.stream_id(device, stream), 0,
            self.number(self.call_names, name, CALL_NAME), 0, self.stack(line), 0, 0))
        self.now = end + US

    def place(self, device, stream, length):
        queue = self.queues[device][stream]
        start = max(self.now + 2 * US, queue[-1] + US)
        queue.append(start + int(length * self.chance.uniform(0.97, 1.03)))
        return start, queue[-1]

    def launch(self, name, length, line, device=0, stream=0):
        queue = self.queues[device][stream]
        end = self.now + 3 * US + self.chance.randrange(600)
        freed = queue.popleft() if len(queue) > QUEUE_LAUNCHES else 0
        if freed > end:
            self.add(OVERHEAD, pack("<qq4I", self.now + US, freed, 4, THREAD,
                                    self.correlation + 1, 0))
        self.call("cuLaunchKernel", line, max(end, freed + US), device)
        self.add(KERNEL, KERNEL_BODY.pack(
            *self.place(device, stream, length), self.correlation, device, device + 1,
            self.stream_id(device, stream), 5 + stream, 0,
            self.number(self.kernel_names, name, KERNEL_NAME),
            4224 if self.streams == 1 else 132, 1, 1, 256, 1, 1, 32, *[0] * 9))

    def upload(self, size, line, device=0):
        """From pageable memory, so that the call waits for the copy."""
        start, end = self.place(device, 0, size // 10)
        self.call("cuMemcpyHtoDAsync_v2", line, end + 2 * US, device)
        self.add(COPY, pack("<qq6IQ4H2I", start, end, self.correlation, device, device + 1,
                            self.stream_id(device, 0), 1, 0, size, 1, 1, 3, 0, 0, 0))

    def synchronize(self, line, device=0, stream=0):
        end = max(self.now + 2 * US, self.queues[device][stream][-1] + 4 * US)
        self.call("cuStreamSynchronize", line, end, device, stream)

    def free(self, line, device=0):
        idle = max(self.now, *(queue[-1] for queue in self.queues[device]))
        self.call("cuMemFree_v2", line, idle + 200 * US, device)

    def compute(self, length, line):
        self.now += int(length)
        self.call("cuCtxGetCurrent", line, self.now + US)

    def mark(self, name, start):
        self.add(RANGE, pack("<qq4I", start, self.now, THREAD, 0, 0, 0), name)

    def write(self, path):
        last = max(queue[-1] for queues in self.queues for queue in queues)
        self.add(END, pack("<q", max(self.now, last) + US))
        path.write_bytes(b"".join(self.parts))


@dataclass
class Event:
    """Something that the loop does besides its launches, in the steps that `steps` holds."""

    kind: str
    line: int
    steps: range
    after: int  # which of a step's launches
    size: float


def draw_event(chance, line, steps, launches, step_ns):
    first = chance.choice([0, 0, chance.randrange(steps)])
    end = chance.choice([steps, steps, chance.randint(first + 1, steps)])
    spacing = chance.choice([1, 1, chance.randint(2, 20), chance.randint(2, max(2, steps // 3))])
    kind = chance.choice(["compute", "compute", "synchronize", "upload", "free"])
    return Event(kind, line, range(first, end, spacing), chance.randrange(launches),
                 chance.uniform(0.02, 0.5) * step_ns * spacing)


def act(process, event, device, stream):
    if event.kind == "compute":
        process.compute(event.size * process.chance.uniform(0.5, 1.5), event.line)
    elif event.kind == "synchronize":
        process.synchronize(event.line, device, stream)
    elif event.kind == "upload":
        process.upload(int(min(event.size, 20 * MS)) * 10, event.line, device)
    else:
        process.free(event.line, device)


def set_up(process, chance):
    for number in range(chance.choice([5, 50, 6000])):
        process.launch(f"fill{number % 7}", 10 * US, 10)
        if number % 4 == 0:
            process.free(11)
    process.compute(chance.uniform(1, 3000) * MS, 12)


def write_random_program(seed, path, launches):
    """Returns the number of steps in its loop."""
    chance = random.Random(seed)
    devices, streams = chance.choice([1, 1, 1, 2]), chance.choice([1, 1, 2, 4])
    signs = chance.choice(["ranges", "stacks", "launches"])
    process = Process(chance, devices, streams, has_stacks=signs != "launches")
    length = chance.choice([8, 30, 120, 500])
    steps = launches // (length * devices)
    scale = chance.choice([3, 10, 50]) * US
    kernels = [(f"k{at}", scale * chance.uniform(0.3, 2), at * streams // length)
               for at in range(length)]
    step_ns = max(sum(kernel[1] for kernel in kernels) / streams, length * 4.3 * US)
    events = [draw_event(chance, 20 + index, steps, length, step_ns)
              for index in range(chance.randint(1, 6))]
    if chance.random() < 0.5:
        set_up(process, chance)
    for step in range(steps):
        start = process.now
        due = [event for event in events if step in event.steps]
        for device in range(devices):
            for at, (name, kernel_ns, stream) in enumerate(kernels):
                process.launch(name, kernel_ns, 100 + at, device, stream)
                for event in due:
                    if event.after == at:
                        act(process, event, device, stream)
        if signs == "ranges":
            process.mark("step", start)
    if chance.random() < 0.3:
        process.compute(chance.uniform(100, 3000) * MS, 90)
        process.launch("save", MS, 91)
    process.write(path)
    return steps
