"""From CUPTI's samples and a cubin to the `stalls` view."""

import os
import random

from tests.harness import AGENT, KTRACE, LIVE
from tests.stalled_kernels import (BAR, EXIT, FADD, FMUL, NVCC, SOURCE, Stalled, guilty_line,
                                   line_with, opcodes_of)

LOOP = """extern "C" __global__ void walk(const float *from, float *to, int count)
{
    float last = 0, sum = 1;
#pragma unroll 1
    for (int at = threadIdx.x; at < count; at += 32) {
        sum *= last;
        asm volatile("" ::: "memory");
        last = from[at]; // in the round before
    }
    to[threadIdx.x] = sum;
}
static __noinline__ __device__ float twice(const float *from)
{
    return 2 * from[threadIdx.x]; // in the callee
}
extern "C" __global__ void caller(const float *from, float *to) { *to = twice(from); }
"""
ASSEMBLY = """.version 8.0
.target sm_90
.address_size 64
.file 1 "%s"
.visible .entry twice(.param .u64 at)
{
    .reg .u64 address;
    .reg .f32 value;
    .loc 1 1 0
    ld.param.u64 address, [at];
    .loc 1 2 4
    ld.global.f32 value, [address];
    .loc 1 3 4
    add.f32 value, value, value;
    st.global.f32 [address], value;
    ret;
}
"""
PLACES = "SELECT line, instruction, sum(samples) FROM stalls GROUP BY 1, 2 ORDER BY 1"


class Blame(Stalled):
    def test_a_wait_is_put_down_to_the_load_on_each_architecture(self):
        for architecture in "sm_75", "sm_86", "sm_90", "sm_120":
            with self.subTest(architecture):
                self.compile(f"-arch={architecture}")
                (use,), (end,) = self.offsets("strided", FADD), self.offsets("strided", EXIT)
                self.record([("strided", use, "long_scoreboard", 70, 60),
                             ("strided", use, "selected", 2, 0),
                             ("strided", end + 16, "drain", 9, 8)])
                load = guilty_line("strided")
                self.assertEqual(self.rows("trace.db", """
                    SELECT state, line, instruction, access_bytes, samples, idle_samples, offset
                    FROM stalls ORDER BY 1"""), [
                        ("drain", load + 1, "store", 4, 9, 8, end + 16),
                        ("long_scoreboard", load, "load", 4, 70, 60, use),
                        ("selected", load + 1, "float", None, 2, 0, use)])

    def test_a_loop_s_load_is_found_behind_its_branch(self):
        source = self.folder / "loop.cu"
        source.write_text(LOOP)
        for architecture in "sm_80", "sm_90":
            with self.subTest(architecture):
                self.compile(f"-arch={architecture}", source=source)
                self.record([("walk", self.offsets("walk", FMUL)[0], "long_scoreboard", 5, 5)])
                self.assertEqual(self.rows("trace.db", PLACES),
                                 [(line_with("round before", source), "load", 5)])

    def test_a_function_that_was_not_inlined_counts_for_its_kernel(self):
        source = self.folder / "loop.cu"
        source.write_text(LOOP)
        self.compile(source=source)
        (symbol,) = [line.split() for line in self.execute("readelf", "-sW", self.cubin).stdout
                     .splitlines() if "FUNC" in line and "twice" in line]
        self.write([(symbol[-1], 0, "selected", 5, 0)], [])
        self.play()
        ((name, line, offset),) = self.rows("trace.db", "SELECT name, line, offset FROM stalls")
        self.assertEqual((name, offset), ("caller", int(symbol[1], 16)))
        self.assertAlmostEqual(line, line_with("in the callee", source), delta=2)

    def test_a_wait_after_a_barrier_is_that_barrier_s(self):
        self.record([("barrier", self.offsets("barrier", BAR)[-1] + 16, "barrier", 9, 9)])
        self.assertEqual(self.rows("trace.db", PLACES), [(guilty_line("barrier"), "barrier", 9)])

    def test_cuda_s_inlined_functions_lead_to_the_line_that_calls_them(self):
        self.record(self.profile("atomics", 0.5))
        self.assertEqual(
            self.rows("trace.db",
                      "SELECT file, line, source FROM stalls WHERE instruction = 'atomic'"),
            [(str(SOURCE), guilty_line("atomics"),
              SOURCE.read_text().splitlines()[guilty_line("atomics") - 1])])

    def test_debug_builds_and_separate_compilation_have_lines_too(self):
        for option in "-G", "-rdc=true":
            with self.subTest(option):
                self.compile("-arch=sm_90", option)
                self.record(self.profile("strided", 0.5))
                self.assertIn((guilty_line("strided"),), self.rows(
                    "trace.db", "SELECT line FROM stalls WHERE instruction = 'load'"))

    def test_code_from_a_just_in_time_compiler_leads_to_its_python_line(self):
        """Such a compiler gives the file's name, but not its time or its size."""
        source, assembly = self.folder / "double.py", self.folder / "double.ptx"
        source.write_text("def double(at):\n    value = load(at)\n    store(at, 2 * value)\n")
        assembly.write_text(ASSEMBLY % source)
        self.cubin = self.folder / "double.cubin"
        self.execute(NVCC, "-cubin", "-lineinfo", "-arch=sm_90", "-o", self.cubin, assembly)
        self.record([("twice", self.offsets("twice", FADD)[0], "long_scoreboard", 5, 5)])
        self.assertEqual(self.rows("trace.db", "SELECT file, line, source FROM stalls"),
                         [("double.py", 2, "    value = load(at)")])

    def test_no_sample_is_lost_wherever_it_falls(self):
        """There are more places than one batch holds."""
        kernels = "rereading", "rereading_fixed", "conflicts", "local", "barrier"
        states = "long_scoreboard", "short_scoreboard", "wait", "barrier", "drain", "gmma", "misc"
        samples = [(kernel, 16 * at, state, 7, 3) for kernel in kernels for state in states
                   for at in range(len(opcodes_of(self.cubin, kernel)) + 99)]
        self.write(samples, [])
        self.play("init", "module", "samples=4")
        self.assertGreater(4 * len(samples), 16384)
        self.assertEqual(self.rows("trace.db",
                                   "SELECT sum(samples), sum(idle_samples) FROM stalls"),
                         [(28 * len(samples), 12 * len(samples))])

    def test_a_source_that_has_changed_gives_lines_without_text(self):
        source = self.folder / "loop.cu"
        source.write_text(LOOP)
        self.compile(source=source)
        os.utime(source, (1, 1))
        self.record(self.profile("walk", 0.5))
        self.assertEqual(self.rows("trace.db", "SELECT DISTINCT file, source FROM stalls"),
                         [("loop.cu", None)])
        self.assertIn("had changed since it was compiled", self.text("kernels", "--stalls", "walk"))

    def test_a_damaged_cubin_costs_only_its_lines(self):
        self.write(self.strided(), [("strided", 1, 32, 1, 13)])
        total = sum(row[3] for row in self.strided())
        whole, self.cubin = self.cubin.read_bytes(), self.folder / "damaged.cubin"
        for seed in range(8):
            with self.subTest(seed):
                chance, data = random.Random(seed), bytearray(whole)
                for _ in range(20 << seed):
                    data[chance.randrange(64, len(data))] = chance.randrange(256)
                self.cubin.write_bytes(data)
                self.play()
                self.assertEqual(self.value("trace.db", "SELECT sum(samples) FROM stalls"), total)
                self.assertEqual(self.counts("trace.db"), (20, 0, 0))


class Switch(Stalled):
    def setUp(self):
        super().setUp()
        self.write([("strided", 0, "selected", 10, 0)], [("strided", 1, 32, 1, 13)])

    def samples(self, trace="trace.db"):
        return self.value(trace, "SELECT total(samples) FROM stalls")

    def test_it_is_off_unless_asked_for(self):
        self.play(options=())
        self.assertEqual(self.samples(), 0)
        self.assert_one_line(self.ktrace("kernels", "--stalls", "strided", status=3),
                             "trace.db has no stalls", "ktrace run --stalls")
        self.play(options=(), KAGENT_STALLS=1)
        self.assertEqual(self.samples(), 10)
        self.assert_one_line(self.ktrace("run", LIVE, env={"KAGENT_STALLS": "yes"}, status=2),
                             "KAGENT_STALLS takes 1 or 0")

    def test_a_refusal_leaves_the_trace_whole_and_is_said_once(self):
        for how, cause in (("forbidden", "NVreg_RestrictProfilingToAdminUsers=0"),
                           ("taken", "another process seems to be sampling GPU 0")):
            with self.subTest(how):
                result = self.play("init", "module", "launches=20", "samples", "sleep=600",
                                   SAMPLING=how)
                self.assert_one_line(result, "recorded 20 kernels", cause)
                self.assertEqual(self.problems("trace.db"), ["no-stalls"])
                self.assertTrue(self.report("info")["health"]["complete"])
                self.assert_one_line(self.ktrace("kernels", "--stalls", "strided", status=3), cause)

    def test_a_program_that_has_yet_to_launch_keeps_others_from_its_gpu_alone(self):
        first = self.start(KTRACE, "run", "--stalls", "-o", "first.db", LIVE, "init", "module",
                           "ready", "wait", "launches", "samples", env={"MODULE": self.cubin})
        first.stdout.readline()
        self.assert_one_line(self.play(), "another process seems to be sampling GPU 0")
        self.play(trace="elsewhere.db", GPU_SERIAL=f"{os.getpid()}b")
        first.communicate("\n")
        self.assertEqual([self.samples(each) for each in ("first.db", "trace.db", "elsewhere.db")],
                         [10, 0, 10])

    def test_the_last_samples_come_as_a_context_or_the_program_ends(self):
        self.play("init", "module", "samples", "reset", "module", "samples", SAMPLING="late")
        self.assertEqual(self.samples(), 20)

    def test_a_forked_child_leaves_them_to_its_parent(self):
        self.play("init", "module", "samples", "fork", "samples")
        self.assertEqual(self.samples(), 20)

    def test_a_killed_program_keeps_those_that_had_come(self):
        program = self.start(KTRACE, "run", "--stalls", LIVE, "init", "module",
                             "samples", "wait", "signal=9", env={"MODULE": self.cubin})
        self.wait_until(lambda: self.is_readable("trace.db") and self.samples())
        program.communicate("\n")
        self.assertEqual(self.samples(), 10)

    def test_windows_have_own_launches_and_all_samples(self):
        window = "profile=1", "launches=2", "samples", "profile=0", "launches=7"
        self.play("init", "module", "launches=5", "samples", *window, *window,
                  options=("--stalls", "--start", "profiler"))
        self.assertEqual((self.counts("trace.db")[0], self.samples(), self.problems("trace.db")),
                         (4, 30, []))

    def test_an_attached_program_has_totals_for_the_code_that_it_had_loaded(self):
        self.write([("strided", 0, "long_scoreboard", 5000, 4000)], [("strided", 999, 256, 1, 13)])
        program = self.start(
            LIVE, "init", "module", "ready", "wait", "launches", "samples", "ready", "wait",
            env={"MODULE": self.cubin, "KAGENT_START": "paused", "CUDA_INJECTION64_PATH": AGENT})
        program.stdout.readline()
        attacher = self.start(KTRACE, "attach", "--stalls", program.pid)
        self.assertIn("recording", attacher.stderr.readline())
        print(file=program.stdin, flush=True)
        program.stdout.readline()
        attacher.terminate()
        attacher.communicate()
        self.assertEqual(self.rows("trace.db", PLACES), [(None, None, 5000)])
        (kernel,) = self.report("kernels")["kernels"]
        self.assertEqual((kernel["bound"], kernel["reasons"]), (None, ["memory"]))
        self.assertIn("loaded before the recording began",
                      self.text("kernels", "--stalls", "strided"))

    def test_a_delay_keeps_the_samples_of_a_kernel_that_runs_all_along(self):
        result = self.play("init", "module", *200 * ("launches", "sleep=5"), "samples",
                           options=("--stalls", "--delay", "200ms"))
        self.assertEqual((self.samples(), self.problems("trace.db")), (10, []), result.stderr)

    def test_only_a_late_start_warns_of_graphs(self):
        steps = "name-others", "init", "module", "sleep=1500", *2 * ("launch-graph", "launches")
        self.play(*steps)
        self.assertEqual(self.problems("trace.db"), [])
        self.assert_one_line(self.play(*steps, options=("--stalls", "--delay", "100ms")),
                             "recorded 2 kernels", "kernels of graphs")
        self.assertEqual(self.problems("trace.db"), ["no-stalls"])

    def test_the_record_stream_holds_the_stalls_and_no_code(self):
        self.write(self.strided(), [])
        self.play(options=("--stalls", "--records", "run.krec"))
        self.assertEqual(self.rows("run.krec", "SELECT * FROM stalls"),
                         self.rows("trace.db", "SELECT * FROM stalls"))
        self.assertLess((self.folder / "run.krec").stat().st_size, 3000)
