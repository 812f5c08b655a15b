"""The diagnosis of a sample is the same whichever tool recorded it."""

from tests.harness import causes_of_note, recorded_counts, recording
from tests.program_checks import SAMPLES


class ProfilerChecks:
    """Mixed into a Case whose `traces_of(ending)` gives the other tool's trace of each sample, and
    whose `jax_trace()` gives that of tests/frameworks/profiled.py."""

    def diagnosis(self, trace):
        report = self.report("overlap", trace)
        return report["devices"][0]["verdict"], causes_of_note(report)[:1]

    def assert_agrees(self, traces):
        self.assertGreater(len(traces), len(SAMPLES) / 2)
        for name, trace in traces.items():
            with self.subTest(name):
                self.assertEqual(self.counts(trace), recorded_counts(name))
                self.assertEqual(self.diagnosis(trace), self.diagnosis(recording(name)))

    def test_nsight_systems_agrees(self):
        self.assert_agrees(self.traces_of("sqlite"))

    def test_torch_profiler_agrees(self):
        self.assert_agrees(self.traces_of("json"))

    def test_jax_s_profiler_shows_the_steps_and_the_wait_for_each_loss(self):
        report = self.report("overlap", self.jax_trace())
        (device,) = report["devices"]
        self.assertEqual(device["steps"]["count"] + device["steps"]["warm_up"], 10)
        self.assertEqual(device["copies"], 20)
        self.assertIn("JAX arrays", report["findings"][0]["help"])
