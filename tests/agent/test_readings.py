"""The GPU's state, which the collector reads through a stand-in for NVML."""

import time

from tests.harness import BUILD, LIVE, Case

STATE = """SELECT DISTINCT device, sm_mhz, memory_mhz, power_w, sm_activity, tensor_activity,
                           memory_activity FROM readings"""
REASONS = """SELECT DISTINCT throttled_by_power, throttled_by_heat, throttled_by_brake,
                             throttled_by_setting FROM readings"""
LIMITS = """SELECT max_sm_mhz, power_limit_w, default_power_limit_w, pcie_generation, pcie_lanes,
                   c2c FROM devices"""
WORK = ("init", "launch=3", "sync", "sleep=900", "launch=3", "sync")
BRIEF_WORK = ("init", "launch=3", "sync", "sleep=400")


def with_nvml(period="110ms", **steering):
    return {"LD_LIBRARY_PATH": BUILD / "tests" / "nvml", "KAGENT_READING_PERIOD": period} | {
        f"KAGENT_TEST_NVML_{name.upper()}": value for name, value in steering.items()}


class Readings(Case):
    def record(self, *words, **steering):
        return self.ktrace("run", *(words or (LIVE, *WORK)), env=with_nvml(**steering))

    def count(self, condition="1"):
        return self.value("trace.db", f"SELECT count(*) FROM readings WHERE {condition}")

    def test_the_trace_and_the_record_stream_have_them(self):
        self.record("--records", "run.krec", LIVE, *WORK, reasons=4)
        for trace in ("trace.db", "run.krec"):
            self.assertEqual(self.rows(trace, STATE), [(0, 1200, 2619, 499, 0.1, 0.25, 0.5)])
            self.assertEqual(self.rows(trace, LIMITS), [(1980, 500, 700, 4, 8, 1)])
            self.assertEqual(self.value(trace, "SELECT count(*) FROM processes"), 1)
        times = self.rows("trace.db", "SELECT start_ns, end_ns FROM readings")
        self.assertEqual([start for start, _ in times[1:]], [end for _, end in times[:-1]])
        self.assertGreater(times[0][0], 0)

        count = len(times)
        self.assertIn(f"{count} readings, 1200 of 1980 MHz, 499 of 500 W, SMs 10%, tensor 25%, "
                      f"memory 50%; throttled by power in {count}", self.text("info"))
        (device,) = self.report("info")["devices"]
        self.assertEqual((device["max_sm_mhz"], device["power_limit_w"],
                          device["default_power_limit_w"]), (1980, 500, 700))
        self.assertEqual(device["readings"], {
            "count": count, "sm_mhz": 1200, "memory_mhz": 2619, "power_w": 499, "sm_activity": 0.1,
            "tensor_activity": 0.25, "memory_activity": 0.5, "throttled": count,
            "throttle_reasons": ["power"]})

    def test_each_reason(self):
        for bits, expected in {0x1: (0, 0, 0, 0), 0x48: (0, 1, 0, 0), 0x8: (0, 0, 1, 0),
                               0x26: (1, 1, 0, 1)}.items():
            self.record(LIVE, *BRIEF_WORK, period="20ms", reasons=bits)
            self.assertEqual(self.rows("trace.db", REASONS), [expected])

    def test_a_later_process_leaves_the_limits_and_shares_the_readings(self):
        self.record("sh", "-c", f"{LIVE} init sleep=900 & sleep 0.4; {LIVE} init sleep=300; wait")
        self.assertEqual(self.rows("trace.db", LIMITS), [(1980, 500, 700, 4, 8, 1)])
        self.assertEqual(self.count("EXISTS (SELECT 1 FROM readings AS other WHERE other.start_ns "
                                    "BETWEEN readings.start_ns + 1 AND readings.end_ns - 1)"), 0)

    def test_what_is_refused_is_null(self):
        self.record(refuses="Gpm")
        self.assertEqual(self.rows("trace.db", STATE), [(0, 1200, 2619, 499, None, None, None)])
        self.record(refuses="Clock")
        self.assertEqual(self.rows("trace.db", STATE), [(0, None, None, 499, 0.1, 0.25, 0.5)])
        self.assertEqual(self.rows("trace.db", REASONS), [(None,) * 4])

    def test_a_mig_instance_has_its_gpu_s_clocks_and_no_activity(self):
        self.record(mig=1)
        self.assertEqual(self.rows("trace.db", STATE), [(0, 1200, 2619, 499, None, None, None)])

    def test_without_it_the_trace_is_whole_and_nobody_waits(self):
        for steering in ({"period": "0"}, {"refuses": "Init"}, {"refuses": "ByUUID"},
                         {"hangs": "Init"}, {"hangs": "GpmSampleGet"}):
            with self.subTest(**steering):
                start = time.monotonic()
                self.assert_one_line(self.record(LIVE, *BRIEF_WORK, **steering), "3 kernels")
                self.assertLess(time.monotonic() - start, 5)
                self.assertEqual((self.count(), self.problems("trace.db")), (0, []))
                self.assertIsNone(self.report("info")["devices"][0]["readings"])

    def test_they_are_no_work(self):
        self.assertIn("no GPU work", self.record(LIVE, "init", "sleep=900").stderr)
        self.assertTrue(self.count())
        answer = self.report("overlap", "trace.db")
        self.change("trace.db", "DELETE FROM reading; DELETE FROM block WHERE series = 7")
        self.assertEqual(self.report("overlap", "trace.db"), answer)

    def test_none_is_taken_in_a_pause(self):
        self.record("--every", "800ms", "--duration", "300ms", LIVE, "init",
                    *["launch=1", "sleep=50"] * 40, period="50ms")
        self.assertTrue(self.count("start_ns > (SELECT min(end_ns) FROM overheads "
                                   "WHERE kind = 'resting')"))
        self.assertEqual(self.count("EXISTS (SELECT 1 FROM overheads WHERE kind = 'resting' AND "
                                    "readings.start_ns BETWEEN start_ns + 200e6 AND end_ns)"), 0)

    def test_keeping_the_last_work_drops_older_and_idle_ones(self):
        self.record("--keep-last", "300ms", LIVE, "init", *["launch=3", "sync", "sleep=50"] * 60,
                    "sleep=4000", period="50ms")
        last_ns = self.value("trace.db", "SELECT max(end_ns) FROM kernels")
        self.assertEqual(self.count("start_ns < 500e6"), 0)
        self.assertTrue(self.count(f"end_ns BETWEEN {last_ns} - 300e6 AND {last_ns}"))
        self.assertEqual(self.count(f"start_ns - {last_ns} BETWEEN 1500e6 AND 2000e6"), 0)
