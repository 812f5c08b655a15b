"""timeline and export."""

import collections
import csv
import gzip
import io
import json
import os

from tests import kineto
from tests.harness import Case, recording

PAGEABLE = recording("pageable-copy")


class Timeline(Case):
    def test_it_takes_the_terminal_s_width(self):
        for width in (60, 200):
            lines = self.ktrace("timeline", PAGEABLE, env={"COLUMNS": width}).stdout.splitlines()
            self.assertEqual([len(line) for line in lines if "|" in line], [width] * 5)

    def test_a_window_inside_a_gap_shows_its_cause(self):
        gap = self.report("gaps", recording("host-busy"))["devices"][0]["gaps"][0]
        window = ("--from", gap["start_ns"] + 100000, "--to", gap["start_ns"] + 200000)
        (device,) = self.report("timeline", recording("host-busy"), *window)["devices"]
        self.assertEqual((set(device["idle"]), device["streams"]), ({"host-busy"}, []))

    def test_the_columns_add_up_to_the_work(self):
        (device,) = self.report("timeline", PAGEABLE)["devices"]
        column_ns = (device["end_ns"] - device["start_ns"]) / device["columns"]
        drawn_ns = column_ns * sum(sum(stream["kernels"]) for stream in device["streams"])
        self.assertAlmostEqual(
            drawn_ns / self.value(PAGEABLE, "SELECT sum(duration_ns) FROM kernels"), 1, 2)


class Export(Case):
    def events(self, trace, *options):
        self.ktrace("export", trace, "--format", "perfetto", "-o", "out.json.gz", *options)
        with gzip.open(self.folder / "out.json.gz") as file:
            return json.load(file)["traceEvents"]

    def table(self, trace, *options):
        output = self.ktrace("export", trace, "--format", "csv", *options).stdout
        return list(csv.DictReader(io.StringIO(output)))

    def test_perfetto_holds_every_operation_to_the_nanosecond(self):
        self.events(recording("tour"))
        figures = ("kernels", "copies", "fills", "streams", "span_ns", "busy_ns", "overlap_ns")
        original, exported = (self.report("overlap", trace)["devices"][0]
                              for trace in (recording("tour"), "out.json.gz"))
        self.assertEqual(*([device[key] for key in figures] for device in (original, exported)))

    def test_overlaps_within_a_stream_get_rows_of_their_own(self):
        trace = kineto.write(self.folder / "early.json", [
            kineto.kernel("a", 0, 10, 1), kineto.kernel("b", 8, 10, 2),
            kineto.kernel("c", 16, 9, 3)])
        rows = collections.defaultdict(list)
        for event in self.events(trace):
            if event["cat"] == "kernel":
                rows[event["tid"]].append((event["name"], event["ts"], event["dur"]))
        self.assertEqual(list(rows.values()), [[("a", 0, 10), ("c", 16, 9)], [("b", 8, 10)]])

    def test_an_arrow_leads_from_the_blocker_to_its_victim(self):
        finding = self.report("overlap", PAGEABLE)["findings"][0]
        events = self.events(PAGEABLE)
        arrows = collections.defaultdict(list)
        for end in (event for event in events if event["cat"] == "blocker"):
            arrows[end["id"], end["name"]] += [
                each["args"]["op"] for each in events if each["ph"] == "X"
                and each["tid"] == end["tid"] and 0 <= end["ts"] - each["ts"] < each["dur"]]
        self.assertIn(("pageable-copy", [finding["blocker"], finding["op"]]),
                      [(name, ends) for (_, name), ends in arrows.items()])

    def test_csv_has_a_row_for_each_selected_operation(self):
        rows = self.table(recording("tour"), "--range", "step")
        device = self.report("info", recording("tour"), "--range", "step")["devices"][0]
        self.assertEqual(len(rows), device["kernels"] + device["copies"])
        self.assertEqual({row["range"] for row in rows}, {"step"})
        self.assertIn("event-wait", {row["cause"] for row in rows})

    def test_names_stay_text_in_csv(self):
        for name, cell in {"=1+1": "'=1+1", " @SUM(A1)": "' @SUM(A1)", "-2": "'-2", "\t+1": "?+1",
                           'a,"b"\n\x1b[0m': 'a,"b"??[0m'}.items():
            trace = kineto.write(self.folder / "odd.json", kineto.serialized(name, name))
            row = self.table(trace)[0]
            self.assertEqual((row["name"], row["range"]), (cell, cell))

    def test_folded_stacks_keep_kernels_apart_whose_cut_or_short_names_agree(self):
        tiles = "Tile, " * 12
        names = [f"void solve<{tiles}16>(float*)", f"void solve<{tiles}32>(float*)",
                 "scale(float*)", "scale(double*)", "alone(int)", "alone(int)"]
        trace = kineto.write(self.folder / "twins.json", [
            kineto.kernel(name, 100 * at, 10 + at, at + 1) for at, name in enumerate(names)])
        lines = self.ktrace("export", trace, "--format", "folded").stdout.splitlines()
        self.assertEqual([line for line in lines if line.startswith("gpu;")], [
            f"gpu;`solve<{tiles}16>` 10000", f"gpu;`solve<{tiles}32>` 11000",
            "gpu;`scale(float*)` 12000", "gpu;`scale(double*)` 13000", "gpu;`alone` 29000"])

    def test_a_failure_leaves_nothing(self):
        self.assert_one_line(self.ktrace("export", PAGEABLE, "--format", "xml", status=2), "xml")
        self.assert_one_line(self.ktrace("report", PAGEABLE, "-o", "no/such", status=3), "no/such")
        self.assert_one_line(self.ktrace("report", PAGEABLE, "-o", "/dev/full", status=3), "space")
        self.assertEqual(os.listdir(self.folder), [])
