"""What the agent and the collector record of memory, on the stand-ins."""

import itertools
import re
import shutil
import sys
import unittest

from tests.agent.test_readings import with_nvml
from tests.harness import FROM_SOURCE, INJECTED, IS_SANITIZED, LIVE, Case

MIB, GIB = 1 << 20, 1 << 30
TRACING = 3 * 3200000  # CUPTI's first buffers
START = (LIVE, "name-memory", "init")
SCRIPT = """\
import ctypes, time
cuda, memory = ctypes.CDLL("libcudart.so.13"), ctypes.CDLL("libdouble_memory.so")
memory.memory_name_calls()
cuda.runtime_start()
class OutOfMemoryError(RuntimeError): pass
"""
FIRST_LINE = SCRIPT.count("\n") + 1
TORCH = ("CUDA out of memory. Tried to allocate 2.50 GiB. GPU 0 has a total capacity of 79.50 GiB "
         "of which 1.25 GiB is free. Including non-PyTorch memory, this process has 78.00 GiB "
         "memory in use. 78.50 GiB allowed; Of the allocated memory 60.00 GiB is allocated by "
         "PyTorch, and 512.00 MiB is reserved by PyTorch but unallocated. If reserved but")
FIGURES = """SELECT bytes, free_bytes, process_bytes, tensor_bytes, cached_bytes, allowed_bytes
             FROM refusals"""


def parts_of(device):
    return {part["kind"]: part["bytes"] for part in device["driver"]["parts"] if part["bytes"]}


class Allocations(Case):
    def device(self, trace="trace.db"):
        (device,) = self.report("memory", trace)["devices"]
        return device

    def test_a_context_takes_its_buffers_along_but_not_those_of_pools(self):
        self.ktrace("run", "--records", "run.krec", *START, "allocate=100", "pool=10", "launch",
                    "reset", "pool=50")
        for trace in ("trace.db", "run.krec"):
            self.assertEqual(self.rows(trace, "SELECT kind, device, end_ns NOT NULL FROM buffers"),
                             [("device", 0, 1), ("pool", 0, 0), ("pool", 0, 0)])
            self.assertEqual(self.device(trace)["peak_bytes"], 110 * MIB)

    def test_a_pool_on_the_host_is_pinned_memory(self):
        self.ktrace("run", *START, "choose-pool=1", "pool=10", "choose-host-pool=2", "pool=300",
                    "launch", "reset")
        self.assertEqual(self.rows("trace.db", "SELECT kind, end_ns FROM buffers"),
                         [("pool", None), ("pinned", None)])
        self.assertEqual(self.device()["peak_bytes"], 10 * MIB)
        self.assertEqual(self.report("memory")["pinned"]["peak_bytes"], 300 * MIB)

    def test_mapped_memory_lasts_until_it_is_released_and_unmapped(self):
        self.ktrace("run", *START, "map=2", "release", "map=4", "map=8", "release", "unmap",
                    "map=1", "unmap", "release", "map=3")
        self.assertEqual(
            self.rows("trace.db", "SELECT bytes >> 20, end_ns NOT NULL, frame > 0 FROM backings"),
            [(2, 1, 1), (4, 0, 1), (8, 1, 1), (1, 1, 1), (3, 0, 1)])
        self.assertEqual(self.device()["peak_bytes"], 14 * MIB)

    def test_every_tensor_has_a_site(self):
        self.ktrace("run", "--memory", *START, *("pool", "free") * 500)
        self.assertEqual(self.rows("trace.db", "SELECT count(*), count(frame) FROM buffers"),
                         [(500, 500)])

    def test_a_refusal_ends_the_program_or_does_not(self):
        self.ktrace("run", *START, "allocate=100", "launch", "refused=9000", "exit=1", status=1)
        failure = self.device()["failure"]
        self.assertEqual((failure["requested_bytes"], failure["held_bytes"]),
                         (9000 * MIB, 100 * MIB))
        self.assertRegex(failure["site"], "memory_calls.c|double_memory")
        for rest, status in ((("allocate=50", "launch"), 0), ((), 0), (("launch", "exit=1"), 1),
                             (("signal=15",), 143)):
            with self.subTest(rest):
                self.ktrace("run", *START, "allocate=100", "launch", "refused=9000", *rest,
                            status=status)
                self.assertIsNone(self.device()["failure"])
                self.assertNotIn("ran out", self.text("overlap"))
                self.assertIn("refused 1 request, the last of 8.79 GiB", self.text("memory"))

    def test_nothing_is_missed_between_bursts(self):
        self.ktrace("run", "--every", "1000s", "--duration", "10ms", *START, "allocate=5", "launch",
                    *("sleep=100", "launch") * 8, "allocate=7", "map=2", "refused=900", "exit=1",
                    status=1)
        self.assertEqual(self.value("trace.db", "SELECT count(*) FROM calls WHERE bytes"), 1)
        self.assertEqual(self.device()["failure"]["held_bytes"], 14 * MIB)


class Readings(Case):
    WORK = " ".join(map(str, (*START, "allocate=1024", "launch", "sleep=600")))

    def parts(self, pids, **steering):
        self.execute("sh", "-c", f"KAGENT_TEST_NVML_PIDS={pids} exec {self.WORK}",
                     env=INJECTED | with_nvml(**steering))
        (device,) = self.report("memory")["devices"]
        if not device["driver"]:
            return None
        self.assertEqual(sum(parts_of(device).values()), device["driver"]["used_bytes"])
        self.assertEqual(device["room_bytes"], 80 * GIB - device["driver"]["used_bytes"])
        return parts_of(device)

    def test_the_parts_add_up(self):
        alone = {"program": GIB, "tracing": TRACING, "context": 2 * GIB - TRACING,
                 "driver": 512 * MIB, "unknown": 8 * MIB}
        self.assertEqual(self.parts("$$"), alone)
        self.assertEqual(self.parts("1"), alone)
        self.assertEqual(self.parts("$$,1"), alone | {"other-processes": 60 * GIB})

    def test_what_cannot_be_told_apart_is_unknown(self):
        self.assertEqual(self.parts("1,2"),
                         {"program": GIB, "tracing": TRACING, "driver": 512 * MIB,
                          "unknown": 62 * GIB + 8 * MIB - TRACING})
        self.assertEqual(self.parts("$$", refuses="Processes")["unknown"],
                         2 * GIB + 8 * MIB - TRACING)
        self.assertIsNone(self.parts("$$", refuses="MemoryInfo"))
        self.assertIsNone(self.parts("$$", mig=1))

    def test_a_neighbour_is_the_cause(self):
        self.execute("sh", "-c", f"KAGENT_TEST_NVML_PIDS=$$,1 exec {self.WORK} refused=30000 exit",
                     env=INJECTED | with_nvml(), status=1)
        self.assertIn("The cause is another process: others held 60.0 GiB", self.text("steps"))


class Reserves(Case):
    """The stand-in for NVML gives the process 3 GiB, and the driver aborts if it is asked amiss."""

    def record(self, *steps, start=START, **variables):
        work = " ".join(map(str, (*start, *steps)))
        self.execute("sh", "-c", f"KAGENT_TEST_NVML_PIDS=$$ exec {work}",
                     env=INJECTED | with_nvml() | variables)

    def parts(self):
        (device,) = self.report("memory")["devices"]
        parts = parts_of(device)
        self.assertEqual(sum(parts.values()), device["driver"]["used_bytes"])
        return parts

    def history(self, column):
        rows = self.rows("trace.db", f"SELECT {column} FROM reserves ORDER BY at_ns")
        return [size for (size,), _ in itertools.groupby(rows) if size != 0]

    def test_pools_graphs_and_tracing_have_their_parts(self):
        self.record("pool=100", "reserve=900", "choose-pool=1", "pool=24", "reserve=124",
                    "graph=256", "launch", "sleep=800")
        self.assertEqual(self.parts(), {
            "program": 124 * MIB, "pools": 900 * MIB, "graphs": 256 * MIB, "tracing": TRACING,
            "context": 1792 * MIB - TRACING, "driver": 512 * MIB, "unknown": 8 * MIB})
        self.assertIn("900 MiB 25% reserved by pools, and not in use", self.text("memory"))

    def test_a_destroyed_pool_is_not_asked_about_and_its_handle_can_return(self):
        self.record("pool=2", "choose-pool=1", "pool=30", "sleep=400", "free", "destroy-pool",
                    "sleep=400", "choose-pool=1", "pool=8", "sleep=400")
        self.assertEqual(self.history("pool_bytes >> 20")[-3:], [32, 2, 10])

    def test_that_holds_between_windows_too(self):
        self.record("choose-pool=1", "pool=30", "sleep=400", "free", "destroy-pool", "sleep=400",
                    KAGENT_START="profiler")
        self.assertEqual(self.rows("trace.db", "SELECT pool_bytes >> 20 FROM reserves"),
                         [(30,), (0,)])

    def test_nothing_is_asked_about_after_a_context_s_end(self):
        self.record("pool=30", "graph=8", "launch", "sleep=400", "reset", "sleep=400")
        self.assertEqual(self.rows("trace.db", "SELECT pool_bytes, graph_bytes, tracing_bytes "
                                               "FROM reserves")[-2:],
                         [(30 * MIB, 8 * MIB, TRACING), (0, 0, 0)])

    def test_a_capture_survives(self):
        self.record("pool=30", "graph=8", "capture=300", "reserve=64", "sleep=400")
        self.assertEqual(self.history("pool_bytes >> 20"), [30, 64])

    def test_a_program_without_pools_is_not_asked(self):
        self.record("allocate=30", "graph=0", "launch", "sleep=400", POOLS="silent")
        self.assertEqual(self.rows("trace.db", "SELECT pool_bytes, graph_bytes FROM reserves"),
                         [(0, 0)])

    def test_a_driver_that_does_not_say_leaves_it_in_the_context(self):
        self.record("pool=100", "reserve=900", "graph=8", "sleep=800", POOLS="silent")
        self.assertEqual(self.rows("trace.db", "SELECT pool_bytes, graph_bytes FROM reserves")[-1],
                         (None, None))
        self.assertEqual(self.parts()["context"], 3 * GIB - 100 * MIB)
        self.assertIn("does not say what pools had reserved", self.text("memory"))

    def test_keeping_the_end_keeps_the_figure_that_still_holds(self):
        self.record("pool=1", "sleep=300", "reserve=64", *("launch", "sleep=20") * 200,
                    KAGENT_KEEP_LAST="300ms")
        self.assertEqual(self.history("pool_bytes >> 20"), [64])

    @unittest.skipUnless(shutil.which("nvcc"), "there is no nvcc")
    def test_code_is_that_of_the_kernels_that_ran(self):
        (self.folder / "module.cu").write_text("".join(
            f'extern "C" __global__ void {name}(float *x) {{ *x = {value}; }}\n'
            for name, value in (("fill", 1), ("wave", "sinf(*x)"), ("idle", "cosf(*x)"))))
        self.execute("nvcc", "-cubin", "-o", "module.cubin", "module.cu")
        sections = self.execute("readelf", "-SW", "module.cubin").stdout
        sizes = re.findall(r"\.text\.(?:fill|wave) +PROGBITS +\w+ \w+ (\w+)", sections)
        self.assertEqual(len(sizes), 2, sections)
        size = sum(int(each, 16) for each in sizes)
        self.record("module", "kernels", "kernels", "sleep=800", "unload", "sleep=300",
                    start=(LIVE, "name-buffers", "init"), MODULE="module.cubin",
                    KERNELS="fill wave")
        self.assertEqual(self.rows("trace.db", "SELECT code_bytes FROM reserves")[-2:],
                         [(size,), (0,)])
        self.assertEqual(self.parts()["code"], size)


class Switch(Case):
    def options(self, *flags, **variables):
        show = 'echo "$PYTORCH_CUDA_ALLOC_CONF|$PYTORCH_ALLOC_CONF"'
        result = self.ktrace("run", *flags, "sh", "-c", show, env=variables)
        return result.stdout.strip(), result.stderr

    def test_pytorch_is_switched_to_pools_and_keeps_its_options(self):
        pools = "backend:cudaMallocAsync"
        self.assertEqual(self.options()[0], "|")
        self.assertEqual(self.options(KAGENT_MEMORY=1)[0], f"{pools}|")
        self.assertIn("fragment differently", self.options("--memory")[1])
        self.assertEqual(self.options("--memory", PYTORCH_CUDA_ALLOC_CONF="a:1")[0],
                         f"a:1,{pools}|")
        self.assertEqual(self.options("--memory", PYTORCH_ALLOC_CONF="a:1")[0], f"|a:1,{pools}")

    def test_a_chosen_allocator_stays(self):
        options, messages = self.options("--memory", PYTORCH_CUDA_ALLOC_CONF="backend:native")
        self.assertEqual(options, "backend:native|")
        self.assertIn("tensors stay hidden", messages)

    def test_jax_is_switched_unless_that_could_break_it_and_python_agrees(self):
        allocator, preallocate = "XLA_PYTHON_CLIENT_ALLOCATOR", "XLA_PYTHON_CLIENT_PREALLOCATE"
        show = f"import os; print(*map(os.environ.get, {(allocator, preallocate)}))"
        expose = "from ktrace._tensors import expose_tensors; expose_tensors(); "
        both, torch = "tensors of PyTorch and JAX come", "tensors of PyTorch come"
        for variables, values, words in (
                ({}, "cuda_async None", both),
                ({preallocate: "true", "XLA_CLIENT_MEM_FRACTION": ".5"}, "cuda_async true", both),
                ({"TF_FORCE_UNIFIED_MEMORY": 0}, "cuda_async None", both),
                ({"PYTORCH_ALLOC_CONF": "backend:cudaMallocAsync"}, "cuda_async None", "of JAX"),
                ({allocator: "platform"}, "platform None", torch),
                ({allocator: "CUDA_ASYNC", preallocate: "false"}, "CUDA_ASYNC false", torch),
                ({allocator: "bfc"}, "bfc None", f"{allocator}, JAX's tensors stay hidden"),
                ({preallocate: "False"}, "None False", f"{preallocate}, JAX's tensors stay hidden"),
                ({"TF_FORCE_UNIFIED_MEMORY": 1}, "None None", "MEMORY, JAX's tensors stay hidden")):
            with self.subTest(variables):
                run = self.ktrace("run", "--memory", sys.executable, "-c", show, env=variables)
                block = self.execute(sys.executable, "-B", "-c", expose + show,
                                     env=FROM_SOURCE | variables)
                self.assertEqual((run.stdout, block.stdout), (f"{values}\n",) * 2)
                self.assertEqual([each for each in run.stderr.splitlines() if "tensors" in each],
                                 block.stderr.splitlines())
                self.assertIn(words, block.stderr)
                self.assertEqual("hidden" in block.stderr, "hidden" in words)
        self.assertEqual(self.ktrace("run", sys.executable, "-c", show).stdout, "None None\n")
        late = self.execute(sys.executable, "-B", "-c",
                            f"import sys; sys.modules['jax'] = sys; {expose}{show}",
                            env=FROM_SOURCE)
        self.assertEqual(late.stdout, "None None\n")
        self.assertIn("imported before the block, JAX's tensors stay hidden", late.stderr)

    def test_a_bad_value_is_named(self):
        self.assert_one_line(self.ktrace("run", "true", env={"KAGENT_MEMORY": "all"}, status=2),
                             "KAGENT_MEMORY", "all")


@unittest.skipIf(IS_SANITIZED, "a sanitizer's library must be loaded first")
class Python(Case):
    def run_script(self, lines, *options, status=0):
        (self.folder / "fit.py").write_text(SCRIPT + lines)
        return self.ktrace("run", *options, sys.executable, "fit.py", status=status,
                           env={"LD_LIBRARY_PATH": LIVE.parent})

    def test_only_figures_and_the_traceback_are_taken_from_an_error(self):
        self.run_script(f"""\
memory.memory_allocate(61952)
def fit():
    cuda.runtime_launch()
    raise OutOfMemoryError({TORCH!r} + ' s' + 'ecret')
fit()
""", status=1)
        self.assertEqual(self.rows("trace.db", FIGURES),
                         [(2560 * MIB, 1280 * MIB, 78 * GIB, 60 * GIB, 512 * MIB, 80384 * MIB)])
        self.assertNotIn(b"secret", (self.folder / "trace.db").read_bytes())
        self.assertTrue(self.text("overlap").startswith(
            "failed: the program ran out of memory on GPU 0, asking for 2.50 GiB at "
            f"fit.py:{FIRST_LINE + 3} in fit"), self.text("overlap"))

    def test_other_frameworks_errors(self):
        for kind, message, figures in (
                ("OutOfMemoryError", "Out of memory allocating 8,000,000 bytes (allocated so far: "
                 "512 bytes).", [(8000000, *[None] * 5)]),
                ("XlaRuntimeError", "RESOURCE_EXHAUSTED: Out of memory while trying to allocate "
                 "4.00GiB.", [(4 * GIB, *[None] * 5)]),
                ("OutOfMemoryError", "Allocation on device 0 would exceed allowed memory. (out of "
                 "memory)\nCurrently allocated     : 1.00 GiB\nRequested               : 2.00 MiB"
                 "\nFree (according to CUDA): 0 bytes", [(2 * MIB, 0, None, GIB, None, None)]),
                ("RuntimeError", "CUDA error: out of memory", [(None,) * 6]),
                ("RuntimeError", "DefaultCPUAllocator: you tried to allocate 9 bytes", []),
                ("ValueError", "CUDA out of memory", [])):
            with self.subTest(message):
                self.run_script(f"cuda.runtime_launch()\nraise type({kind!r}, (Exception,), {{}})"
                                f"({message!r})", status=1)
                self.assertEqual(self.rows("trace.db", FIGURES), figures)
                self.assertEqual("ran out of memory" in self.text("info"), bool(figures))

    def test_an_error_that_was_caught_is_no_failure(self):
        self.run_script(f"""\
try:
    raise OutOfMemoryError({TORCH!r})
except OutOfMemoryError:
    cuda.runtime_launch()
""")
        self.assertEqual(self.text("check"), "passed")

    def test_keeping_the_end_keeps_what_is_live(self):
        self.run_script("""\
memory.memory_allocate(100)
for size in (800, 7):
    memory.memory_take_from_pool(size)
    memory.memory_free()
    for _ in range(400 if size > 7 else 2):
        cuda.runtime_launch()
        time.sleep(0.01)
""", "--keep-last", "300ms", "--memory")
        self.assertEqual(self.rows("trace.db", "SELECT bytes >> 20 FROM buffers"), [(100,), (7,)])
        (device,) = self.report("memory", "--by", "stack")["devices"]
        self.assertEqual(device["peak_bytes"], 107 * MIB)

    def test_a_trimmed_stack_comes_back_when_it_is_used_again(self):
        # Calls between windows leave no row, so only buffers and samples name these stacks.
        result = self.run_script("""\
def borrow(size):
    memory.memory_take_from_pool(size)
    memory.memory_free()
def early(size):
    borrow(size)
def again(size):
    borrow(size)
early(900)
for size in (800, 7):
    again(size)
    cuda.runtime_profile(1)
    for _ in range(400 if size > 7 else 2):
        cuda.runtime_launch()
        time.sleep(0.01)
    cuda.runtime_profile(0)
    if size > 7:
        import sqlite3
        names = sqlite3.connect("trace.db").execute("SELECT function FROM frames").fetchall()
        print(*{name for (name,) in names} & {"early", "again", "borrow"}, end="")
""", "--keep-last", "300ms", "--memory", "--start", "profiler")
        self.assertEqual(result.stdout, "")
        functions = {name for (name,) in self.rows("trace.db", "SELECT function FROM frames")}
        self.assertEqual(functions & {"early", "again", "borrow"}, {"again", "borrow"})
        (device,) = self.report("memory", "--by", "stack")["devices"]
        ((frames, size),) = [(stack["frames"], stack["bytes"]) for stack in device["stacks"]]
        self.assertEqual(([frame.split()[-1] for frame in frames[:3]], size),
                         (["<module>", "again", "borrow"], 7 * MIB))

    def test_a_block_records_tensors_if_pytorch_has_yet_to_choose(self):
        def python(lines, **options):
            return self.execute(sys.executable, "-B", "-c",
                                f"{SCRIPT}import ktrace, os, sys\n{lines}",
                                env=FROM_SOURCE | {"LD_LIBRARY_PATH": LIVE.parent}, **options)

        self.assertEqual(python("""\
with ktrace.record(memory=True) as trace:
    memory.memory_take_from_pool(3)
    cuda.runtime_launch()
print(os.environ["PYTORCH_CUDA_ALLOC_CONF"], trace.memory()["devices"][0]["peak_bytes"])
""").stdout, f"backend:cudaMallocAsync {3 * MIB}\n")
        self.assertIn("PyTorch has chosen its allocator", python(
            "sys.modules['torch'] = sys\nwith ktrace.record(memory=True): pass", status=1).stderr)
