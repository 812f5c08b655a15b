"""What the HTML report says without its script."""

import html
import os
import re
import shutil

from tests import kineto
from tests.harness import RECORDINGS, Case, recording

LOADER = recording("jobs/loader")


class Report(Case):
    def page(self, *arguments):
        self.ktrace("report", *arguments)
        return (self.folder / "report.html").read_text()

    def words(self, *arguments):
        markup = re.sub(r"(?s)<(script|style).*?</\1>", "", self.page(*arguments))
        spaced = re.sub(r"<(td|th|tr|p)\b[^>]*>", " ", markup)
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", spaced)).split())

    def test_it_says_all_that_overlap_says(self):
        for arguments in ([LOADER], [recording("train.item"), "--range", "step"],
                          [recording("jobs/server")], [recording("waits.producer-consumer")],
                          [recording("tour")], [RECORDINGS / "ranks/torch_late/rank0.json.gz"]):
            with self.subTest(arguments):
                words = self.words(*arguments)
                lines = self.ktrace("overlap", *arguments, "--top", 12).stdout.splitlines()
                for line in lines:
                    if not re.search(r"\|$|# kernel", line):
                        self.assertIn(" ".join(line.split()), words)
                self.assertGreater(len(lines), 8)

    def test_it_names_the_filters_in_force(self):
        self.assertIn("filters: --range step",
                      self.words(recording("train.item"), "--range", "step"))
        self.assertNotIn("filters:", self.words(recording("train.item")))

    def test_the_bar_is_of_the_time_that_the_verdict_is_about(self):
        (device,) = self.report("overlap", LOADER)["devices"]
        self.assertLess(device["steady_span_ns"], 0.8 * device["span_ns"])
        self.assertIn("The steady state: idle 80% one stream 20%", self.words(LOADER))

    def test_tables_have_the_gpu_the_mark_of_several_shapes_and_the_copies(self):
        words = self.words(LOADER)
        self.assertIn("kernel GPU total share count", words)
        self.assertRegex(words, r"threads 16\* ")
        count = self.value(LOADER, "SELECT count(*) FROM copies WHERE direction = 'host-to-device'")
        self.assertRegex(words, rf"Memcpy HtoD \(Pageable -> Device\) \S+ ms {count} ")

    def test_the_table_has_the_rates_that_kernels_has(self):
        trace = recording("libraries.layout")
        rates = re.findall(r"(\S+) +([<>]?[\d.]+) +(<?[\d.]+%)  (?:convolution|elementwise) ",
                           self.ktrace("kernels", trace).stdout)
        self.assertGreater(len(rates), 5)
        words = self.words(trace)
        for row in rates:
            self.assertIn(" ".join(row), words)

    def test_kernels_of_unknown_work_get_no_roofline(self):
        words = self.words(kineto.write(self.folder / "plain.json", kineto.serialized()))
        for part in ("Roofline", "TFLOP/s"):
            self.assertNotIn(part, words)

    def test_of_two_traces_it_says_all_that_diff_says(self):
        idle = kineto.write(self.folder / "idle.json", [kineto.call("cudaGetDevice", 1, 1, 1)])
        item, fixed = recording("train.item"), recording("train")
        for arguments in ([item, fixed, "--range", "step"], [item, fixed, "--read", "segments"],
                          [recording("host-sync"), recording("ranks/late")],
                          [idle, fixed], [fixed, idle], [idle, idle]):
            with self.subTest(arguments):
                words = self.words(*arguments)
                for line in self.ktrace("diff", *arguments, "--top", 50).stdout.splitlines():
                    self.assertIn(" ".join(line.split()), words)

    def test_a_diff_names_a_bad_trace_and_replaces_neither(self):
        for name in ("a.krec", "b.krec"):
            shutil.copy(recording("tour"), self.folder / name)
        for traces in (["none.db", "b.krec"], ["a.krec", "none.db"]):
            self.assert_one_line(self.ktrace("report", *traces, status=3), "none.db")
        for name in ("a.krec", "b.krec"):
            self.assert_one_line(self.ktrace("report", "a.krec", "b.krec", "-o", name, status=2),
                                 "is the trace itself")
        self.assertCountEqual(os.listdir(self.folder), ["a.krec", "b.krec"])

    def test_a_folder_must_be_of_one_job(self):
        for name in ("pageable-copy", "tour"):
            shutil.copy(recording(name), self.folder)
        self.assert_one_line(self.ktrace("report", self.folder, status=2), "not of one job")

    def test_it_replaces_none_of_a_job_s_traces(self):
        job = shutil.copytree(RECORDINGS / "ranks/torch_late", self.folder / "job")
        self.assert_one_line(self.ktrace("report", job, "-o", job / "rank0.json.gz", status=2),
                             "is the trace itself")

    def test_reports_and_exports_follow_the_umask(self):
        for umask in (0o022, 0o007):
            for command in (["report"], ["export", "--format", "csv"]):
                self.ktrace(*command, recording("tour"), "-o", f"{umask}.{command[0]}", umask=umask)
                mode = os.stat(self.folder / f"{umask}.{command[0]}").st_mode
                self.assertEqual(mode & 0o777, 0o666 & ~umask)
