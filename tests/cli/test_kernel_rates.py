"""How near each kernel is to the limits of its GPU."""

from tests.busy_programs import ADD, SGEMM, Busy, kernel, product
from tests.harness import RECORDINGS, recording
from tests.kineto import tensor

# 1,099.5 GFLOP and 402.7 MB.
LARGE = product("nvjet_tst", 2000, 8192, 8192, 8192)
RATES = ("tflops", "gb_per_s", "of_peak", "limit", "bytes_bound")


class Rates(Busy):
    def rates(self, trace):
        row = self.report("kernels", trace)["kernels"][0]
        return tuple(round(row[key], 2) if isinstance(row[key], float) else row[key]
                     for key in RATES)

    def test_a_large_product_is_held_against_the_peak_of_its_type(self):
        self.assertEqual(self.rates(self.trace(LARGE)),
                         (549.76, 201.33, 0.56, "arithmetic", "lower"))
        self.assertRegex(self.text("kernels", self.trace(LARGE)), "550 >201 56% matmul nvjet_tst")
        self.assertEqual(self.rates(self.trace(product(SGEMM, 20000, 8192, 8192, 8192, "float"))),
                         (54.98, 40.27, 0.82, "arithmetic", "lower"))

    def test_a_thin_product_and_a_sum_are_held_against_the_memory(self):
        self.assertEqual(self.rates(self.trace(product("nvjet_tst", 200, 16, 16384, 16384))),
                         (42.95, 2689.6, 0.8, "memory", None))
        add = kernel(ADD, 1200, "aten::add", [tensor(1 << 28, type="float")] * 2 + [1])
        self.assertEqual(self.rates(self.trace(add)), (None, 2684.35, 0.8, "memory", None))

    def test_the_peak_goes_by_the_gpu_s_whole_name(self):
        for gpu, share in (("NVIDIA H200", 0.56), ("NVIDIA H100 PCIe", 0.73),
                           ("AMD Instinct MI300X", 0.42), ("NVIDIA H100 NVL", None),
                           ("NVIDIA H1000", None), ("Test GPU", None)):
            with self.subTest(gpu):
                self.assertEqual(self.rates(self.trace(LARGE, gpu=gpu))[:3],
                                 (549.76, 201.33, share))

    def test_a_shape_that_would_beat_the_peak_gives_no_rate(self):
        self.assertEqual(self.rates(self.trace(product("nvjet_tst", 200, 8192, 8192, 8192))),
                         (None,) * 5)

    def test_a_library_s_product_has_no_rate_without_its_shape(self):
        self.assertEqual(self.rates(recording("power-cap")), (None,) * 5)

    def test_a_rate_needs_nearly_all_of_a_kernel_s_time(self):
        self.assertEqual(self.rates(self.trace(LARGE, kernel("nvjet_tst", 2000))), (None,) * 5)
        self.assertEqual(self.rates(self.trace(LARGE, kernel("nvjet_tst", 100)))[0], 549.76)

    def test_each_shape_gets_a_row_on_request(self):
        trace = self.trace(LARGE, product("nvjet_tst", 500, 1024, 8192, 8192))
        self.assertEqual([(row["configurations"], round(row["tflops"]))
                          for row in self.report("kernels", trace)["kernels"]], [(2, 495)])
        self.assertEqual([(row["shape"]["m"], row["count"], round(row["tflops"])) for row in
                          self.report("kernels", trace, "--by", "shape")["kernels"]],
                         [(8192, 6, 550), (1024, 6, 275)])

    def test_the_use_of_the_tensor_peak_is_over_the_whole_span(self):
        for other, is_partial in (("relax", False), ("nvjet_other", True)):
            trace = self.trace(LARGE, kernel(other, 2000))
            use = self.report("overlap", trace)["devices"][0]["tensor_use"]
            self.assertEqual((round(use["of_peak"], 2), use["type"], use["is_partial"]),
                             (0.28, "bf16", is_partial))
        self.assertIn("at least 275 TFLOP/s, which is 28% of the BF16 tensor peak (MFU)",
                      self.text("overlap", trace))

    def test_nothing_to_fix_needs_a_limit(self):
        self.assertIn("Nothing to fix: the main kernels are near a limit of the hardware, the BF16 "
                      "tensor peak.", self.text("overlap", self.trace(LARGE)))
        for trace in ({"gpu": "Test GPU"}, {}):
            slow = product("nvjet_tst", 4000, 8192, 8192, 8192)
            self.assertIn("No waits to fix: the time is in the kernels",
                          self.text("overlap", self.trace(slow, **trace)))

    def test_segments_give_the_same_rates(self):
        trace = RECORDINGS / "jobs" / "operators.json.gz"
        whole, parts = (self.report("overlap", trace, "--read", how)["devices"][0]
                        for how in ("whole", "segments"))
        self.assertTrue(whole["tensor_use"])
        self.assertEqual((parts["time"], parts["tensor_use"]), (whole["time"], whole["tensor_use"]))


class Names(Busy):
    def test_a_cut_name_keeps_what_tells_it_from_the_others(self):
        middle = "sm90_xmma_fprop_implicit_gemm_f16f16_{}_f32_nhwckrsc_nhwc_warpgroupsize1x1x1_g1"
        wrapped = ("void at::native::vectorized_elementwise_kernel<4, at::native::BinaryFunctor<"
                   "float, float, float, at::native::{}<float> >, std::array<char*, 3ul> >(int)")
        parts = {"tile64": middle, "tile256": middle, "MulFunctor": wrapped, "DivFunctor": wrapped}
        trace = self.trace(*(kernel(name.format(part), 500 - 100 * at)
                             for at, (part, name) in enumerate(parts.items())))
        rows = self.ktrace("kernels", trace).stdout.splitlines()[-4:]
        for part, row in zip(parts, rows):
            self.assertIn(part, row)
