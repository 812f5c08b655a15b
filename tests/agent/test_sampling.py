"""What the sampler sees of a thread that is outside CUDA."""

import shutil
import unittest

from tests.agent.test_sites import PYTHONS, SITE
from tests.harness import IS_SANITIZED, LIVE, Case

PROGRAM = """\
import ctypes, dataclasses, gc, sys, threading, time
cuda = ctypes.CDLL(sys.argv[1])

@dataclasses.dataclass
class Batch:
    def __post_init__(self):
        cuda.runtime_synchronize(300)

def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass

def nap():
    time.sleep(0.1)

def collect():
    gc.collect()

def contend():
    hog = threading.Thread(target=spin, args=(0.2,))
    hog.start()
    while hog.is_alive():
        cuda.runtime_launch()

cuda.runtime_start()
junk = [[i] for i in range(500000)]
for _ in range(100):
    cuda.runtime_launch()
for work in [Batch, lambda: spin(0.1), nap, collect, contend] * 3:
    work()
    cuda.runtime_launch()
"""


@unittest.skipIf(IS_SANITIZED, "a sanitizer's library must be loaded first")
class Sampling(Case):
    def record(self, python, program=PROGRAM, **variables):
        (self.folder / "job.py").write_text(program)
        self.ktrace("run", shutil.which(python), "job.py", LIVE.with_name("libcudart.so.13"),
                    env=variables)

    def test_each_state_is_seen_in_its_function(self):
        for python in PYTHONS:
            with self.subTest(python):
                self.record(python)
                seen = set(self.rows("trace.db", "SELECT function, state FROM samples"))
                self.assertLessEqual({("spin", "running"), ("nap", "waiting"), ("collect", "gc")},
                                     seen)
                has_lock = self.execute(shutil.which(python), "-c", "import sys; print("
                                        "getattr(sys, '_is_gil_enabled', object)() is not False)")
                self.assertEqual(("contend", "gil") in seen, "True" in has_lock.stdout)
                self.assertEqual({row[1:3] for row in self.rows("trace.db", SITE)}, {("job.py", 7)})

    def test_functions_that_are_alike_are_told_apart(self):
        names = [f"nap{number}" for number in range(20)]
        naps = "".join(f"def {name}(): time.sleep(0.05)\n" for name in names)
        loop = f"for work in {', '.join(names)}: work(); cuda.runtime_launch()"
        self.record(PYTHONS[0], PROGRAM.partition("for work in")[0] + naps + loop)
        seen = self.rows("trace.db", "SELECT function FROM samples WHERE function LIKE 'nap%'")
        self.assertEqual({name for (name,) in seen}, set(names))

    def test_sampling_can_be_turned_off(self):
        self.record(PYTHONS[0], KAGENT_SAMPLE_PERIOD="0")
        self.assertEqual(self.value("trace.db", "SELECT count(*) FROM samples"), 0)
