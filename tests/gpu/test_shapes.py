"""The work of products, convolutions and attention. PyTorch and torchvision must be installed."""

import json
import re
import subprocess
import unittest

from tests.gpu.recorder import Recorder
from tests.harness import BUILD, KTRACE, ROOT, TIMEOUT_S, Case, environment
from tests.shape_checks import ShapeChecks, expected_flops

FRAMEWORKS = ROOT / "tests" / "frameworks"
PRODUCTS = BUILD / "tests" / "gpu" / "products"
MODELS = ("flash", "cudnn", "unmasked", "efficient", "unfused", "resnet18", "resnet50")
# With their options for ktrace.
JOBS = {f"{model}.{how}": () for model in MODELS for how in ("eager", "graph")} | {
    "cudnn.window": ("--start", "profiler"),
    "resnet18.window": ("--start", "profiler"),
    "small-transformer.varying": (),
}
IN_GRAPH = {"eager": [False], "graph": [True], "window": [False, True]}
SHAPES = """SELECT type, m, n, k, flops, detail, count(*) FROM kernels WHERE work = 'matmul'
            GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY 4, 1"""
# Of the kernels that do a library's arithmetic, by their names.
KNOWN_SHARE = """SELECT avg(flops NOT NULL) FROM kernels
    WHERE (name LIKE 'nvjet%' OR name LIKE 'sm%execute_kernel%' OR name LIKE 'sm%segment_k%'
           OR name LIKE '%sdpa%' OR name LIKE '%cutlass_80%')"""


def start(script, arguments, *prefix, **variables):
    return subprocess.Popen([*prefix, "python3", script, *arguments], cwd=FRAMEWORKS, text=True,
                            env=environment(PYTHONDONTWRITEBYTECODE=1, **variables),
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def finish(job):
    output, messages = job.communicate("\n", timeout=TIMEOUT_S)
    if job.returncode:
        raise AssertionError(messages[-2000:])
    return output, messages


class Counts(ShapeChecks, Recorder):
    @classmethod
    def setUpClass(cls):
        """The counts are taken all at once, and then each traced job has the GPU to itself."""
        super().setUpClass()
        counting = {model: start("counted.py", [model, "count"]) for model in MODELS}
        waiting = {name: start("counted.py", name.split("."), KTRACE, "run", *options,
                               "-o", cls.traces / f"{name}.db",
                               "--records", cls.records_of(name), GATED=1)
                   for name, options in JOBS.items()}
        cls.counted = {model: json.loads(finish(job)[0]) for model, job in counting.items()}
        (cls.kept / "counted.json").write_text(json.dumps(cls.counted, indent=1) + "\n")
        cls.outputs = {name: finish(job) for name, job in waiting.items()}

    def test_flops_equal_pytorch_s_count(self):
        for name in JOBS:
            model, how = name.split(".")
            for in_graph in IN_GRAPH.get(how, ()):
                with self.subTest(name, in_graph=in_graph):
                    print(name, in_graph, self.assert_flops(
                        self.traces / f"{name}.db", expected_flops(model, self.counted[model]),
                        in_graph))

    def test_no_log_reaches_the_program_s_output(self):
        for name, (output, messages) in self.outputs.items():
            self.assertNotRegex(output + messages, r"\[cublasLt\]|CuDNN \(v", name)

    def test_shapes_that_come_late_and_never_return_are_learned(self):
        trace = self.traces / "small-transformer.varying.db"
        self.assertGreater(self.value(trace, KNOWN_SHARE), 0.99)
        self.assertEqual(self.value(
            trace, "SELECT count(DISTINCT m) FROM kernels WHERE work = 'attention'"), 25)


class Late(Recorder):
    def start_endless(self, model, *prefix, **variables):
        job = start("counted.py", [model, "endless"], *prefix, **variables)
        self.addCleanup(job.__exit__, None, None, None)
        self.addCleanup(job.kill)
        return job

    def test_bursts_and_attaching_twice(self):
        in_bursts = self.start_endless("small-resnet", KTRACE, "run", "--every", "400ms",
                                       "--duration", "100ms", "-o", self.folder / "bursts.db",
                                       "--records", self.records_of("bursts"))
        attached = self.start_endless("small-transformer")
        for job in (in_bursts, attached):
            job.stdout.readline()
        for name in ("first", "second"):
            self.ktrace("attach", "--for", "1s", "-o", f"{name}.db",
                        "--records", self.records_of(name), attached.pid)
        finish(attached)
        finish(in_bursts)
        for trace in ("bursts.db", "first.db", "second.db"):
            with self.subTest(trace):
                share = self.value(trace, KNOWN_SHARE)
                print(trace, share)
                self.assertGreater(share, 0.98)


@unittest.skipUnless(PRODUCTS.exists(), "needs cuBLAS")
class ClassicApi(Case):
    def test_sizes_types_and_transposes(self):
        self.ktrace("run", PRODUCTS, "multiply")
        self.assertEqual(self.rows("trace.db", SHAPES), [
            ("bf16", 1024, 512, 256, 268435456, "NN", 1),
            ("tf32", 1024, 512, 256, 268435456, "NN", 1),
            ("fp32", 1000, 600, 300, 360000000, "TN, lda 512, ldb 512", 1)])

    def test_products_that_differ_only_in_k_are_told_apart_with_the_logger_off(self):
        self.ktrace("run", PRODUCTS, "many")
        self.assertEqual([(row[3], row[6]) for row in self.rows("trace.db", SHAPES)],
                         [(304, 2000), (312, 2000), (320, 2000)])

    def logs_of(self, *command, env):
        """Where each line went, without its time and its addresses."""
        own = self.folder / "own.log"
        own.write_text("")
        output = self.execute(*command, env=env).stdout
        return [re.findall(r"^\[callback\].*|\[Trace\]\[\w+\]", text, re.MULTILINE)
                for text in (output, own.read_text())]

    def test_the_program_s_log_is_the_same_as_untraced(self):
        cases = [(steps, {}) for steps in (
            "multiply", "level multiply", "multiply level multiply", "many level multiply",
            "file multiply level multiply", "multiply file multiply level multiply",
            "callback level multiply", "multiply callback level multiply")]
        cases += [("multiply", {"CUBLASLT_LOG_LEVEL": 2}),
                  ("multiply", {"CUBLASLT_LOG_MASK": 2, "CUBLASLT_LOG_FILE": "own.log"})]
        for steps, variables in cases:
            with self.subTest(steps, **variables):
                plain = self.logs_of(PRODUCTS, *steps.split(), env=variables)
                self.assertEqual(any(plain), "level" in steps or bool(variables))
                self.assertEqual(
                    self.logs_of(KTRACE, "run", PRODUCTS, *steps.split(), env=variables), plain)


class CudnnLog(Case):
    def test_the_program_s_log_has_every_run(self):
        def traced(name, steps, **variables):
            return start("own_log.py", steps.split(), KTRACE, "run", "-o", self.folder / name,
                         **variables)

        jobs = [traced("before.db", "callback convolve convolve"),
                traced("after.db", "convolve callback convolve convolve"),
                traced("variable.db", "convolve convolve", CUDNN_LOGLEVEL_DBG=3,
                       CUDNN_LOGDEST_DBG="stdout")]
        before, after, by_variable = (finish(job)[0] for job in jobs)
        self.assertEqual((before, after, by_variable.count("cudnnBackendExecuteInternal(")),
                         ("2\n", "2\n", 2))
        for trace, known in (("before.db", 0), ("after.db", 3), ("variable.db", 0)):
            self.assertEqual(
                self.value(trace, "SELECT count(*) FROM kernels WHERE work = 'convolution'"), known)
