"""Imported traces on which an answer could easily claim more than the trace shows."""

from tests import kineto
from tests.harness import RECORDINGS, Case, causes_of_note, recording, waits_of
from tests.nsys import Nsys

OTHERS = RECORDINGS / "others"
FULL = {"grid": [4000, 1, 1]}


def launch(name, issued, start, length, correlation, stream=13, thread=41, **arguments):
    kernel = kineto.kernel(name, start, length, correlation, stream)
    kernel["args"] |= arguments
    return [kineto.call("cudaLaunchKernel", issued, 4, correlation) | {"tid": thread}, kernel]


class Answers(Case):
    def trace(self, *launches):
        return kineto.write(self.folder / "trace.json", sum(launches, []))

    def test_a_verdict_owns_up_to_idle_time(self):
        for period, verdict, sentence in ((9000, "idle", r"idle for much of .* 38% \S+ ms idle"),
                                          (6000, "full", r"is often idle .* 13% \S+ ms idle")):
            trace = self.trace(*(launch("conv", step * period, step * period + 8, 5000, step + 1,
                                        **FULL) for step in range(4)))
            self.assertEqual(self.report("overlap", trace)["devices"][0]["verdict"], verdict)
            self.assertRegex(self.text("overlap", trace), sentence)

    def test_two_threads_that_take_turns_are_both_launching(self):
        threads = ([41] * 8 + [42] * 4) * 4
        trace = self.trace(*(launch("step", 150 * i, 150 * i + 8, 2, i + 1, thread=thread)
                             for i, thread in enumerate(threads)))
        (finding,) = self.report("overlap", trace)["findings"]
        self.assertEqual(finding["cause"], "launch-bound")
        self.assertAlmostEqual(finding["gain_ns"] / (150e3 * 47), 0.98, delta=0.01)

    def test_fewer_registers_are_no_advice_where_shared_memory_is_short_too(self):
        heavy = {"grid": [132, 1, 1], "block": [384, 1, 1], "registers per thread": 168,
                 "shared memory": 200000}
        trace = self.trace(launch("a", 0, 10, 500, 1, 13, **heavy),
                           launch("b", 5, 511, 500, 2, 14, **heavy))
        (finding,) = waits_of(self.report("overlap", trace))
        self.assertEqual((finding["limiter"], finding["gain_ns"]), ("shared-memory", 0))
        self.assertIn("whatever their registers", finding["help"])

    def test_an_operation_without_its_call_has_no_wait(self):
        trace = self.trace([kineto.kernel("first", 0, 50, 1), kineto.kernel("next", 100000, 50, 2),
                            kineto.kernel("other", 100052, 5000, 3, stream=14)])
        why = self.report("why", trace, 3)
        self.assertEqual((why["issued_ns"], why["waited_ns"]), (None, 0))
        self.assertIn("its issue time is unknown", self.text("why", trace, 3))

    def test_one_block_is_a_small_grid_and_a_collective_is_not(self):
        trace = self.trace(launch("solve", 0, 8, 9000, 1, grid=[1, 1, 1]))
        self.assertEqual(causes_of_note(self.report("overlap", trace)), ["small-grid"])
        self.assertRegex(self.text("overlap", trace), "at most .* with 1 block on 132 SMs")
        self.assertEqual(self.report("why", trace, 1)["delays"][0]["cause"], "small-grid")
        trace = self.trace(launch("ncclDevKernel_AllReduce", 0, 8, 9000, 1, grid=[1, 1, 1]))
        self.assertEqual(self.report("overlap", trace)["findings"], [])

    def test_a_fix_that_may_gain_much_is_never_nothing_to_fix(self):
        half = {"grid": [528, 1, 1]}
        trace = self.trace(launch("a", 0, 8, 1000, 1, 13, **half),
                           [kineto.call("cudaDeviceSynchronize", 6, 1004, 2)],
                           launch("b", 1011, 1018, 1000, 3, 14, **half))
        (finding,) = waits_of(self.report("overlap", trace))
        self.assertEqual((finding["cause"], finding["of_note"]), ("host-sync", False))
        self.assertRegex(self.text("overlap", trace), r"gain: unknown: at most 50%.* to find out")

    def test_one_long_gap_between_queued_operations_is_not_the_usual_one(self):
        trace = Nsys()
        for issued, start, end in ((0, 6, 1000), (5, 1014, 1020)):
            trace.kernel(issued, start, end)
        for at in range(1022, 7000, 108):
            trace.call("cudaDeviceSynchronize", at - 50, at)
            trace.kernel(at, at + 6, at + 106)
        report = self.report("overlap", trace.write(self.folder / "export.sqlite"))
        (device,) = report["devices"]
        self.assertEqual(device["steady_replayed_ns"], device["steady_span_ns"])
        self.assertEqual(causes_of_note(report), ["host-sync"])

    def test_copies_go_no_faster_than_the_link(self):
        trace = Nsys()
        for at in range(0, 400000, 100100):
            trace.call("cudaMemcpyAsync", at, at + 100020)
            trace.copy(at + 10, at + 100010, 400_000_000, 1)
            trace.kernel(at + 100030, at + 100040, at + 100090)
        path = trace.write(self.folder / "export.sqlite")
        self.assertEqual(self.report("overlap", path)["devices"][0]["verdict"], "copy-bound")
        self.assertIn("host-to-device at 4 GB/s; this GPU's link (PCIe 3.0 x16) carries at most "
                      "15.8 GB/s", self.text("overlap", path))
        self.assertGreater(self.report("whatif", path, "--remove", "pageable-copy")["low_ns"],
                           4 * 400_000_000 / 15.75)

    def test_faults_count_as_migration_and_prefetches_do_not(self):
        trace = Nsys()
        trace.kernel(0, 10, 2010)
        for at in range(30, 1900, 195):
            trace.copy(at, at + 150, 1 << 20, 11, cause=2 if at < 1500 else 1)
        path = trace.write(self.folder / "export.sqlite")
        (finding,) = self.report("overlap", path)["findings"]
        self.assertEqual((finding["cause"], finding["gain_ns"], finding["is_ceiling"]),
                         ("page-migration", 8 * 150_000, True))
        self.assertEqual(self.rows(path, "SELECT direction, requested, count(*) FROM migrations "
                                         "GROUP BY 1, 2"),
                         [("host-to-device", 0, 8), ("host-to-device", 1, 2)])

    def test_only_queries_that_fail_in_quick_succession_are_polling(self):
        for period, result, polled in ((3, 600, 1), (3, 0, 0), (2000, 600, 0)):
            trace = Nsys()
            trace.kernel(0, 10, 50000)
            for at in range(20, 20 + 20 * period, period):
                trace.call("cudaEventQuery", at, at + 1, result)
            path = trace.write(self.folder / f"{period}.{result}.sqlite")
            self.assertEqual(self.value(path, "SELECT sum(polled) FROM calls"), polled)

    def test_a_host_function_at_the_head_of_its_stream_is_found(self):
        for trace in (recording("callback-first"), *OTHERS.glob("callback-first.*")):
            self.assertEqual(causes_of_note(self.report("overlap", trace)), ["host-callback"])

    def test_kernels_launched_from_the_device_are_not_idle_time(self):
        trace = recording("flag-loop.device.500")
        whatif = self.report("whatif", trace, "--remove", "blocking-copy")
        self.assertGreater(whatif["low_ns"], 0.97 * whatif["recorded_ns"])
        self.assertEqual(waits_of(self.report("overlap", trace)), [])


class Gains(Case):
    def test_each_has_a_range_and_together_they_gain_no_less(self):
        for trace in sorted(RECORDINGS.glob("*.krec")):
            with self.subTest(trace.name):
                report = self.report("overlap", trace)
                (device,) = report["devices"]
                for finding in report["findings"]:
                    for gain in (finding, *finding["sites"]):
                        self.assertLessEqual(gain["low_ns"], gain["gain_ns"])
                        self.assertLessEqual(gain["gain_ns"], gain["high_ns"])
                    if not finding["one_off"] and finding["cause"] != "slow-kernel":
                        self.assertGreaterEqual(device["together_gain_ns"], finding["gain_ns"])

    def test_whatif_gives_the_steady_state_s_gain_too(self):
        trace = recording("train.item")
        for finding in self.report("overlap", trace)["findings"][:3]:
            whatif = self.report("whatif", trace, "--remove", finding["cause"])
            (steady,) = whatif["steady"]
            for field in ("gain_ns", "low_ns", "high_ns", "is_ceiling"):
                self.assertEqual(steady[field], finding[field])
        self.assertRegex(self.text("whatif", trace, "--remove", "host-busy"),
                         "gains at most .* steady state: .* gains at most")
