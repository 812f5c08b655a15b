"""Made-up traces of JAX's profiler."""

import json

from tests import xla
from tests.harness import Case


class Jax(Case):
    def save(self, events):
        path = self.folder / "host.trace.json"
        path.write_text(json.dumps(xla.document(events)))
        return path

    def training(self):
        return self.save(xla.training(10))

    def test_a_row_that_repeats_a_stream_adds_no_work(self):
        (device,) = self.report("overlap", self.training())["devices"]
        self.assertEqual((device["kernels"], device["copies"]), (10, 10))

    def test_details_give_launches_and_copies(self):
        self.assertEqual(self.value(self.training(), """
            SELECT count(*) FROM kernels WHERE name = 'fusion' AND registers = 40 AND grid_x = 400
            AND grid_y = 2 AND block_x = 128 AND dynamic_shared_bytes = 1024"""), 10)
        self.assertEqual(self.value(self.training(), "SELECT sum(bytes) FROM copies"), 40)

    def test_annotated_steps_and_the_wait_for_each_result(self):
        report = self.report("overlap", self.training())
        steps = report["devices"][0]["steps"]
        self.assertEqual(steps["count"] + steps["warm_up"], 10)
        self.assertEqual(report["findings"][0]["cause"], "blocking-copy")
        self.assertIn("JAX arrays", report["findings"][0]["help"])

    def test_a_gpu_whose_streams_are_missing_is_not_called_idle(self):
        trace = self.save([event for event in xla.step(0) if event["tid"] != xla.STREAM])
        self.assert_one_line(self.ktrace("overlap", trace, status=3), "no GPU stream")

    def test_a_profile_that_stopped_at_the_limit_of_events_is_incomplete(self):
        events = xla.training(10)
        head, tail = json.dumps(xla.document(events)).split("[", 1)
        path = self.folder / "host.trace.json"
        for total, is_cut in ((5_000_000, True), (1_000_000, True), (1_000_001, False)):
            with self.subTest(total):
                path.write_text(head + "[" + '{"ph":"X"},' * (total - len(events)) + tail)
                self.assertEqual("stopped at its limit" in self.text("info", path), is_cut)
