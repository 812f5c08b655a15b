"""What must hold of the stalls that a GPU sampled, fresh or recorded."""

from tests.harness import ROOT
from tests.stalled_kernels import guilty_line, line_with

REASONS = {"strided": "scattered-loads", "rereading": "rereads", "atomics": "atomics",
           "conflicts": "bank-conflicts", "local": "local-memory", "doubles": "double-precision",
           "barrier": "barrier", "chain": "dependent-arithmetic", "blocks": "blocks"}
AT_LIMIT = {"strided": "bandwidth", "blocks": "bandwidth", "doubles": "arithmetic",
            "chain": "arithmetic"}
COMPILED = ROOT / "tests" / "frameworks" / "stalled.py"


class StallChecks:
    """Mixed into a Case whose `trace(name)` is of tests/gpu/stalls.cu with those arguments, and
    whose `compiled(compiler)` is of tests/frameworks/stalled.py."""

    def slow_kernels(self, name):
        return [finding for finding in self.report("overlap", self.trace(name))["findings"]
                if finding["cause"] == "slow-kernel"]

    def test_each_slow_kernel_has_its_line_and_reason(self):
        for name, reason in REASONS.items():
            with self.subTest(name):
                (finding,) = self.slow_kernels(name)
                self.assertEqual((finding["reasons"][0], finding["of_note"]), (reason, True))
                self.assertIn(f"stalls.cuh:{guilty_line(name)}:", finding["line"])
                self.assertAlmostEqual(sum(line["share"] for line in finding["stalls"]), 1,
                                       delta=0.002)

    def test_the_fixed_ones_have_another_or_none(self):
        for name, reason in REASONS.items():
            with self.subTest(name):
                kernel = self.report("kernels", self.trace(f"{name}.fixed"))["kernels"][0]
                self.assertNotIn(reason, (kernel["reasons"] or [])[:1])
                if name in AT_LIMIT:
                    self.assertEqual(kernel["bound"], AT_LIMIT[name])
                    self.assertEqual(self.slow_kernels(f"{name}.fixed"), [])

    def test_the_fix_gains_what_the_range_allows(self):
        for name in REASONS:
            with self.subTest(name):
                slow, fixed = (self.value(self.trace(each), "SELECT sum(duration_ns) FROM kernels")
                               for each in (name, f"{name}.fixed"))
                (finding,) = self.slow_kernels(name)
                self.assertLess(finding["low_ns"], slow - fixed)
                self.assertLess(slow - fixed, finding["high_ns"] + 0.02 * slow)

    def test_a_warp_that_ends_waits_for_its_last_write(self):
        query = "SELECT DISTINCT line FROM stalls WHERE state = 'drain' AND source LIKE '%guilty%'"
        self.assertEqual(self.rows(self.trace("atomics"), query), [(guilty_line("atomics"),)])

    def test_a_function_that_is_not_inlined_has_its_own_lines(self):
        (kernel, *_) = self.report("kernels", self.trace("calling"))["kernels"]
        self.assertEqual(kernel["stalls"][0]["line"],
                         line_with("// guilty: calling", ROOT / "tests/gpu/stalls.cu"))

    def test_compiled_kernels_lead_to_their_python_lines(self):
        for compiler in "triton", "numba":
            with self.subTest(compiler):
                report = self.report("kernels", self.compiled(compiler), "--stalls", "*gather*")
                first = report["kernels"][0]["stalls"][0]
                self.assertTrue(first["file"].endswith(COMPILED.name), first)
                self.assertEqual(first["line"], line_with(f"# guilty: {compiler}", COMPILED))
