"""PyTorch, transformers, JAX, CuPy and Triton, traced and not. They must be installed."""

import json
import subprocess

from tests.framework_checks import MISTAKES, STEPS, FrameworkChecks
from tests.gpu.recorder import Recorder
from tests.harness import KTRACE, ROOT, TIMEOUT_S, causes_of_note, environment

# With the causes that an expert would put first.
JOBS = {
    "small.eager": {"launch-bound"},
    "small.compile": {"launch-bound"},
    "small.graphs": None,
    "small.ranks": None,
    "train": None,
    "decode": {"launch-bound", "host-sync"},
    "with_jax": {"launch-bound", "host-sync"},
    "with_cupy": {"launch-bound", "host-sync", "blocking-copy"},
    "with_triton": {"launch-bound"},
}


def start(name, *prefix, **variables):
    script, *arguments = name.split(".")
    command = ["python3", f"{script}.py", *arguments]
    if arguments == ["ranks"]:
        command = ["torchrun", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2",
                   "--no-python", *command]
    return subprocess.Popen([*prefix, *command], cwd=ROOT / "tests" / "frameworks", text=True,
                            env=environment(PYTHONDONTWRITEBYTECODE=1, **variables),
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def finish(job):
    """Returns its status, its lines of JSON and its messages."""
    output, messages = job.communicate("\n", timeout=TIMEOUT_S)
    lines = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    return job.returncode, lines, messages[-2000:]


def kernels_of(line):
    """torch.profiler counts a graph's copy node as the kernel that the driver runs for it."""
    return sum(count for name, count in line["kernels"].items() if not name.startswith("memcpy"))


class Frameworks(FrameworkChecks, Recorder):
    @classmethod
    def start_traced(cls, name, **variables):
        records = cls.records_of(name)
        return start(name, KTRACE, "run", "-o", cls.traces / f"{name}.db", "--records", records,
                     **variables)

    @classmethod
    def setUpClass(cls):
        """The untraced jobs run all at once, and then each traced one has the GPU to itself."""
        super().setUpClass()
        untraced = {name: start(name, COUNT=1) for name in JOBS}
        names = [*JOBS, *(f"train.{mistake}" for mistake in MISTAKES)]
        waiting = {name: cls.start_traced(name, GATED=1) for name in names if "ranks" not in name}
        cls.untraced = {name: finish(job) for name, job in untraced.items()}
        cls.outputs = {name: finish(waiting.get(name) or cls.start_traced(name)) for name in names}

    def trace_of(self, name):
        self.assertEqual(self.outputs[name][0], 0, self.outputs[name][2])
        return self.traces / f"{name}.db"

    def test_results_and_kernel_counts_equal_the_untraced_run_s(self):
        for name in JOBS:
            with self.subTest(name):
                status, lines, messages = self.untraced[name]
                self.assertEqual(status, 0, messages)
                report = self.report("info", self.trace_of(name), *STEPS)
                self.assertEqual([line["result"] for line in self.outputs[name][1]],
                                 [line["result"] for line in lines])
                self.assertEqual(report["devices"][0]["kernels"], sum(map(kernels_of, lines)),
                                 [line["kernels"] for line in lines])
                self.assertTrue(report["health"]["complete"], report["health"])

    def test_idle_time_is_explained_and_the_first_finding_is_the_expected_one(self):
        for name, causes in JOBS.items():
            with self.subTest(name):
                self.assert_explained(self.trace_of(name))
                if causes:
                    report = self.report("overlap", self.trace_of(name), *STEPS)
                    self.assertIn(causes_of_note(report)[0], causes)

    def test_torch_profiler_in_a_traced_program_harms_neither(self):
        trace = self.folder / "both.db"
        job = start("small.eager", KTRACE, "run", "-o", trace, COUNT=1)
        status, (line,), messages = finish(job)
        (expected,) = self.untraced["small.eager"][1]
        self.assertEqual((status, line["result"]), (0, expected["result"]), messages)
        if "blind" not in self.problems(trace):
            self.assertEqual(self.report("info", trace, *STEPS)["devices"][0]["kernels"],
                             kernels_of(expected))
