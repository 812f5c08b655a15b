"""Made-up programs whose launches have whole stacks. A stack is a tuple of frames, the outermost
first, so stacks are joined with `+`."""

import random
from struct import pack

from tests.random_programs import FRAME, SITE, Process


def line(number, function="main", file="main.py"):
    return ((function, file, number),)


CALL = line(1, "_call_impl", "torch/nn/modules/module.py")
BACKWARD = line(1, "backward", "torch/autograd/__init__.py")
SCALE = line(1, "scale", "torch/amp/grad_scaler.py")
UPDATE = line(1, "step", "torch/optim/sgd.py")


class Program(Process):
    """Files without a folder are the program's own."""

    def __init__(self, streams=1, is_native=False):
        super().__init__(random.Random(0), streams=streams)
        self.module = "program" if is_native else ""

    def stack(self, frames):
        if frames and frames not in self.lines:
            parent = self.stack(frames[:-1])
            key = self.lines[frames] = len(self.lines) + 1
            function, file, number = frames[-1]
            self.add(FRAME, pack("<4IQ", key, parent, number, "/" not in file, 0),
                     f"{function}\n{file}\n{self.module}\n\n")
            function, file, number = [frame for frame in frames if "/" not in frame[1]][-1]
            self.add(SITE, pack("<QQII", key, 0, number, key), f"{function}\n{file}\n\n\n\n")
        return self.lines.get(frames, 0)

    def save(self, path):
        self.write(path)
        return path
