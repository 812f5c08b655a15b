"""The real agent and collector, fed real records by the stand-in for CUPTI."""

import os
import re
import shlex
import shutil
import unittest

from tests.harness import (AGENT, BUILD, INJECTED, IS_SANITIZED, KTRACE, LIVE, PLAYER, Case,
                           recorded_counts, recording)
from tests.program_checks import SAMPLES

SAMPLE = recording("host-sync")
COUNTS = recorded_counts("host-sync")
# All but the link, which the collector takes from the machine.
DEVICE = ("id, name, uuid, major, minor, sms, sm_threads, sm_blocks, sm_registers, "
          "sm_shared_bytes, block_registers, block_shared_bytes, reserved_shared_bytes, "
          "memory_bytes, copy_engines, watchdog, mps, mig, memory_gb_per_s")
needs_preloading = unittest.skipIf(IS_SANITIZED, "a sanitizer's library must be loaded first")


class Fidelity(Case):
    def test_the_agent_gives_back_what_was_recorded(self):
        queries = (
            "SELECT * FROM kernels", "SELECT * FROM copies", "SELECT * FROM fills",
            "SELECT * FROM streams", f"SELECT {DEVICE} FROM devices", "SELECT * FROM health",
            "SELECT name, start_ns, end_ns, context, stream, correlation, result, polled, event, "
            "bytes FROM calls", "SELECT name, start_ns, end_ns FROM ranges",
            "SELECT kind, start_ns, end_ns FROM overheads")
        for name in ("tour", "driver_api", "host-sync-polling", "local-memory"):
            self.ktrace("run", PLAYER, recording(name), "init", "play")
            for query in queries:
                with self.subTest(name, query=query):
                    self.assertEqual(self.rows("trace.db", query),
                                     self.rows(recording(name), query))

    def test_a_process_has_its_command_as_a_shell_takes_it_and_its_cores(self):
        words = [str(LIVE), "init", "launch=1", "sleep=0 it's $HOME; ", "sync"]
        core = min(os.sched_getaffinity(0))
        self.ktrace("run", *words, preexec_fn=lambda: os.sched_setaffinity(0, {core}))
        ((command, cores),) = self.rows("trace.db", "SELECT command, cores FROM processes")
        self.assertEqual((shlex.split(command), cores), (words, 1))

    def test_whole_graphs_come_back_as_one_kernel_each(self):
        recorded = recording("jobs/features.whole")
        self.ktrace("run", "--graphs", "whole", PLAYER, recorded, "init", "play")
        query = "SELECT name, duration_ns, stream FROM kernels WHERE graph IS NOT NULL"
        self.assertEqual(self.rows("trace.db", query), self.rows(recorded, query))
        self.assertEqual(len(self.rows(recorded, query)), self.value(
            recorded, "SELECT count(*) FROM calls WHERE name = 'cuGraphLaunch'"))
        self.assertIn("each launch of a graph shows as one kernel", self.text("overlap"))

    def test_copies_between_gpus_are_recorded_wherever_a_program_can_make_them(self):
        whole = "--graphs", "whole"
        for options, env, steps, copies in (((), {}, (), 1),
                                            (whole, {"SECOND_GPU": 1}, (), 1),
                                            (whole, {}, ("map=2",), 1),
                                            (whole, {}, (), 0)):
            with self.subTest(options=options, env=env, steps=steps):
                self.ktrace("run", *options, LIVE, "name-memory", "init", *steps, "launch",
                            "peer-copy=64", env=env)
                self.assertEqual(self.counts("trace.db"), (1, copies, 0))

    def diagnosis(self, trace):
        """But for what rests on buffers, or on stacks, which are the player's own."""
        self.change(trace, "UPDATE call_info SET site = NULL; DELETE FROM sample")
        report = self.report("overlap", trace)
        devices = [{key: value for key, value in device.items()
                    if not key.endswith(("low_ns", "high_ns", "is_ceiling", "kept", "gain_ns"))}
                   | {"time": [(part["kind"], part["time_ns"]) for part in device["time"]]}
                   for device in report["devices"]]
        return report["health"], devices, [
            (each["cause"], each["count"], each["gain_ns"]) for each in report["findings"]
            if each["cause"] not in ("slow-kernel", "small-block")][:1]

    def test_each_sample_gets_the_same_diagnosis(self):
        for name in SAMPLES:
            with self.subTest(name):
                self.execute(PLAYER, recording(name), "init", "play", env=INJECTED)
                self.ktrace("import", recording(name), "-o", f"{name}.db")
                self.assertEqual(self.diagnosis("trace.db"), self.diagnosis(f"{name}.db"))

    def test_the_less_common_orderings_have_their_targets(self):
        self.ktrace("run", LIVE, "name-others", "init", "others")
        self.assertEqual(self.rows("trace.db", """
            SELECT name, context, stream, event, effect, priority FROM calls ORDER BY id"""), [
            ("cuStreamWaitEvent", 1, 1000, 1, None, None),
            ("cuCtxRecordEvent", 2, None, 1, None, None),
            ("cuGreenCtxWaitEvent", 2, None, 1, None, None),
            ("cuCtxSynchronize_v2", 2, None, None, None, None),
            ("cuStreamWriteValue32_v2", 1, 13, 2, None, None),
            ("cuStreamBatchMemOp_v2", 1, 14, None, None, None),
            ("cuStreamBatchMemOp_v2", 1, 14, 2, "waits", None),
            ("cuStreamBatchMemOp_v2", 1, 14, 3, "signals", None),
            ("cuWaitExternalSemaphoresAsync", 1, 15, None, None, None),
            ("cuWaitExternalSemaphoresAsync", 1, 15, 4, "waits", None),
            ("cuLaunchKernelEx", 1, None, None, None, -2),
            ("cuLaunchKernelEx", 1, 16, 1, "signals", None),
            *((name, 1, None, None, None, None) for name in (
                "cuIpcOpenMemHandle_v2", "cuMulticastBindMem", "cuImportExternalMemory",
                "cuGraphExecKernelNodeSetParams_v2"))])

    def test_two_failed_queries_are_no_polling_loop(self):
        self.ktrace("run", LIVE, "name-others", "init", "miss=1", "sleep=5", "miss=2", "launch")
        self.assertEqual(self.rows("trace.db", "SELECT event, polled FROM calls WHERE event"),
                         [(1, 0), (2, 0)])

    def test_each_call_has_the_agent_s_time_since_the_one_before(self):
        self.ktrace("run", LIVE, "init", "launch=5", "range", "launch=5")
        calls = self.rows("trace.db", "SELECT end_ns, tracer_ns FROM calls ORDER BY start_ns")
        self.assertEqual(len(calls), 10)
        for (before_ns, _), (end_ns, tracer_ns) in zip(calls, calls[1:]):
            self.assertIn(tracer_ns, range(1, end_ns - before_ns + 1))

    def test_only_listed_variables_are_kept(self):
        self.execute(PLAYER, SAMPLE, "init", "play",
                     env=INJECTED | {"CUDA_DEVICE_MAX_CONNECTIONS": 4, "CUDA_TOKEN": "hush-hush"})
        self.assertIn(("CUDA_DEVICE_MAX_CONNECTIONS", "4"),
                      self.rows("trace.db", "SELECT name, value FROM settings"))
        self.assertNotIn(b"hush-hush", (self.folder / "trace.db").read_bytes())

    def test_a_launch_takes_at_most_56_bytes(self):
        self.ktrace("run", PLAYER, recording("launch-bound"), "init", "play=200")
        self.assertEqual((self.counts("trace.db"), self.problems("trace.db")), ((100000, 0, 0), []))
        self.assertLessEqual((self.folder / "trace.db").stat().st_size, 56 * 100000)

    def test_drops_are_counted(self):
        result = self.execute(PLAYER, SAMPLE, "init", "play", "drop=7", env=INJECTED)
        self.assert_one_line(result, "7 records were dropped")
        self.assertEqual(self.report("overlap")["health"]["dropped_records"], 7)


class WaysIn(Case):
    def assert_recorded(self, result, trace="trace.db", doubts=()):
        self.assertEqual(result.stdout, "played\n")
        self.assert_one_line(result, "recorded 8 kernels, 0 copies and 0 fills",
                             "next: ktrace overlap")
        self.assertEqual((self.counts(trace), self.problems(trace)), (COUNTS, list(doubts)))

    def test_the_variable_alone(self):
        self.assert_recorded(
            self.execute(PLAYER, SAMPLE, "init", "play", env={"CUDA_INJECTION64_PATH": AGENT}))

    def test_it_is_too_late_only_for_nvtx_that_was_used_before_cuda(self):
        for steps, ranges, doubts in ((("init", "launch"), 0, []),
                                      (("init", "range", "launch"), 1, []),
                                      (("range", "init", "range", "launch"), 0, ["ranges-late"])):
            self.execute(LIVE, *steps, env={"CUDA_INJECTION64_PATH": AGENT})
            self.assertEqual((self.value("trace.db", "SELECT count(*) FROM ranges"),
                              self.problems("trace.db")), (ranges, doubts))
        self.assertIn("ranges can be missing", self.text("gaps", "--by", "range"))

    def test_the_bare_name(self):
        variables = dict.fromkeys(INJECTED, AGENT.name) | {"LD_LIBRARY_PATH": BUILD}
        self.assert_recorded(self.execute(PLAYER, SAMPLE, "init", "play", env=variables))

    @needs_preloading
    def test_preloading(self):
        self.assert_recorded(self.execute("sh", "-c", '/bin/true; "$@"; /bin/true', "-", PLAYER,
                                          SAMPLE, "init", "play", env={"LD_PRELOAD": AGENT}))

    def test_ktrace_run(self):
        result = self.ktrace("run", "-o", "my trace.db", "--", PLAYER, SAMPLE, "init", "play")
        self.assert_recorded(result, "my trace.db")
        self.assertIn("ktrace overlap 'my trace.db'", result.stderr)

    def test_the_output_variable(self):
        result = self.execute(PLAYER, SAMPLE, "init", "play", env=INJECTED | {"KAGENT_OUTPUT": "b"})
        self.assert_recorded(result, "b")

    def test_an_earlier_trace_moves_to_a_numbered_name(self):
        self.execute(PLAYER, recording("tour"), "init", "play", env=INJECTED)
        for number in (1, 2):
            result = self.execute(PLAYER, SAMPLE, "init", "play", env=INJECTED)
            self.assert_one_line(result, f"the earlier one is now trace.{number}.db")
        self.assertEqual(self.counts("trace.1.db"), recorded_counts("tour"))

    def test_run_returns_its_program_s_status(self):
        self.ktrace("run", PLAYER, SAMPLE, "init", "play", "exit=42", status=42)
        self.ktrace("run", "sh", "-c", "kill -TERM $$", status=128 + 15)

    def test_a_mistyped_command_leaves_the_earlier_trace(self):
        self.ktrace("run", PLAYER, SAMPLE, "init", "play")
        self.assert_one_line(self.ktrace("run", "./no-such-program", status=127), "cannot run")
        self.assertEqual(os.listdir(self.folder), ["trace.db"])


class Lifetimes(Case):
    def start_player(self):
        player = self.start(PLAYER, SAMPLE, "init", "play", "wait", env=INJECTED)
        self.assertEqual(player.stdout.readline(), "played\n")
        self.wait_until(lambda: self.is_readable("trace.db") and self.counts("trace.db") == COUNTS)
        return player

    def test_rows_arrive_while_the_program_runs(self):
        player = self.start_player()
        self.assertEqual(self.problems("trace.db"), ["not-closed"])
        player.communicate("\n")
        self.assertEqual(self.problems("trace.db"), [])

    def test_a_killed_program_leaves_its_trace(self):
        self.start_player().kill()
        self.wait_until(lambda: self.problems("trace.db") == ["cut-short", "failed"])
        self.assertEqual(self.counts("trace.db"), COUNTS)

    def test_a_second_process_joins_the_first_one_s_trace(self):
        first = self.start_player()
        second = self.execute(PLAYER, SAMPLE, "init", "play", env=INJECTED)
        self.assert_one_line(second, "1 process is still recording")
        self.assertIn("16 kernels, 0 copies and 0 fills of 2 processes", first.communicate("\n")[1])
        self.assertEqual(os.listdir(self.folder), ["trace.db"])

    def test_run_gathers_processes_at_once_and_in_turn(self):
        result = self.ktrace("run", "sh", "-c", '"$@" & "$@" & "$@"; wait; cd /; "$@"', "-",
                             PLAYER, SAMPLE, "init", "play")
        self.assert_one_line(result, "32 kernels", "of 4 processes")

    def test_the_program_sees_only_its_own_child(self):
        result = self.execute(PLAYER, SAMPLE, "init", "play", "fork", env=INJECTED)
        self.assertEqual(result.stdout, "played\nchildren: 1\n")
        self.assertEqual((self.counts("trace.db"), self.problems("trace.db")), (COUNTS, []))


class CannotRecord(Case):
    def assert_runs_on(self, reason, *first_steps, **variables):
        result = self.execute(PLAYER, SAMPLE, *first_steps, "init", "play", "exit=5", status=5,
                              env=INJECTED | variables)
        self.assertEqual(result.stdout, "played\n")
        self.assert_not_recorded(result, reason)
        self.assertFalse((self.folder / "trace.db").exists())

    def test_no_cupti(self):
        self.assert_runs_on("cannot load CUPTI", KAGENT_CUPTI="/no/libcupti.so")

    def test_no_collector(self):
        self.assert_runs_on("kcollect", CUDA_INJECTION64_PATH=shutil.copy(AGENT, self.folder),
                            PATH=self.folder)

    def test_an_unwritable_path(self):
        self.assert_runs_on("cannot write", KAGENT_OUTPUT="no/such/folder/trace.db")

    def test_another_profiler(self):
        self.assert_runs_on("another profiler", "subscribe")

    def test_run_still_runs_the_command(self):
        result = self.ktrace("run", "-o", "no/such/trace.db", "sh", "-c", "exit 5", status=5)
        self.assert_not_recorded(result, "cannot write")

    def test_the_last_line_of_an_unrecorded_run_says_so(self):
        shutil.copy(KTRACE, self.folder)
        for way_in in (["./ktrace", "run"], ["env", f"CUDA_INJECTION64_PATH={AGENT}"]):
            output = self.execute("sh", "-c", '"$@" 2>&1', "-", *way_in, PLAYER, SAMPLE, "init",
                                  "play", env={"KAGENT_CUPTI": "none"}).stdout
            self.assertRegex(output, r"^(ktrace: not recording: .*\n)played\n\1$")

    def test_cuda_without_work(self):
        self.assert_one_line(self.execute(PLAYER, SAMPLE, "init", env=INJECTED), "no GPU work",
                             "ran no kernel")
        self.assertIn("No GPU work in this trace", self.text("overlap"))

    def test_no_cuda_at_all(self):
        self.assert_one_line(self.ktrace("run", "true"), "no GPU work", "never initialized CUDA")

    @needs_preloading
    def test_no_cuda_at_all_when_preloaded(self):
        self.assert_one_line(self.execute(PLAYER, SAMPLE, env={"LD_PRELOAD": AGENT}),
                             "no GPU work", "never initialized CUDA")


@needs_preloading
class Guest(Case):
    def test_it_needs_only_libc_and_exports_only_its_entry_points(self):
        needed = re.findall(r"NEEDED.*\[(.*?)\.so", self.execute("readelf", "-d", AGENT).stdout)
        self.assertLessEqual({name for name in needed if not name.startswith("ld-")},
                             {"libc", "libdl", "libpthread"})
        symbols = self.execute("nm", "-D", "--defined-only", AGENT).stdout.split()[2::3]
        self.assertEqual(symbols, ["InitializeInjection", "InitializeInjectionLate",
                                   "InitializeInjectionNvtx2", "InitializeInjectionNvtxExtension"])
