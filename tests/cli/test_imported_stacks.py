"""The stacks, operators, samples and calls to the system that other tools' traces hold."""

from tests import kineto
from tests.harness import RECORDINGS, Case
from tests.nsys import Nsys

CHAIN = "(id, stackDepth, symbol, module)"


def scope(category, name, start, length, **arguments):
    return kineto.call(name, start, length, 0) | {"cat": category, "args": arguments}


class ImportedStacks(Case):
    def first_finding(self, trace):
        return self.report("overlap", trace)["findings"][0]

    def test_a_recording_of_nsys_shows_a_loop_of_short_reads(self):
        finding = self.first_finding(RECORDINGS / "jobs/reader.sqlite.gz")
        self.assertEqual(finding["parts"][0]["state"], "io")
        self.assertIn("read ahead", finding["help"])

    def test_a_recording_of_torch_profiler_on_a_shared_gpu_shows_the_slow_function(self):
        finding = self.first_finding(RECORDINGS / "ranks/torch_late/rank3.json.gz")
        self.assertEqual((finding["cause"], finding["site"]),
                         ("host-busy", "parallel.py:28 in prepare"))

    def training(self, step):
        """Four steps of 10 ms, each of which ends in one kernel."""
        return kineto.write(self.folder / "trace.json", [
            event for index, start in enumerate(range(1000, 41000, 10000), 1) for event in (
                *step(start), kineto.call("cudaLaunchKernel", start + 9000, 4, index),
                kineto.kernel("gemm", start + 9010, 500, index))])

    def test_python_functions_and_operators_make_one_stack(self):
        trace = self.training(lambda start: (
            scope("python_function", "fit.py(21): step", start, 9900),
            scope("python_function", "torch/utils/data/dataloader.py(700): __next__", start, 8900),
            scope("python_function", "nn.Module: Linear_0", start + 8950, 100),
            scope("cpu_op", "aten::mm", start + 8990, 20, **{"Input Dims": [[8, 4], [], [[2]]]})))
        self.assertEqual(self.report("why", trace, 1)["stack"],
                         ["aten::mm", "nn.Module: Linear", "fit.py:21 in step"])
        self.assertEqual(self.value(trace, "SELECT max(shapes) FROM frames"), "[[8, 4], [], [[2]]]")
        finding = self.first_finding(trace)
        self.assertEqual(finding["site"], "fit.py:21 in step")
        self.assertIn("DataLoader", finding["help"])

    def test_an_operator_of_2021_brings_its_stack(self):
        stack = "/env/site-packages/torch/nn/linear.py(9): forward;fit.py(30): <module>"
        trace = self.training(lambda start: (
            scope("Operator", name, start + 8990 + inset, 30 - 2 * inset,
                  **{"Call stack": stack, "Input dims": [[7]] * 500})
            for inset, name in enumerate(("aten::linear", "aten::mm"))))
        self.assertEqual(self.report("why", trace, 1)["stack"], [
            "aten::mm", "aten::linear", "torch/nn/linear.py:9 in forward", "fit.py:30 in <module>"])
        self.assertRegex(self.value(trace, "SELECT max(shapes) FROM frames"), r"^.{200,210}\.\.\.$")

    def test_numbered_operators_are_one_range(self):
        trace = self.training(lambda start: [
            kineto.annotation(f"aten::mul, seq = {start}, op_id = 5", start + 8990, 20)])
        self.assertEqual(self.rows(trace, "SELECT name, count(*) FROM ranges GROUP BY 1"),
                         [("aten::mul", 4)])

    def reading(self):
        nsys = Nsys()
        for start in range(1000, 41000, 10000):
            nsys.kernel(start, start + 6, start + 1000)
        return nsys

    def chain(self, nsys, number, *frames):
        return [(number, depth, nsys.name(symbol), nsys.name(module))
                for depth, (symbol, module) in enumerate(frames)]

    def test_a_call_to_the_system_has_its_state_and_caller(self):
        nsys = self.reading()
        trace = nsys.write(self.folder / "trace.sqlite", {
            "OSRT_API (start, end, globalTid, nameId, callchainId)": [
                (start, start + 9_900_000, nsys.PID + 1, nsys.name("fread"), 1)
                for start in range(1_010_000, 31_000_000, 10_000_000)],
            f"OSRT_CALLCHAINS {CHAIN}": self.chain(nsys, 1, ("load", "/bin/app"), ("main", "app"))})
        self.assertEqual(
            self.rows(trace, "SELECT state, function, via, duration_ns / 100000 FROM samples"),
            [("io", "load", "fread", 99)] * 3)
        self.assertIn("read ahead", self.first_finding(trace)["help"])

    def test_cpu_samples_and_call_chains_name_the_user_s_function(self):
        nsys = self.reading()
        trace = nsys.write(self.folder / "trace.sqlite", {
            "COMPOSITE_EVENTS (start, globalTid, id, cpuCycles)": [
                (start, nsys.PID + 1, 1, 1) for start in range(1_100_000, 31_000_000, 1_000_000)],
            f"SAMPLING_CALLCHAINS {CHAIN}": self.chain(nsys, 1, ("exp", "libm.so.6"),
                                                       ("prepare", "app")),
            f"CUDA_CALLCHAINS {CHAIN}": self.chain(nsys, 1, ("0x7f", "libcuda.so.1"),
                                                   ("cudaLaunchKernel", "app"), ("solve", "app"))})
        self.change(trace, "ALTER TABLE CUPTI_ACTIVITY_KIND_RUNTIME ADD callchainId DEFAULT 1")
        self.assertEqual(self.rows(trace, "SELECT DISTINCT function FROM calls"), [("solve",)])
        self.assertEqual(self.first_finding(trace)["parts"][0]["site"], "app in prepare")
