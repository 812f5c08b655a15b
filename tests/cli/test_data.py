"""Which waits carry data, on recordings of the programs in bench/waits."""

import os
import sys
import unittest
from pathlib import Path

from tests.harness import BUILD, ROOT, Case, recording

# Each gain is what the changed program gained on the GPU that made the recording.
NEEDLESS = {
    "cublas-jobs": ("host-sync", "unknown", 0.36),
    "cupy-jobs": ("host-sync", "none", 0.74),
    "late-record": ("event-wait", "shared", 0.44),
    "one-event": ("event-wait", "none", 0.49),
    "pitched-images": ("host-sync", "none", 0.73),
    "polled-jobs": ("host-sync", "none", 0.59),
    "pool-jobs": ("host-sync", "none", 0.75),
    "torch-ensemble": ("event-wait", "unknown", 0.65),
    "fenced-jobs": ("default-stream", "none", 0.74),
    "graph-jobs": ("event-wait", "none", 0.47),
    "interleaved": ("stream-order", "none", 0.60),
    "scratch-jobs": ("allocation", "none", 0.74),
    "shared-input": ("host-sync", "none", 0.74),
    "some-needed": ("event-wait", "none", 0.49),
    "threads-in-one-stream": ("stream-order", "none", 0.70),
    "thrust-threads": ("allocation", "unknown", 0.56),
    "wide-wait": ("host-sync", "shared", 0.42),
    "separate-slices": ("host-sync", "unknown", 0.73),
    "struct-weights": ("host-sync", "unknown", 0.74),
}
PUBLIC = Path(os.environ.get("KTRACE_TRACES", "missing")).parent / "recordings"
KEPT = ("cublas-chain", "double-buffer", "fork-join", "graph-chain", "halo", "overwritten-input",
        "producer-consumer", "struct-chain", "torch-prefetcher")
IN_DOUBT = {"device-variable": "unknown", "overlapping-slices": "unknown", "staging": "unknown",
            "steered": "read-back", "table-chain": "unknown"}


def program(name):
    return recording(f"waits.{name}")


class Data(Case):
    def orderings(self, name):
        findings = self.report("overlap", program(name))["findings"]
        return [finding for finding in findings if finding["data"] and finding["of_note"]]

    def gain(self, name, *change):
        forecast = self.report("whatif", program(name), *change)
        return 1 - forecast["predicted_ns"] / forecast["recorded_ns"]

    def test_a_needless_wait_is_found_with_its_gain(self):
        for name, (cause, data, measured) in NEEDLESS.items():
            with self.subTest(name):
                (device,) = self.report("overlap", program(name))["devices"]
                (finding,) = (each for each in self.orderings(name) if each["cause"] == cause)
                self.assertEqual((finding["data"], finding["is_ceiling"]),
                                 (data, data == "unknown"))
                self.assertAlmostEqual(finding["gain_ns"] / device["steady_span_ns"], measured,
                                       delta=0.1)

    def test_a_wait_that_carries_data_is_kept_and_is_no_finding(self):
        for name in KEPT:
            with self.subTest(name):
                (device,) = self.report("overlap", program(name))["devices"]
                kept = [each for each in device["kept"] if each["cause"] == "event-wait"]
                self.assertTrue(kept)
                self.assertTrue(all(each["buffer"] and each["site"] for each in kept))
                self.assertNotIn("event-wait", [each["cause"] for each in self.orderings(name)])
                self.ktrace("check", program(name), "--forbid", "event-wait")

    def test_a_wait_in_doubt_is_a_question_with_a_ceiling(self):
        for name, data in IN_DOUBT.items():
            with self.subTest(name):
                self.assertEqual({(each["data"], each["is_ceiling"])
                                  for each in self.orderings(name)}, {(data, True)})
                self.assertRegex(self.text("overlap", program(name), "--top", 9),
                                 r"help: [^:]*(\?|\. If it only tests that)")

    def test_dependent_steps_are_not_dealt_over_streams(self):
        self.assertEqual(self.orderings("relaxation"), [])
        self.assertLess(self.gain("relaxation", "--streams", 4), 0.02)

    def test_the_demo_s_recordings_get_firm_advice_where_no_data_moves(self):
        for name, data in {"host-sync": "none", "event-wait": "none", "default-stream": "none",
                           "stream-order": "none", "blocking-copy": "read-back",
                           "pageable-copy-upload": "unknown"}.items():
            report = self.report("overlap", ROOT / "samples" / "recordings" / f"{name}.krec")
            self.assertEqual(report["findings"][0]["data"], data, name)

    def test_a_trace_whose_kernels_were_not_examined_proves_nothing(self):
        self.assertEqual(self.report("overlap", recording("host-sync"))["findings"][0]["data"],
                         "unknown")
        released = ROOT / "tests" / "released" / "0.2.0" / "features.whole" / "trace.db.gz"
        self.assertIn("an older ktrace", self.text("overlap", released))

    def test_a_wait_that_is_seen_only_beside_unrecorded_time_is_a_question(self):
        self.ktrace("import", program("shared-input"), "-o", "trace.db")
        self.change("trace.db", """DELETE FROM call WHERE info IN
                                   (SELECT id FROM call_info WHERE name LIKE 'cuCtxSync%')""")
        self.assertEqual(self.report("overlap")["findings"][0]["data"], "unknown")
        self.change("trace.db", "UPDATE process SET has_paused = NULL")
        self.assertEqual(self.report("overlap")["findings"][0]["data"], "none")

    def test_windows_and_segments_of_a_long_trace_say_what_the_whole_does(self):
        for name in "fenced-jobs", "graph-jobs", "interleaved", "table-chain":
            self.execute(sys.executable, "-B", ROOT / "bench" / "repeat.py", program(name),
                         "trace.db", 140000, env={"KTRACE_BUILD": str(BUILD)})
            middle_ns = self.value("trace.db", "SELECT start_ns FROM op WHERE id = 70000")
            window = "--from", middle_ns, "--to", middle_ns + 200_000_000
            expected = {NEEDLESS[name][1] if name in NEEDLESS else IN_DOUBT[name]}
            for options in (), window, ("--read", "segments"), (*window, "--read", "segments"):
                with self.subTest(name, options=options):
                    findings = self.report("overlap", *options)["findings"]
                    self.assertEqual({each["data"] for each in findings
                                      if each["data"] and each["of_note"]}, expected)

    def test_a_wait_before_a_call_that_may_need_it_is_a_question(self):
        self.ktrace("import", program("polled-jobs"), "-o", "trace.db")
        for name, data in (("cuMemGetInfo_v2", "none"), ("cuModuleUnload", "unknown")):
            self.change("trace.db", f"""
                INSERT OR REPLACE INTO call_info
                (id, process, thread, name, result, polled, takes_event)
                SELECT 999, process, thread, '{name}', 0, 0, 0 FROM call_info LIMIT 1;
                INSERT INTO call (start_ns, duration_ns, correlation, info)
                SELECT end_ns + 1, 1, 0, 999 FROM calls
                WHERE name LIKE '%Query%' OR name LIKE '%Sync%'""")
            self.assertEqual(self.report("overlap")["findings"][0]["data"], data)

    def test_a_number_of_connections_that_was_set_is_not_to_be_raised(self):
        self.ktrace("import", recording("hardware-queue"), "-o", "trace.db")
        self.change("trace.db", "DELETE FROM setting")
        self.assertIn("CONNECTIONS=32", self.text("overlap"))
        self.change("trace.db",
                    "INSERT INTO setting VALUES (1, 'CUDA_DEVICE_MAX_CONNECTIONS', '8')")
        self.assertNotIn("CONNECTIONS=32", self.text("overlap"))
        self.assertIn("was set to 8, and the program may rely on that", self.text("overlap"))

    @unittest.skipUnless(PUBLIC.exists(), "there are no recordings of public programs")
    def test_public_programs_are_told_to_keep_the_waits_of_their_downloads(self):
        for name, causes in (("jacobi", {"pageable-copy", "host-sync"}),
                             ("nw", {"blocking-copy"})):
            report = self.report("overlap", PUBLIC / f"{name}.db.gz")
            findings = [each for each in report["findings"] if each["data"]]
            self.assertEqual({each["cause"] for each in findings}, causes)
            for finding in findings:
                self.assertIn(finding["data"], ("read-back", "unknown"))
                self.assertRegex(finding["help"], "wait before each read|before the host reads")

    def test_why_names_the_buffer(self):
        self.assertRegex(self.text("why", program("some-needed"), 8),
                         r"data: `transform` reads the 16 KiB allocated at program.cuh:\d+, which "
                         r"op 7 wrote.* keep this wait")

    def test_the_needed_waits_of_a_line_are_counted(self):
        self.assertRegex(self.text("overlap", program("some-needed")),
                         r"help: keep the waits there that may carry data.* share no buffer, at 8 "
                         r"waits .* Another 32 there")

    def test_a_late_event_is_moved_and_not_dropped(self):
        self.assertIn("help: wait for no more than the data needs: record an event right after",
                      self.text("overlap", program("late-record")))
        self.ktrace("check", program("late-record"), "--forbid", "event-wait")

    def test_a_pool_is_not_advised_to_a_program_that_has_one(self):
        text = self.text("overlap", program("pool-jobs"), "--top", 9)
        self.assertIn("cudaMemPoolAttrReleaseThreshold", text)
        self.assertNotIn("use cudaMallocAsync", text)

    def test_a_streaming_kernel_is_predicted_from_its_buffers(self):
        for work, error in (("sum", 0.1), ("axpy", 0.25)):
            with self.subTest(work):
                steps = ("--range", "170 host-sync 2")
                predicted = self.report("whatif", recording(f"pairs/{work}.plain"), "--remove",
                                        "host-sync", *steps)["predicted_ns"]
                (fixed,) = self.report("info", recording(f"pairs/{work}.fixed"), *steps)["devices"]
                self.assertAlmostEqual(predicted / fixed["span_ns"], 1, delta=error)

    def test_weights_are_named(self):
        self.assertRegex(self.text("overlap", program("struct-weights")),
                         r"both name the 16 KiB allocated at \S+ Do they only read it\?")

    def test_the_user_can_overrule(self):
        remove = ("--remove", "event-wait")
        self.assertLess(self.gain("struct-chain", *remove), 0.02)
        for site in ("all", "cudaStreamWaitEvent"):
            self.assertGreater(self.gain("struct-chain", *remove, "--independent", site), 0.6)
        self.ktrace("whatif", program("struct-chain"), "--independent", "nowhere.cu:1", status=2)

    def test_check_fails_only_on_a_wait_that_no_data_needs(self):
        self.ktrace("check", program("wide-wait"), "--forbid", "host-sync")
        self.ktrace("check", program("shared-input"), "--forbid", "host-sync", status=1)

    def test_the_views_hold_what_each_launch_names(self):
        rows = self.rows(program("shared-input"), "SELECT access, count(DISTINCT buffer), "
                         "max(buffers.bytes) FROM touches JOIN buffers ON buffers.id = buffer "
                         "GROUP BY 1 ORDER BY 1")
        self.assertEqual([tuple(row) for row in rows],
                         [("may-write", 4, 16384), ("read", 1, 16384)])
