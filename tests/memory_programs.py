"""Made-up programs that allocate, as record streams. Their GPUs have 80 GiB."""

from struct import pack

from tests.random_programs import CALL, CALL_BODY, CALL_NAME, MS, THREAD, US
from tests.stacked_programs import BACKWARD, CALL as MODULE, Program, line

MIB, GIB = 1 << 20, 1 << 30
BUFFER, ENDING, REFUSAL, MEMORY_READING, RESERVE = 25, 32, 42, 43, 44
DEVICE, PINNED, MANAGED, POOL, VIRTUAL = range(5)
WEIGHTS, FORWARD, KEPT, LOSS = line(5), line(20) + MODULE, line(30), line(25) + BACKWARD


class Allocating(Program):
    def __init__(self, kind=DEVICE):
        super().__init__()
        self.kind, self.address = kind, 1 << 44

    def request(self, size, frames, result=0):
        self.correlation += 1
        self.add(CALL, CALL_BODY.pack(
            self.now, self.now + 100 * US, 0, size, self.correlation, THREAD, 1, 0, result,
            self.number(self.call_names, "cuMemAlloc_v2", CALL_NAME), 0, self.stack(frames), 0, 0))
        self.now += 101 * US

    def allocate(self, size, frames, kind=None, device=0):
        """As an older agent did, it names no GPU unless it is given one."""
        address, self.address = self.address, self.address + size
        self.now += US
        self.add(BUFFER, pack("<qQQQIHHII", self.now, address, size, self.stack(frames), 0,
                              self.kind if kind is None else kind, 0, 0, device))
        return address

    def release(self, address):
        self.now += US
        self.add(BUFFER, pack("<qQQQIHHII", self.now, address, 0, 0, 0, 0, 2, 0, 0))

    def read(self, own, others=0):
        self.now += US
        self.add(MEMORY_READING, pack("<16s6q", b"\1" * 16, self.now, 80 * GIB, own + others, 0,
                                      own, others))

    def reserve(self, pools=0, graphs=0, code=0, tracing=0):
        self.now += US
        self.add(RESERVE, pack("<qII4q", self.now, 1, 0, pools, graphs, code, tracing))

    def step(self, activations=GIB, keeps=0, waits=True, inside=None):
        start = self.now
        self.launch("forward", 2 * MS, FORWARD)
        held = [self.allocate(activations, FORWARD)]
        middle = self.now
        self.launch("backward", 3 * MS, LOSS)
        held.append(self.allocate(activations // 4, LOSS))
        if inside:
            inside()
        self.launch("update", MS, line(28))
        for address in held:
            self.release(address)
        self.mark("backward", middle)
        if keeps:
            self.allocate(keeps, KEPT)
        if waits:
            self.synchronize(line(31))
        self.mark("step", start)

    def die(self, requested, free=-1, cached=-1, allowed=-1, process=-1):
        """Of a framework's error."""
        self.now += MS
        self.add(REFUSAL, pack("<qQII6q", self.now, self.stack(FORWARD), 1, 1, requested, free,
                               process, -1, cached, allowed))
        self.end(1, "OutOfMemoryError")

    def end(self, status, exception=None):
        self.add(ENDING, pack("<IHBB", 0, 1, status, 0), exception)


def training(steps=21, kind=DEVICE, weights=10 * GIB, keeps=lambda step: 0, **options):
    program = Allocating(kind)
    program.allocate(weights, WEIGHTS)
    for step in range(steps):
        program.step(keeps=keeps(step), **options)
    return program
