"""`occupancy`, and the options of `share` and `kernels --registers`."""

from tests.harness import Case, recording
from tests.question_checks import BUILD_LOG


class Occupancy(Case):
    def fit(self, line):
        return self.report("occupancy", *line.split())

    def test_the_turing_launch_is_at_full_occupancy(self):
        fit = self.fit("--arch sm_75 --sms 68 --block 256 --registers 50 --shared 0 "
                       "--grid 3,568,620")
        self.assertEqual((fit["blocks_per_sm"], fit["occupancy"], fit["limiter"], fit["limiters"]),
                         (4, 1, "threads", ["threads", "registers"]))
        self.assertAlmostEqual(fit["waves"], 3 * 568 * 620 / (4 * 68))
        self.assertEqual(fit["next"], {"registers": None, "shared_bytes": None, "threads": None})

    def test_each_step_is_the_least_that_helps(self):
        for line, option, key in (
                ("--arch 7.5 --block 256 --registers 100", "--registers", "registers"),
                ("--arch sm_90a --block 32x4 --shared 60K", "--shared", "shared_bytes")):
            with self.subTest(line):
                fit = self.fit(line)
                step = fit["next"][key]
                self.assertNotIn("waves", fit)
                self.assertGreater(step["occupancy"], fit["occupancy"])
                self.assertEqual([self.fit(f"{line} {option} {step['value'] + more}")["occupancy"]
                                  for more in (0, 1)], [step["occupancy"], fit["occupancy"]])
        self.assertEqual(self.fit("--arch 86 --block 1024")["next"]["threads"]["value"], 768)

    def test_capping_registers_comes_with_a_warning(self):
        self.assertIn("can spill", self.text("occupancy", recording("half-occupancy"), "blend<1>"))

    def test_options_change_a_recorded_launch(self):
        fit = self.report("occupancy", recording("half-occupancy"), "blend<0>", "--registers", 32)
        self.assertEqual((fit["threads"], fit["occupancy"]), (256, 1))

    def test_refusals_name_the_limit(self):
        for line, part in {
            "--arch 75 --block 1025": "at most 1024 threads",
            "--arch 75 --block 99999999999,99999999999": "at most 1024 threads",
            "--arch 75 --block 1,1,65": "z dimension is at most 64",
            "--arch 75 --block 32 --registers 256": "at most 255 registers",
            "--arch 86 --block 1024 --registers 80": "1024 threads 64 each",
            "--arch 75 --block 32 --shared 65K": "at most 65536 bytes of shared memory",
            "--arch 75 --block 32 --sms 1 --grid 1,65536": "y dimension is at most 65535",
            "--arch 75 --block 32 --grid 9": "--sms",
            "--arch 75 --block 0": "positive",
            "--arch 75 --block 1,2,3,4": "one to three",
            "--arch 75 --block 32 --shared lots": "takes bytes",
            "--arch sm_35 --block 32": "sm_50",
            "--block 32": "--arch",
            "trace.db": "name a kernel",
        }.items():
            with self.subTest(line):
                self.assert_one_line(self.ktrace("occupancy", *line.split(), status=2), part)
        self.assert_one_line(
            self.ktrace("occupancy", recording("half-occupancy"), "blend", status=2), "several")


class Share(Case):
    def test_a_ratio_that_does_not_fit_gets_the_nearest(self):
        self.assertIn("20:1: does not fit; the nearest is 6 and 1 blocks per SM", self.text(
            "share", recording("share"), "compute", "memory", "--ratio", "20:1"))

    def test_refusals(self):
        for arguments, part in {("compute", "compute"): "two different",
                                ("compute", "rest"): "no kernel",
                                ("compute", "memory", "--ratio", "3"): "such as 3:1"}.items():
            self.assert_one_line(self.ktrace("share", recording("share"), *arguments, status=2),
                                 part)


class BuildLog(Case):
    def account(self, log):
        (self.folder / "log").write_bytes(log)
        kernels = self.report("kernels", recording("registers"), "--ptxas-log", "log")["kernels"]
        return {kernel["short_name"]: kernel for kernel in kernels}

    def test_noise_changes_nothing(self):
        log = BUILD_LOG.read_bytes()
        noisy = b"".join(b"[12:01:07] 1>\x1b[01;32m" + line + b"\x1b[0m\r\n\xff warning: unused\n"
                         for line in log.splitlines())
        self.assertEqual(self.account(noisy), self.account(log))

    def test_a_log_that_does_not_fit_is_said_not_to(self):
        log = BUILD_LOG.read_bytes()
        for reason, other in {"other-arch": log.replace(b"sm_90", b"sm_75"),
                              "other-build": log.replace(b"Used 17", b"Used 19"),
                              "not-in-log": log.replace(b"self_contained", b"renamed")}.items():
            self.assertEqual(self.account(other)["self_contained"]["reasons"], [reason, "rounding"])

    def test_without_a_log_the_trace_still_explains_the_launch(self):
        self.assertRegex(self.text("kernels", recording("registers"), "--registers"),
                         r"- 24 32 32 - 0 B malloc allocates .* --ptxas-log")

    def test_a_file_that_is_no_log(self):
        (self.folder / "quiet").write_text("make: Nothing to be done\n")
        for name, part in (("quiet", "-Xptxas -v"), ("absent", "No such file"), (".", "directory")):
            self.assert_one_line(
                self.ktrace("kernels", recording("registers"), "--ptxas-log", name, status=3), part)
