"""What the analysis commands print."""

import os
import pty
import re
import subprocess

from tests.harness import KTRACE, RECORDINGS, Case, environment, recording

TOUR = recording("tour")
ANALYSES = ("overlap", "gaps", "kernels", "info")


class Reports(Case):
    def test_overlap_has_the_fields_of_the_contract(self):
        report = self.report("overlap", recording("gpu-full"))
        self.assertEqual(report["health"], {"complete": True, "dropped_records": 0, "failure": None,
                                            "warnings": []})
        (device,) = report["devices"]
        for field in ("id", "kernels", "copies", "fills", "streams", "span_ns", "busy_ns",
                      "overlap_ns"):
            self.assertIs(type(device[field]), int, field)
        self.assertIn("NVIDIA", device["name"])
        finding = report["findings"][0]
        self.assertLessEqual({"cause", "confidence", "device", "count", "gain_ns", "op", "blocker",
                              "site", "help"}, finding.keys())
        self.assertEqual((finding["limiter"], finding["confidence"]), ("shared-memory", "observed"))

    def test_span_and_busy_time_follow_from_the_views(self):
        ops = self.rows(TOUR, " UNION ALL ".join(
            f"SELECT start_ns, end_ns FROM {view}" for view in ("kernels", "copies", "fills")))
        busy_ns, until_ns = 0, 0
        for start_ns, end_ns in sorted(ops):
            busy_ns += max(0, end_ns - max(start_ns, until_ns))
            until_ns = max(until_ns, end_ns)
        (device,) = self.report("overlap", TOUR)["devices"]
        self.assertEqual((device["span_ns"], device["busy_ns"]), (until_ns - min(ops)[0], busy_ns))

    def test_overlap_fits_a_screen_and_gaps_add_up(self):
        for trace in sorted(RECORDINGS.glob("*.krec")):
            with self.subTest(trace.name):
                lines = self.ktrace("overlap", trace.name, cwd=RECORDINGS).stdout.splitlines()
                own = next(at for at, line in enumerate(lines) if line.startswith("GPU "))
                self.assertLessEqual(len(lines) - own, 40)
                self.assertLessEqual(own, 15)
                # A command to paste stays on one line.
                self.assertLessEqual(max(len(line) for line in lines if " try: " not in line), 100)
                (device,) = self.report("gaps", trace)["devices"]
                self.assertEqual(sum(part["idle_ns"] for part in device["causes"]),
                                 device["span_ns"] - device["busy_ns"])

    def test_a_finding_has_its_blocker_evidence_and_fix(self):
        text = self.text("overlap", recording("pageable-copy"))
        self.assertRegex(text, r"serialized: .* stream \d+ \|#+.* 1\. pageable-copy: a copy of ")
        self.assertRegex(text, r"note: cudaMemcpyAsync \(cuMemcpy\w*\), for 4 MiB to pageable "
                               r"memory, held the thread .* until `work` \(op \d+, stream \d+\)")
        self.assertRegex(text, r"help: .* large result.* cudaMallocHost, and then wait for the .* "
                               r"gain: at most \d+% .* more: ktrace why \S+ \d+")

    def test_why_follows_the_chain_of_blockers(self):
        trace = recording("event-wait")
        ops = [op for (op,) in self.rows(trace, "SELECT id FROM kernels ORDER BY start_ns DESC")]
        why = self.report("why", trace, ops[0])
        self.assertEqual([entry["op"] for entry in why["chain"]], ops)
        self.assertEqual([(gate["gate"], gate["last"]) for gate in why["gates"]],
                         [("host", False), ("event-wait", True)])
        self.assertIn("ktrace explain event-wait", self.text("why", trace, ops[0]))

    def test_gaps_lists_the_longest_first(self):
        (device,) = self.report("gaps", recording("host-busy"), "--top", 3)["devices"]
        lengths = [gap["duration_ns"] for gap in device["gaps"]]
        self.assertEqual((len(lengths), lengths), (3, sorted(lengths, reverse=True)))
        self.assertEqual(device["causes"][0]["cause"], "host-busy")

    def test_kernels_agree_with_sql_and_sort(self):
        rows = self.report("kernels", TOUR)["kernels"]
        self.assertEqual(
            [(row["name"], row["count"], row["total_ns"], row["registers"]) for row in rows],
            self.rows(TOUR, "SELECT name, count(*), sum(duration_ns), max(registers) FROM kernels "
                            "GROUP BY name ORDER BY 3 DESC"))
        by_name = self.report("kernels", TOUR, "--sort", "name")["kernels"]
        self.assertEqual([row["short_name"] for row in by_name], ["scale<float>", "work"])

    def test_a_filter_keeps_ids_and_blockers(self):
        trace = recording("event-wait")
        (op, start_ns), (blocker, _) = self.rows(
            trace, "SELECT id, start_ns FROM kernels ORDER BY start_ns DESC LIMIT 2")
        window = ("--from", start_ns + 1)
        self.assertEqual(self.report("overlap", trace, *window)["devices"][0]["kernels"], 1)
        self.assertEqual(self.report("why", trace, op, *window)["blocker"], blocker)

    def test_each_filter_selects(self):
        def kernels(*filters):
            return sum(row["count"] for row in self.report("kernels", TOUR, *filters)["kernels"])

        total = self.value(TOUR, "SELECT count(*) FROM kernels")
        second_ns = self.value(TOUR, "SELECT start_ns FROM kernels ORDER BY 1 LIMIT 1 OFFSET 1")
        self.assertEqual(kernels("--range", "step"), 6)
        self.assertEqual(kernels("--range", "fin*"), total - 6)
        self.assertEqual(kernels("--to", f"{second_ns / 1000}us"), 1)
        self.assertEqual(kernels("--device", 0), total)
        self.assertEqual(kernels("--process", self.value(TOUR, "SELECT pid FROM processes")), total)
        self.assertIn("No GPU work in this selection", self.text("overlap", TOUR, "--from", "9min"))

    def test_info_names_the_program_and_the_device(self):
        text = self.text("info", TOUR)
        for part in ("./tour", self.value(TOUR, "SELECT name FROM devices"), "step"):
            self.assertIn(part, text)

    def on_a_terminal(self, *arguments, **variables):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        subprocess.run([KTRACE, *arguments], stdout=theirs, check=True,
                       env=environment(TERM="xterm", **variables))
        return os.read(ours, 1 << 16)

    def test_colour_only_on_a_terminal(self):
        trace = recording("host-sync")
        self.assertIn(b"\x1b[", self.on_a_terminal("overlap", trace))
        self.assertNotIn(b"\x1b", self.on_a_terminal("overlap", trace, NO_COLOR=1))
        for command in ANALYSES:
            self.assertNotIn("\x1b", self.ktrace(command, trace).stdout)

    def test_every_command_has_help_with_an_example(self):
        commands = re.findall(r"^  (\w+)  ", self.ktrace("--help").stdout, re.MULTILINE)
        self.assertLessEqual({*ANALYSES, "run", "why", "sql", "explain"}, set(commands))
        for command in commands:
            self.assertIn(f"example: ktrace {command} ", self.ktrace(command, "--help").stdout)

    def test_a_range_whose_ends_read_alike_is_one_figure(self):
        self.assertIn("about 100% of that cost is the tracer's own",
                      self.text("overlap", recording("shapes/resnet18.window"), "--top", "9"))

    def test_every_cause_is_explained(self):
        causes = self.report("explain")["causes"]
        self.assertEqual(len(causes), 40)
        for entry in causes:
            text = self.text("explain", entry["cause"])
            self.assertIn(entry["explanation"], text)
            self.assertIn(entry["help"], text)
            self.assertNotRegex(text, r"[{}]|\(null\)")
