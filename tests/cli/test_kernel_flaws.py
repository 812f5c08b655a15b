"""Findings inside kernels: each speaks on its evidence, and is silent without it."""

import os
import unittest
from pathlib import Path

from tests.busy_programs import ADD, SGEMM, Busy, kernel, product
from tests.harness import recording
from tests.kineto import tensor

TRACES = Path(os.environ.get("KTRACE_TRACES", "")).resolve()
SHARED = TRACES.parent / "recordings"
WIDENS, LOCAL, ATOMICS, BARRIERS = 1 << 15, 1 << 16, 1 << 17, 1 << 18  # as in schema/record.h
FALLBACK = "cutlass_75_tensorop_bf16_s1688gemm_bf16_256x128_nn_align1"
PLAIN = product(SGEMM, 20000, 8192, 8192, 8192, "float"), kernel(ADD, 10)


class Flaws(Busy):
    def first(self, trace):
        report = self.report("overlap", trace)
        return report["findings"][0] | {"span_ns": report["devices"][0]["steady_span_ns"]}

    def assert_first(self, trace, cause, words):
        first = self.first(trace)
        self.assertEqual(first["cause"], cause)
        self.assertIn(words, first["help"])
        return first

    def assert_silent(self, trace, cause):
        self.assertNotIn(cause, [each["cause"] for each in
                                 self.report("overlap", trace)["findings"]])


class MadeUp(Flaws):
    def test_tensor_cores_are_advised_in_the_type_that_the_gpu_gains_from(self):
        first = self.assert_first(self.trace(*PLAIN), "no-tensor-cores", "23 bits of mantissa")
        self.assertEqual(first["kernel"], SGEMM)
        self.assertIn("TORCH_ALLOW_TF32_CUBLAS_OVERRIDE=1", first["try"])
        self.assert_first(self.trace(*PLAIN, gpu="NVIDIA GeForce RTX 4090"), "no-tensor-cores",
                          "torch.autocast, which rounds")

    def test_they_are_not_advised_for_a_product_that_only_streams_a_matrix(self):
        self.assert_silent(self.trace(product(SGEMM, 400, 2, 16384, 16384, "float")),
                           "no-tensor-cores")

    def test_a_gain_allows_for_a_host_that_could_then_not_keep_up(self):
        small = product(SGEMM, 330, 2048, 2048, 2048, "float")
        quick, slow = (self.first(self.trace(small, steps=50, period=period))
                       for period in (10, 250))
        self.assertGreater(quick["gain_ns"] / quick["span_ns"], 0.7)
        self.assertAlmostEqual(slow["gain_ns"] / slow["span_ns"], 1 - 250 / 330, delta=0.03)
        self.assertIn("would become launch-bound", self.text("overlap", "trace.json"))

    def test_the_odd_size_is_named_with_its_padding(self):
        for sizes, words in (((8192, 50257, 768), "pad the size 50257 to 50304"),
                             ((8192, 8192, 1001), "pad the size 1001 to 1008"),
                             ((8192, 8192, 1024), "an operand is a slice")):
            self.assert_first(self.trace(product(FALLBACK, 7000, *sizes)), "misaligned", words)

    def test_a_chain_needs_two_eager_kernels_in_a_row(self):
        large = product("nvjet_tst", 2000, 8192, 8192, 8192)
        self.assert_first(self.trace(large, *[kernel(ADD, 500)] * 4), "unfused", "torch.compile")
        self.assert_silent(self.trace(large, kernel(ADD, 2000)), "unfused")
        self.assert_silent(self.trace(large, *[kernel("triton_poi_fused_add_0", 500)] * 4),
                           "unfused")

    def test_so_do_cupy_s_ufuncs(self):
        ufuncs = "cupy_add__float64_float64_float64", "cupy_multiply__float_float64_float64"
        self.assertEqual(self.first(self.trace(*(kernel(name, 500) for name in ufuncs)))["cause"],
                         "unfused")

    def test_a_library_s_types_do_not_make_a_kernel_the_library_s(self):
        for name in "walk(curandStateXORWOW*)", "rotate(thrust::complex<float>*)":
            self.assertEqual(self.first(self.trace(kernel(name, 5000)))["cause"], "slow-kernel")

    def test_small_blocks_count_only_in_the_program_s_own_kernels_of_many_blocks(self):
        self.assert_first(self.trace(kernel("relax", 1000, block=[8, 1, 1])), "small-block",
                          "blocks of 256 threads")
        for quiet in (kernel("relax", 1000, block=[128, 1, 1]), kernel(ADD, 1000, block=[8, 1, 1]),
                      kernel("relax", 1000, block=[8, 1, 1], grid=[1000, 1, 1])):
            self.assert_silent(self.trace(quiet), "small-block")

    def test_many_short_launches_of_a_small_grid_add_up(self):
        trace = self.trace(kernel("relax", 12, grid=[2, 1, 1]), steps=300, period=6)
        self.assertEqual(self.report("why", trace, 9)["delays"][0]["cause"], "small-grid")
        trace = self.trace(kernel("relax", 12, grid=[2, 1, 1]), steps=30, period=6)
        self.assertNotEqual(self.report("why", trace, 9)["delays"][0]["cause"], "small-grid")

    def test_a_library_is_slow_only_far_from_its_limit(self):
        self.assert_first(self.trace(product("nvjet_tst", 12000, 8192, 8192, 8192)), "slow-kernel",
                          "slow on this shape")
        self.assert_silent(self.trace(kernel("nvjet_tst", 12000)), "slow-kernel")

    def test_tiny_products_are_to_be_written_out(self):
        tiny = kernel("gemv2T", 300, "aten::bmm", [tensor(65535, 1, 2), tensor(65535, 2, 1)])
        self.assert_first(self.trace(tiny), "slow-kernel", "an elementwise product and a sum")

    def test_a_gather_is_part_of_a_chain(self):
        gather = kernel("void at::native::vectorized_gather_kernel<16, long>", 2000)
        self.assert_first(self.trace(gather, kernel(ADD, 900), kernel("relax", 100)), "unfused",
                          "torch.compile")


class OwnKernels(Flaws):
    def test_the_advice_goes_by_what_its_code_holds(self):
        self.ktrace("import", recording("slow-kernel"), "-o", "trace.db")
        self.assert_first("trace.db", "slow-kernel", "neighbouring threads")
        self.change("trace.db", "CREATE TABLE plain AS SELECT flags FROM function")
        for flags, words in ((WIDENS, "write 0.5f"), (LOCAL, "keep that in registers"),
                             (ATOMICS, "combine them"), (ATOMICS | BARRIERS, "neighbouring")):
            self.change("trace.db", f"UPDATE function SET flags = (SELECT * FROM plain) | {flags}")
            self.assert_first("trace.db", "slow-kernel", words)

    def test_a_launch_of_few_threads_is_told_to_use_more(self):
        self.ktrace("import", recording("stalls/blocks"), "-o", "trace.db")
        self.change("trace.db", "DELETE FROM stall")
        self.assert_first("trace.db", "slow-kernel", "at most a quarter of the GPU")


class Clocks(Flaws):
    """Each changes the readings of products that ran at a healthy GPU's power limit."""

    def changed(self, sql):
        self.ktrace("import", recording("power-cap"), "-o", "trace.db")
        self.change("trace.db", sql)
        return "trace.db"

    def test_the_power_limit_that_a_gpu_comes_with_is_no_finding(self):
        self.assert_silent(recording("power-cap"), "throttled")
        self.assert_silent(self.changed("UPDATE reading SET sm_mhz = 1100"), "throttled")

    def test_heat_is_one_only_where_the_clocks_are_well_down(self):
        first = self.assert_first(
            self.changed("UPDATE reading SET sm_mhz = 760, throttle_reasons = 2"), "throttled",
            "cooling")
        self.assertIn("ran at 760 MHz", first["note"])
        self.assertAlmostEqual(first["gain_ns"] / first["span_ns"], 0.5, delta=0.06)
        self.assert_silent(self.changed("UPDATE reading SET throttle_reasons = 2"), "throttled")

    def test_so_is_a_limit_that_was_lowered(self):
        self.assert_first(self.changed("UPDATE reading SET sm_mhz = 900, power_w = 350;"
                                       "UPDATE device SET power_limit_w = 350"),
                          "throttled", "power limit may go back")


@unittest.skipUnless(SHARED.is_dir(), "KTRACE_TRACES has no recordings beside it")
class OtherPeoplesPrograms(Flaws):
    def assert_gain(self, name, cause, words, gained):
        first = self.assert_first(SHARED / f"{name}.db.gz", cause, words)
        self.assertTrue(first["help_low_ns"] <= gained * first["span_ns"] <= first["help_high_ns"])

    def test_the_range_holds_what_the_first_fix_gained(self):
        for case in (("nanogpt-train", "misaligned", "pad its odd size", 0.36),
                     ("bert", "no-tensor-cores", "bfloat16", 0.25),
                     ("gaussian", "small-block", "`Fan2` with blocks of 256", 0.6),
                     ("sgemm-naive", "slow-kernel", "coalesce its loads", 1 - 1 / 12.5)):
            with self.subTest(case[0]):
                self.assert_gain(*case)

    def test_timm_is_told_to_put_the_channels_last(self):
        self.assert_gain("timm", "layout", "channels_last", 0.42)

    def test_attention_that_is_written_out_comes_before_its_odd_length(self):
        first, second, *_ = self.report(
            "overlap", TRACES / "more" / "timesformer.json.gz")["findings"]
        self.assertIn("scaled_dot_product_attention", first["help"])
        self.assertIn("pad the size 3137 to 3144", second["help"])

    def test_a_quicker_kernel_of_another_name_is_not_within_the_noise(self):
        change = self.report("diff", *(SHARED / f"sgemm-{name}.db.gz"
                                       for name in ("naive", "coalesced")))["kernels"][0]
        self.assertEqual(change["change"], "shrank")
