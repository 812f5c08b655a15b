"""Several traces at once, and folders of them."""

import shutil

from tests.harness import Case, recording


class Several(Case):
    def setUp(self):
        super().setUp()
        for number, name in ((10, "event-wait"), (9, "host-sync")):
            shutil.copy(recording(name), self.folder / f"node{number}.krec")
        (self.folder / "notes.txt").write_text("not a trace\n")

    def test_each_trace_of_a_folder_gets_its_report(self):
        for command in ("overlap", "gaps", "steps", "kernels", "info", "whatif"):
            with self.subTest(command):
                self.assertEqual(self.report(command, ".")["traces"], [
                    {"trace": name} | self.report(command, name)
                    for name in ("./node9.krec", "./node10.krec")])
        self.assertRegex(self.text("overlap", "."),
                         r"^== ./node9.krec .* host-sync: .* == ./node10.krec .* event-wait: ")
        self.assertEqual([each["rows"] for each in self.report(
            "sql", ".", "SELECT count(*) FROM kernels")["traces"]], [[[8]], [[4]]])

    def test_a_bad_file_does_not_hide_the_others(self):
        bad, good = self.report("overlap", "notes.txt", "node9.krec", status=3)["traces"]
        self.assertIn("not a ktrace trace", bad["error"])
        self.assertTrue(good["findings"])

    def test_a_filter_need_only_fit_one(self):
        pid = self.value("node9.krec", "SELECT pid FROM processes")
        self.assertEqual(["error" in each for each in self.report(
            "overlap", ".", "--process", pid)["traces"]], [False, True])
        self.assert_one_line(self.ktrace("overlap", ".", "--device", 5, status=2), "no device 5")

    def test_ranks_gathers_them_all(self):
        report = self.report("ranks", ".")
        self.assertEqual((len(report["ranks"]), report["late"]), (2, None))
        self.assertIn("no telling who is late", self.text("ranks", "."))

    def test_an_empty_folder(self):
        (self.folder / "empty").mkdir()
        self.assert_one_line(self.ktrace("overlap", "empty", status=3), "holds no trace")


class Doctor(Case):
    def test_each_fault_has_its_remedy(self):
        checks = self.report("doctor", "-o", "no/such/trace.db", status=1,
                             env={"CUDA_INJECTION64_PATH": "/opt/other.so"})["checks"]
        failed = {check["name"]: check for check in checks if check["result"] == "failed"}
        self.assertLessEqual({"variables", "output"}, failed.keys())
        self.assertTrue(all(check["help"] for check in failed.values()))
