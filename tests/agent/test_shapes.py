"""The work that the agent finds for launches, on the stand-ins. They play what cuBLASLt 13.1, cuDNN
9.19 and PyTorch 2.11 logged and launched on an H200."""

import gzip
import re

from tests.harness import PLAYER, RECORDINGS, Case

LIBRARY_PLAYER = PLAYER.with_name("library_player")
SCRIPT = gzip.decompress((RECORDINGS / "libraries.txt.gz").read_bytes()).decode()
CASES = dict(re.findall(r"^# (\S+)\n((?:[^#].*\n)*)", SCRIPT, re.MULTILINE))
WORKS = """SELECT type, batch, m, n, k, flops, detail FROM kernels WHERE work != 'streaming'
           ORDER BY start_ns"""
SMALL = 8, 784, 48, 32, 173408256
STEM = 16, 560, 64, 3, 168591360
HALF = 16, 2240, 96, 32, 990904320
POINTWISE = 16, 2240, 256, 64, 1174405120
EXPECTED = {
    "sgemm": [("fp32", 1, 1000, 600, 300, 360000000, "TN, lda 512, ldc 1024")],
    "tf32": [("tf32", 1, 1024, 512, 256, 268435456, "NN")],
    "batched": [("fp32", 4, 100, 60, 30, 1440000, "NN")],
    "complex": [("fp32", 1, 1000, 600, 300, 1440000000, "NN, complex")],
    "symm": [],
    "split-k": [("bf16", 1, 64, 64, 65536, 536870912, "NN")],
    "fp8": [("fp8", 1, 1024, 512, 256, 268435456, "TN")],
    "strided": [("tf32", *STEM, "7x7, stride 2, fprop, nchw"),
                ("fp32", *STEM, "7x7, stride 2, dgrad, nchw"),
                ("tf32", *STEM, "7x7, stride 2, wgrad, nchw")],
    "groups": [*[("bf16", *HALF, "3x3, groups 2, fprop, nhwc, one of 2 kernels")] * 2,
               ("bf16", *HALF[:4], 2 * HALF[4], "3x3, groups 2, dgrad, nhwc"),
               *[("bf16", *HALF, "3x3, groups 2, wgrad, nhwc, one of 2 kernels")] * 2],
    "pointwise": [("bf16", *POINTWISE, f"1x1, {way}, nhwc") for way in ("fprop", "dgrad", "wgrad")],
    "fused": [("bf16", 8, 196, 48, 32, 43352064, "3x3, fprop, nchw")],
    "older-api": [("fp32", *SMALL, "3x3, fprop, nchw")],
    "winograd": [("fp32", *SMALL, "3x3, wgrad, nchw, winograd")],
    "cudnn-full": [("bf16", 18, 384, 384, 64, 679477248, "forward"),
                   ("bf16", 18, 384, 384, 64, 1698693120, "backward")],
    "cudnn-causal": [("bf16", 35, 200, 333, 64, 135072000, "forward, causal, values of 32"),
                     ("bf16", 35, 200, 333, 64, 360192000, "backward, causal, values of 32")],
    "flash": [("fp16", 35, 200, 333, 40, 372960000, "forward"),
              ("fp16", 35, 200, 333, 40, 932400000, "backward")],
    "flash-causal": [("bf16", 24, 500, 500, 128, 1539072000, "forward, causal, gqa 4"),
                     ("bf16", 24, 500, 500, 128, 3847680000, "backward, causal, gqa 4")],
    "flash-window": [("bf16", 18, 384, 384, 64, 124180992, "forward, causal, window 77 before"),
                     ("bf16", 18, 384, 384, 64, 310452480, "backward, causal, window 77 before")],
    "flash-varied": [],
    "efficient": [("fp32", 18, 300, 300, 48, 156038400, "forward, causal"),
                  ("fp32", 18, 300, 300, 48, 390096000, "backward, causal")],
    "efficient-varied": [],
}
UNTIL_ASLEEP = 2000  # products; a logger's first patience lasts for about 1,200


def with_word(case, offset, value):
    """Changes four bytes in the first argument of the case's last kernel that does arithmetic."""
    start = list(re.finditer(r"^launch \S+ \S*(nvjet|GemmConvolution).*? 0:", case,
                             re.MULTILINE))[-1].end() + 2 * offset
    return case[:start] + value.to_bytes(4, "little").hex() + case[start + 8:]


class Shapes(Case):
    def play(self, *parts, options=(), env=None):
        script = "".join(CASES.get(part, part + "\n") for part in parts)
        return self.ktrace("run", *options, LIBRARY_PLAYER, input=script, env=env).stdout

    def counts_by_k(self):
        return self.rows("trace.db", "SELECT k, count(*) FROM kernels GROUP BY k")

    def test_only_the_kernel_that_does_the_arithmetic_has_the_work(self):
        for name, works in EXPECTED.items():
            with self.subTest(name):
                self.assertEqual(self.play(name), "")
                self.assertEqual(self.rows("trace.db", WORKS), works)

    def test_elementwise_kernels_have_bytes_where_all_their_types_are_known(self):
        self.play("add", "cast", "compare")
        self.assertEqual(
            self.rows("trace.db", "SELECT type, m, operand_bytes FROM kernels ORDER BY start_ns"),
            [("bf16", 1003000, 4012000), ("fp32", 1003000, 6018000), (None, None, None)])

    def test_a_line_describes_no_kernel_of_another_caller_or_on_other_matrices(self):
        line, launch = CASES["k512"].splitlines()
        self.play(line, launch.replace("launch l ", "launch - "))
        self.assertEqual(self.counts_by_k(), [(None, 1)])
        self.play(CASES["sgemm"].splitlines()[0], launch)
        self.assertEqual(self.counts_by_k(), [(None, 1)])

    def test_the_logger_sleeps_and_launches_of_one_kernel_and_grid_are_still_told_apart(self):
        output = self.play(*["k512", "k576", "k512-again"] * UNTIL_ASLEEP, "count")
        self.assertLess(int(output.split()[0]), UNTIL_ASLEEP)
        self.assertEqual(self.counts_by_k(), [(512, 2 * UNTIL_ASLEEP), (576, UNTIL_ASLEEP)])

    def test_a_shape_that_comes_late_is_never_taken_for_another(self):
        self.play(*["k512", "k512-again"] * UNTIL_ASLEEP, "k576", "flush", "k576", "k512", "k576")
        self.assertEqual(self.counts_by_k(), [(None, 1), (512, 2 * UNTIL_ASLEEP + 1), (576, 2)])

    def test_a_logger_that_has_waited_long_for_a_shape_sleeps_soon_after_it(self):
        step = [*["k512"] * UNTIL_ASLEEP, "k576"]
        output = self.play(*step * 2, "count", *step * 2, "count")
        before, after = (int(line.split()[0]) for line in output.splitlines())
        self.assertLess(after - before, UNTIL_ASLEEP)
        self.assertEqual(self.counts_by_k(), [(None, 1), (512, 4 * UNTIL_ASLEEP), (576, 3)])

    def test_a_long_log_before_a_new_shape_does_not_put_the_logger_to_sleep(self):
        self.play("k512", *[CASES["k576"].splitlines()[0]] * UNTIL_ASLEEP, "add", "k576")
        self.assertEqual(self.counts_by_k(), [(None, 1), (512, 1), (576, 1)])

    def test_a_logger_sleeps_after_many_launches_with_few_products(self):
        output = self.play(*["k512", *["add"] * 200] * 100, "count")
        self.assertIn(int(output.split()[0]), range(20, 60))
        self.assertEqual(self.counts_by_k()[1:], [(512, 100)])

    def test_padding_that_changes_once_the_logger_sleeps_does_not_wake_it(self):
        padding = 108
        later = [with_word(CASES["strided"], padding, value) for value in range(1, 20)]
        before, after = self.play(*["strided"] * 100, "count", *later, "count").splitlines()
        self.assertEqual(before, after)
        self.assertEqual(self.rows("trace.db", WORKS), EXPECTED["strided"] * 119)

    def test_ever_new_launches_that_the_log_does_not_explain_leave_it_asleep(self):
        other_line, launch = CASES["sgemm"].splitlines()[0], CASES["k512"].splitlines()[1]
        new = [f"{other_line}\n{with_word(launch, 108, value)}"
               for value in range(3 * UNTIL_ASLEEP)]
        before, after = self.play(*new[:UNTIL_ASLEEP], "count", *new[UNTIL_ASLEEP:],
                                  "count").splitlines()
        self.assertEqual((before, self.counts_by_k()), (after, [(None, len(new))]))

    def test_kernels_of_one_call_divide_its_work_with_the_logger_asleep_too(self):
        before, after = self.play(*["groups"] * 100, "count", "groups", "count").splitlines()
        self.assertEqual(before, after)
        self.assertEqual(self.rows("trace.db", WORKS), EXPECTED["groups"] * 101)

    def test_calls_after_the_program_takes_the_logger_are_no_part_of_the_last_one(self):
        self.play("sgemm", "level 2", "tf32", "add")
        self.assertEqual(self.rows("trace.db", WORKS), EXPECTED["sgemm"])

    def test_a_logger_is_off_between_windows(self):
        output = self.play("k512", "count", "start", "k576", "stop", "k512", "count",
                           options=("--start", "profiler"))
        self.assertEqual((output, self.counts_by_k()), ("0 0\n1 0\n", [(576, 1)]))

    def test_the_program_s_log_is_the_same_as_untraced(self):
        def logs_of(parts, variables, traced):
            own = self.folder / "own.log"
            own.write_text("")
            script = "".join(CASES.get(part, part + "\n") for part in parts)
            run = (self.ktrace("run", LIBRARY_PLAYER, input=script, env=variables) if traced else
                   self.execute(LIBRARY_PLAYER, input=script, env=variables))
            return run.stdout, own.read_text()

        asleep = ["k512"] * UNTIL_ASLEEP
        for parts, variables in (
                (["level 2", "sgemm"], {}),
                (["sgemm", "level 2", "sgemm", "tf32"], {}),
                ([*asleep, "level 2", "sgemm", "level 0", "tf32", "tf32"], {}),
                (["file own.log", "sgemm", "level 2", "sgemm"], {}),
                (["sgemm", "file own.log", "sgemm", "tf32", "level 2", "sgemm"], {}),
                (["callback", "sgemm", "level 2", "sgemm"], {}),
                (["sgemm", "callback", "level 2", "sgemm"], {}),
                ([*asleep, "callback", "sgemm", "sgemm", "level 2", "sgemm"], {}),
                (["sgemm"], {"CUBLASLT_LOG_LEVEL": 2}),
                (["cudnn-callback", "fused"], {}),
                (["fused", "cudnn-callback", *["strided"] * 100], {}),
                (["fused"], {"CUDNN_LOGLEVEL_DBG": 3})):
            with self.subTest(parts[-6:], **variables):
                untraced = logs_of(parts, variables, False)
                self.assertTrue(any(untraced))
                self.assertEqual(logs_of(parts, variables, True), untraced)
