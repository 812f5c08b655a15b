"""What must hold for a trace of each sample in samples/libraries.py."""

from tests.harness import ROOT
from tests.program_checks import planted_cause

# With a part of the help, and of the line that it must name.
PLANTED = {
    "no-tensor-cores": ("set_float32_matmul_precision", "backward"),
    "misaligned": ("pad the size 30001 to 30016", "backward"),
    "layout": ("channels_last", "backward"),
    "layout-copy": ("drop this copy", "contiguous"),
    "unfused": ("torch.compile", "torch.tanh"),
    "unfused-attention": ("scaled_dot_product_attention", "autograd.grad"),
    "unfused-optimizer": ("fused=True", "optimizer.step"),
}
CONTROLS = ["control-products", "control-compiled"]


class KernelChecks:
    """Mixed into a Case whose `trace_of("NAME")` or `trace_of("NAME.fixed")` returns a trace."""

    def test_the_planted_cause_ranks_first_with_its_fix_and_line(self):
        source = (ROOT / "samples" / "libraries.py").read_text().splitlines()
        for name, (help_, line) in PLANTED.items():
            with self.subTest(name):
                first = self.report("overlap", self.trace_of(name))["findings"][0]
                self.assertEqual((first["cause"], first["of_note"]),
                                 (planted_cause(self, name), True))
                self.assertIn(help_, first["help"])
                self.assertIn(line, source[first["sites"][0]["line"] - 1])
                self.assertTrue(first["kernel"])

    def test_the_advice_is_gone_from_the_fixed_variant(self):
        for name, (help_, _) in PLANTED.items():
            with self.subTest(name):
                findings = self.report("overlap", self.trace_of(f"{name}.fixed"))["findings"]
                self.assertEqual([each["help"] for each in findings
                                  if each["of_note"] and help_ in each["help"]], [])

    def test_a_fused_optimizer_is_no_chain(self):
        findings = self.report("overlap", self.trace_of("unfused-optimizer.fixed"))["findings"]
        self.assertNotIn("unfused", [each["cause"] for each in findings])

    def test_tuned_programs_have_nothing_to_fix(self):
        for name in CONTROLS:
            with self.subTest(name):
                self.assertEqual([each["cause"] for each in
                                  self.report("overlap", self.trace_of(name))["findings"]
                                  if each["of_note"] and not each["one_off"]], [])
                text = " ".join(self.ktrace("overlap", self.trace_of(name)).stdout.split())
                self.assertRegex(text, "Nothing to fix.* near a limit of the hardware, the BF16 "
                                       "tensor peak")

    def test_a_product_has_its_shape_and_its_rate(self):
        first = self.report("kernels", self.trace_of("control-products"))["kernels"][0]
        self.assertEqual({key: first["shape"][key] for key in ("type", "m", "n", "k")},
                         {"type": "bf16", "m": 8192, "n": 8192, "k": 8192})
        self.assertAlmostEqual(first["tflops"], 2 * 8192**3 / first["mean_ns"] / 1000, delta=1)
        self.assertEqual((first["kind"], first["limit"]), ("matmul", "arithmetic"))
        self.assertTrue(first["code"]["tensor_cores"])

    def test_the_use_of_the_tensor_peak_counts_each_step(self):
        device = self.report("overlap", self.trace_of("control-products"))["devices"][0]
        (products,) = [part for part in device["time"] if part["kind"] == "matmul"]
        self.assertAlmostEqual(
            device["tensor_use"]["of_peak"],
            products["of_peak"] * products["time_ns"] / device["steady_span_ns"], delta=0.01)
