"""Stalls that an H200 sampled."""

from tests.harness import Case, recording
from tests.stall_checks import StallChecks


class RecordedStalls(StallChecks, Case):
    def trace(self, name):
        return recording(f"stalls/{name}")

    compiled = trace

    def test_the_samples_overrule_buffers_that_a_kernel_hardly_uses(self):
        (finding,) = self.slow_kernels("atomics.fixed")
        self.assertEqual(finding["reasons"], ["blocks"])

    def test_two_reasons_that_fit_are_both_named(self):
        (finding,) = self.slow_kernels("chain")
        self.assertEqual(finding["reasons"], ["dependent-arithmetic", "blocks"])
