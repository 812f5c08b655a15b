"""The agent against the real driver and CUPTI."""

import time

from tests.harness import AGENT, BUILD, Case, causes_of_note, launched

PROGRAMS = BUILD / "tests" / "gpu"
STEADY = PROGRAMS / "steady"


class Recording(Case):
    def test_each_way_in_records_each_kind_of_program(self):
        ways = {
            "variable": {"CUDA_INJECTION64_PATH": AGENT},
            "bare name": {"CUDA_INJECTION64_PATH": AGENT.name, "LD_LIBRARY_PATH": BUILD},
            "preload": {"LD_PRELOAD": AGENT},
        }
        for way, variables in ways.items():
            for program in ("tour", "shared_runtime", "driver_api"):
                with self.subTest(way=way, program=program):
                    result = self.execute(PROGRAMS / program, env=variables)
                    self.assert_one_line(result, "next: ktrace overlap trace.db")
                    self.assertEqual(self.counts("trace.db"), launched(result.stdout))

    def test_the_variable_alone_is_enough_for_a_diagnosis(self):
        self.execute(BUILD / "samples" / "host-sync", env={"CUDA_INJECTION64_PATH": AGENT})
        self.assertEqual(causes_of_note(self.report("overlap", "trace.db"))[0], "host-sync")

    def test_a_launch_takes_at_most_56_bytes(self):
        launches = 1_000_000
        self.ktrace("run", STEADY, launches, 1)
        self.assertEqual(self.counts("trace.db"), (launches, 0, 0))
        size = (self.folder / "trace.db").stat().st_size
        print(f"{size / launches:.1f} bytes for a launch")
        self.assertLessEqual(size, 56 * launches)

    def test_a_killed_program_leaves_its_finished_work(self):
        program = self.start(STEADY, 100, 100, "hang", env={"CUDA_INJECTION64_PATH": AGENT})
        self.assertEqual(launched(program.stdout.readline()), (100, 0, 0))
        time.sleep(1)
        program.kill()
        self.wait_until(lambda: self.problems("trace.db") == ["cut-short"])
        self.assertEqual(self.counts("trace.db"), (100, 0, 0))

    def test_processes_share_one_trace(self):
        self.ktrace("run", "sh", "-c", '"$0" 300 2000 & "$0" 200 2000; wait', STEADY)
        self.assertEqual(self.rows("trace.db", "SELECT count(*) FROM kernels GROUP BY process "
                                               "ORDER BY 1"), [(200,), (300,)])

    def test_the_program_runs_on_when_recording_cannot_work(self):
        for reason, variables in {
            "cannot load CUPTI": {"KAGENT_CUPTI": self.folder / "missing.so"},
            "cannot write": {"KAGENT_OUTPUT": self.folder / "missing" / "trace.db"},
        }.items():
            with self.subTest(reason):
                result = self.execute(STEADY, 10, 10,
                                      env=variables | {"CUDA_INJECTION64_PATH": AGENT})
                self.assertEqual(launched(result.stdout), (10, 0, 0))
                self.assert_one_line(result, "not recording", reason)

    def test_another_profiler_keeps_cupti(self):
        result = self.execute(PROGRAMS / "other_profiler", env={"CUDA_INJECTION64_PATH": AGENT})
        self.assert_one_line(result, "not recording", "another profiler")

    def test_a_run_without_work_says_so(self):
        self.assert_one_line(self.ktrace("run", STEADY, 0, 0), "no GPU work", "ran no kernel")
