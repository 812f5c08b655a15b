"""The agent against the real driver and CUPTI."""

import os
import shutil
import unittest

from tests.attach_checks import AttachChecks
from tests.fault_checks import FaultChecks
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
                self.assert_not_recorded(result, reason)

    def test_another_profiler_keeps_cupti(self):
        result = self.execute(PROGRAMS / "other_profiler", env={"CUDA_INJECTION64_PATH": AGENT})
        self.assert_not_recorded(result, "another profiler")

    def test_a_run_without_work_says_so(self):
        self.assert_one_line(self.ktrace("run", STEADY, 0, 0), "no GPU work", "ran no kernel")

    def test_a_tool_that_takes_the_records_over_leaves_the_trace_blind(self):
        result = self.ktrace("run", PROGRAMS / "other_profiler", "take-over")
        self.assertEqual((launched(result.stdout)[0], self.problems("trace.db")), (300, ["blind"]))
        self.assertIn(self.counts("trace.db")[0], range(1, 101))

    def test_a_stripped_program_with_the_runtime_in_it_has_the_caller_s_offset(self):
        program = BUILD / "samples" / "host-sync"
        self.execute("strip", "-o", "bare", program)
        sites = []
        for each in (program, "./bare"):
            self.ktrace("run", each)
            sites.append(self.rows("trace.db", "SELECT DISTINCT offset FROM calls "
                                               "WHERE name LIKE '%Synchronize%' ORDER BY 1"))
        self.assertEqual(*sites)

    def test_contexts_of_one_process_take_turns(self):
        result = self.ktrace("run", PROGRAMS / "contexts")
        self.assertEqual(self.counts("trace.db"), launched(result.stdout))
        findings = self.report("overlap")["findings"]
        self.assertIn("other-process", [finding["cause"] for finding in findings])

    def test_the_program_s_own_start_and_stop(self):
        self.ktrace("run", "--start", "profiler", PROGRAMS / "features")
        self.assertEqual((self.counts("trace.db"), self.problems("trace.db")), ((17, 0, 0), []))

    def test_a_delay_and_a_duration(self):
        result = self.ktrace("run", "--delay", "1s", "--duration", "500ms", STEADY, 2500, 1000)
        self.assertEqual(launched(result.stdout)[0], 2500)
        self.assertTrue(self.report("overlap")["health"]["complete"])

    def test_a_graph_that_is_timed_whole_is_one_kernel(self):
        query = ("SELECT count(*), count(DISTINCT correlation), min(duration_ns) > 0 FROM kernels "
                 "WHERE graph IS NOT NULL")
        self.ktrace("run", PROGRAMS / "features")
        ((nodes, launches, _),) = self.rows("trace.db", query)
        self.ktrace("run", "--graphs", "whole", PROGRAMS / "features")
        self.assertLess(launches, nodes)
        self.assertEqual(self.rows("trace.db", query), [(launches, launches, 1)])
        self.assertEqual(self.problems("trace.db"), ["whole-graphs"])

    @unittest.skipUnless(shutil.which("mpirun"), "there is no mpirun")
    def test_mpi_ranks_share_one_trace(self):
        self.ktrace("run", "mpirun", "-n", 2, STEADY, 50, 100, env={
            "OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1})
        query = "SELECT rank, count(*) FROM kernels JOIN processes p ON p.id = process GROUP BY 1"
        self.assertEqual(self.rows("trace.db", query), [(0, 50), (1, 50)])

    @unittest.skipUnless(os.environ.get("KTRACE_OTHER_CUPTI"), "KTRACE_OTHER_CUPTI names none")
    def test_another_version_of_cupti_records_the_same(self):
        query = ("SELECT name, grid_x, block_x, registers, dynamic_shared_bytes, cooperative, "
                 "cluster_blocks, node, count(*) FROM kernels GROUP BY 1, 2, 3, 4, 5, 6, 7, 8")
        for program in ("tour", "features"):
            self.ktrace("run", "-o", "own.db", PROGRAMS / program)
            result = self.ktrace("run", "-o", "other.db", PROGRAMS / program,
                                 env={"KAGENT_CUPTI": os.environ["KTRACE_OTHER_CUPTI"]})
            self.assertEqual(self.counts("other.db"), launched(result.stdout), result.stderr)
            self.assertEqual(self.rows("other.db", query), self.rows("own.db", query))
        self.assertNotEqual(*(self.value(trace, "SELECT cupti_version FROM processes")
                              for trace in ("own.db", "other.db")))

    def test_doctor(self):
        answer = self.text("doctor")
        self.assertIn("a test program was recorded", answer)
        self.assertRegex(answer, "ok NVML clocks")
        checks = self.report("doctor", env={"KAGENT_CUPTI": "/no/libcupti.so"}, status=1)["checks"]
        self.assertEqual([each["name"] for each in checks if each["result"] == "failed"], ["CUPTI"])


class Attach(AttachChecks, Case):
    def start_busy(self, env):
        program = self.start(PROGRAMS / "server", env=env)
        self.assertEqual(program.stdout.readline(), "ready\n")
        return program


class Faults(FaultChecks, Case):
    program = PROGRAMS / "live_on_gpu"
