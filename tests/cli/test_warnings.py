"""A command warns of what bears on its answer, and info of everything."""

from tests import kineto
from tests.harness import Case, recording

COMMANDS = (("info",), ("overlap",), ("steps",), ("gaps",), ("gaps", "--by", "range"),
            ("kernels",), ("kernels", "--by", "line"), ("kernels", "--range", "step"))
ALL = {" ".join(command) for command in COMMANDS}


class Warnings(Case):
    def commands_that_say(self, text, trace):
        said = [{" ".join(command) for command in COMMANDS
                 if text in str(self.report(*command, trace, "--read", way)["health"]["warnings"])}
                for way in ("whole", "segments")]
        self.assertEqual(*said)
        return said[0]

    def with_problem(self, kind):
        self.ktrace("import", kineto.write(self.folder / "trace.json", kineto.serialized()))
        self.change("trace.db", f"INSERT INTO problem VALUES (1, '{kind}', 'take care', 0)")
        return "trace.db"

    def test_late_nvtx_matters_only_for_ranges(self):
        trace = self.with_problem("ranges-late")
        self.assertEqual(self.commands_that_say("take care", trace),
                         {"info", "gaps --by range", "kernels --range step"})
        self.assertEqual(["take care" in self.ktrace("sql", trace, f"SELECT * FROM {view}").stderr
                          for view in ("ranges", "kernels")], [True, False])

    def test_a_repair_matters_for_no_answer(self):
        self.assertEqual(self.commands_that_say("take care", self.with_problem("repaired")),
                         {"info"})

    def test_a_loss_matters_for_every_answer(self):
        self.assertEqual(self.commands_that_say("take care", self.with_problem("dropped")), ALL)

    def test_what_is_missing_of_calls_leaves_kernels_times_alone(self):
        trace = kineto.write(self.folder / "trace.json", kineto.serialized())
        self.assertEqual(self.commands_that_say("an imported trace", trace), ALL - {"kernels"})

    def test_a_gpu_s_limits_leave_its_idle_time_alone(self):
        trace = self.with_problem("repaired")
        self.change(trace, "UPDATE device SET mps = 1")
        self.assertEqual(self.commands_that_say("MPS", trace),
                         ALL - {"steps", "gaps", "gaps --by range"})

    def test_a_plain_recording_has_none(self):
        self.assertEqual(self.report("info", recording("host-sync"))["health"]["warnings"], [])
