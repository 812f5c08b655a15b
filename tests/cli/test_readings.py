"""Readings from a real GPU, read whole and in segments."""

from tests.harness import Case, recording

ROW_CHUNKS = "DELETE FROM block;" + "".join(
    f"INSERT INTO block SELECT {series}, min(id), max(id), min(start_ns), "
    f"max(start_ns + duration_ns) FROM {table} GROUP BY id / {rows};"
    for series, table, rows in ((0, "op", 8), (1, "call", 8), (7, "reading", 2)))


class Readings(Case):
    def readings(self, trace, *options):
        return self.report("info", trace, *options)["devices"][0]["readings"]

    def test_products_that_reach_the_power_limit(self):
        readings = self.readings(recording("power-cap"))
        self.assertEqual((readings["count"], readings["throttled"], readings["throttle_reasons"]),
                         (15, 13, ["power"]))
        self.assertEqual(self.rows(recording("power-cap"), "SELECT min(sm_mhz), max(power_w), "
                                   "max(tensor_activity) FROM readings"), [(1440, 703, 0.97)])

    def test_segments_count_each_once(self):
        self.ktrace("import", recording("power-cap"), "-o", "trace.db")
        whole = self.readings("trace.db")
        self.change("trace.db", ROW_CHUNKS)
        self.assertEqual(self.readings("trace.db", "--read", "segments"), whole)
