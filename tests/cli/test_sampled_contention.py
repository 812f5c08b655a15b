"""How kernels slow each other, by their stalls, on recordings of bench/pairs.cu from an H200.

Each runs one kernel on five sizes of grid, so its samples are those of all five."""

from tests.harness import Case, recording

SIZES = (12, 72, 170, 400, 900)
# At each size, the span in microseconds of the same program without its synchronizations.
MEASURED_US = {
    "fractal": (1715, 2634, 4365, 9189, 20134),
    "gather": (1052, 2769, 6221, 13622, 29504),
    "axpy": (30374, 5944, 3244, 2759, 2708),
}


class SampledContention(Case):
    def load(self, work):
        self.ktrace("import", recording(f"pairs/{work}.stalls"), "-o", "trace.db")

    def forecast(self, size):
        return self.report("whatif", "trace.db", "--remove", "host-sync",
                           "--range", f"{size} host-sync 2")

    def width(self, size):
        forecast = self.forecast(size)
        return (forecast["high_ns"] - forecast["low_ns"]) / forecast["predicted_ns"]

    def assert_predicted(self, work, error):
        self.load(work)
        for size, measured_us in zip(SIZES, MEASURED_US[work]):
            with self.subTest(size):
                predicted_us = self.forecast(size)["predicted_ns"] / 1000
                self.assertAlmostEqual(predicted_us / measured_us, 1, delta=error)

    def test_a_small_grid_leaves_the_schedulers_room_that_the_large_ones_did_not(self):
        self.assert_predicted("fractal", 0.15)

    def test_random_reads_fill_the_memory_with_few_bytes(self):
        self.assert_predicted("gather", 0.25)

    def test_an_array_that_is_updated_is_both_read_and_written(self):
        self.assert_predicted("axpy", 0.1)

    def test_stalls_narrow_the_range(self):
        self.load("axpy")
        forecast = self.forecast(170)
        self.assertLess(forecast["low_ns"], 1000 * MEASURED_US["axpy"][2])
        self.assertGreater(forecast["high_ns"], 1000 * MEASURED_US["axpy"][2])
        self.assertLess(self.width(170), 0.4)
        self.change("trace.db", "DELETE FROM stall")
        self.assertGreater(self.width(170), 1)

    def test_waits_whose_limit_the_samples_do_not_show_keep_the_range_wide(self):
        for sql in ("UPDATE stall SET instruction = 'local' WHERE instruction = 'load'",
                    "DELETE FROM stall WHERE state = 'selected' AND access_bytes"):
            with self.subTest(sql):
                self.load("axpy")
                self.change("trace.db", sql)
                self.assertGreater(self.width(170), 1)
