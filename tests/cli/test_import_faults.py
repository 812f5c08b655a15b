"""Other tools' files with bad rows, missing values, and work of other kinds."""

import gzip
import json

from tests import kineto
from tests.harness import RECORDINGS, Case, causes_of_note

EPOCH_US = 1_700_000_000_000_000


def back_to_back(count=4):
    return [event for index in range(count) for event in (
        kineto.call("cudaLaunchKernel", EPOCH_US + 5 * index, 4, index + 1),
        kineto.kernel("scale", EPOCH_US + 10 + 101 * index, 100, index + 1))]


class Files(Case):
    def save(self, events, **device):
        path = self.folder / "trace.json"
        path.write_text(json.dumps(
            kineto.document(events) | {"deviceProperties": [kineto.DEVICE | device]}, indent=1))
        return path

    def edited(self, old, new, count=1, events=None):
        path = self.save(events or kineto.serialized())
        path.write_text(path.read_text().replace(old, new, count))
        return path

    def assert_warns(self, trace, text, complete=False, command="overlap"):
        report = self.report(command, trace)
        self.assertIn(text, " ".join(report["health"]["warnings"]))
        self.assertEqual(report["health"]["complete"], complete)
        return report


class Times(Files):
    def test_a_row_at_time_0_does_not_cost_the_others(self):
        for stray in (kineto.kernel("lost", 0, 0, 9), kineto.kernel("lost", 0, EPOCH_US, 9),
                      kineto.call("cudaFree", 0, 5, 9), kineto.annotation("lost", 3, 5),
                      kineto.kernel("lost", 4 * EPOCH_US, 5, 9)):
            (device,) = self.assert_warns(self.save([stray, *back_to_back()]), "time 0")["devices"]
            self.assertEqual((device["kernels"], device["span_ns"]), (4, 403_000))

    def test_nor_where_the_file_counts_from_the_start_of_its_run(self):
        events = kineto.serialized()
        events[2]["ts"] = 0
        self.assertEqual(self.assert_warns(self.save(events), "time 0")["devices"][0]["kernels"], 3)

    def test_a_kernel_that_covers_later_ones(self):
        events = back_to_back()
        events[3]["dur"] = 500_000
        (device,) = self.assert_warns(self.save(events), "covers later ones")["devices"]
        self.assertEqual((device["kernels"], device["span_ns"]), (4, 403_000))

    def test_a_short_or_empty_kernel_does_not_cut_the_one_around_it(self):
        for lengths in ([20], [0], [0, 0, 0], [5, 5]):
            events = []
            for index in range(10):
                start, number = EPOCH_US + 200 + 102 * index, 10 * index + 1
                rows = [("project", start, 100)] + [
                    ("prefetch", start + 10 + 6 * at, each) for at, each in enumerate(lengths)]
                for at, row in enumerate(rows):
                    events += [kineto.call("cudaLaunchKernel", EPOCH_US + number + at, 1,
                                           number + at), kineto.kernel(*row, number + at)]
            report = self.report("overlap", self.save(events))
            self.assertEqual((report["health"]["complete"], report["devices"][0]["busy_ns"]),
                             (True, 1_000_000))
            self.assertNotIn("unexplained", [each["cause"] for each in report["findings"]])

    def test_clocks_that_disagree_blame_no_call(self):
        for skew_us in (90, 5000):
            events = kineto.serialized(length=60)[2::4]
            events += [kineto.call("cudaLaunchKernel", each["ts"] + skew_us, 4,
                                   each["args"]["correlation"]) for each in events]
            self.assertNotIn("launch-blocking",
                             causes_of_note(self.report("overlap", self.save(events))))
        self.assert_warns("trace.json", "clocks of the host and the GPU disagree", complete=True)


class Dropped(Files):
    def without(self, dropped, *more):
        """Sixty launches, a millisecond apart."""
        return self.save([event for index in range(60) for event in (
            kineto.call("cudaLaunchKernel", EPOCH_US + 1000 * index, 4, index + 1),
            kineto.kernel("work", EPOCH_US + 2000 + 1000 * index, 998, index + 1))
            if event["cat"] != "kernel" or index not in dropped] + list(more))

    def test_launches_without_kernels_make_the_trace_incomplete(self):
        wait = kineto.call("cudaDeviceSynchronize", EPOCH_US + 59100, 2900, 61)
        for dropped, *more in ((range(20, 45),), (range(20, 60),), (range(58, 60), wait)):
            trace = self.without(dropped, *more)
            report = self.assert_warns(trace, "launches have no kernel")
            self.assertEqual(report["health"]["dropped_records"], len(dropped))
            self.assertNotIn("launch-bound", [each["cause"] for each in report["findings"]])
            self.ktrace("check", trace, "--max-idle", 100, status=1)

    def test_the_hole_that_they_leave_is_not_called_idle_time(self):
        answer = self.text("overlap", self.without(range(20, 45)))
        self.assertIn("no work for 42% of the time, but it lost records", answer)
        self.assertNotIn("the GPU is idle", answer)

    def test_launches_that_were_captured_or_still_queued_do_not(self):
        capture = (kineto.call("cudaStreamBeginCapture", EPOCH_US + 19500, 4, 70),
                   kineto.call("cudaStreamEndCapture", EPOCH_US + 44500, 4, 71))
        for dropped, *more in ((range(58, 60),), (range(20, 45), *capture)):
            self.assertEqual(self.problems(self.without(dropped, *more)), ["imported"])

    def test_an_event_s_row_is_no_lost_work(self):
        event = kineto.kernel("cudaEvent", EPOCH_US + 2999, 0.001, 70) | {"cat": "cuda_event"}
        self.assertEqual(self.problems(self.without((), event)), ["imported"])
        self.ktrace("check", "trace.json", "--max-idle", 100)


class Malformed(Files):
    def test_each_repair_has_its_row(self):
        for old, new, text in (("relax", "re\tlax", "control characters"),
                               ("relax", "lib\\site", "backslashes"),
                               ('"grid"', '"memory bandwidth (GB/s)": inf, "grid"', "inf and nan"),
                               ('"grid"', '"blocks per SM": -nan, "grid"', "inf and nan")):
            trace = self.edited(old, new)
            report = self.assert_warns(trace, text, complete=True, command="info")
            self.assertEqual(report["devices"][0]["kernels"], 4)
            self.assertEqual(self.problems(trace), ["imported", "repaired"])

    def test_nan_is_no_zero(self):
        trace = self.edited('"dur": 1000', '"dur": NaN')
        self.assertEqual(self.assert_warns(trace, "impossible times")["devices"][0]["kernels"], 3)
        trace = self.edited('thread": 32', 'thread": NaN')
        self.assert_warns(trace, "count as unknown")
        self.assertEqual(self.rows(trace, "SELECT registers, occupancy FROM kernels LIMIT 2"),
                         [(None, None), (32, 1)])

    def test_a_bad_event_costs_only_itself(self):
        for old, new in (('"relax"', '"{"device": "cpu"}(12): run"'), ('"relax"', '"in"fo"'),
                         ('"shared memory": 0', '"shared memory": '),
                         ('thread": 32', 'thread": 32,')):
            for bad in (1, 900):
                trace = self.edited(old, new, bad, kineto.serialized(count=1000))
                self.assert_warns(trace, f"the events at such places are left out ({bad})")
                self.assertEqual([self.value(trace, f"SELECT count(*) FROM {view}")
                                  for view in ("kernels", "calls", "ranges")],
                                 [1000 - bad, 2000, 1000])

    def test_a_fault_before_the_events(self):
        self.assertEqual(self.counts(self.edited('"Test GPU"', "")), (4, 0, 0))

    def test_a_second_document_is_no_part_of_the_first(self):
        trace = self.save(kineto.serialized())
        trace.write_text(2 * trace.read_text())
        self.assertEqual(self.assert_warns(trace, "its end")["devices"][0]["kernels"], 4)


class Values(Files):
    def test_what_a_kernel_lacks_is_unknown(self):
        bare = kineto.kernel("bare", 10, 5, 1) | {"args": {"device": 0, "stream": 3}}
        trace = self.save([bare, bare | {"cat": "gpu_memcpy", "name": "Memcpy HtoD", "ts": 20}])
        self.assertEqual(
            self.rows(trace, "SELECT grid_x, block_x, registers, static_shared_bytes, local_bytes, "
                             "occupancy, (SELECT bytes FROM copies), "
                             "(SELECT priority FROM streams), "
                             "(SELECT memory_bytes FROM devices) FROM kernels"), [(None,) * 9])
        (row,) = self.report("kernels", trace)["kernels"]
        self.assertEqual({row[key] for key in ("grid", "shared_bytes", "local_bytes", "waves")},
                         {None})

    def test_a_new_gpu_has_the_limits_that_the_file_lists(self):
        limits = {"computeMajor": 99, "maxThreadsPerMultiprocessor": 1536,
                  "regsPerMultiprocessor": 32768, "sharedMemPerMultiprocessor": 65536}
        trace = self.save(back_to_back(), **limits)
        self.assert_warns(trace, "only some of its limits", complete=True)
        self.assertEqual(self.rows(trace, "SELECT DISTINCT blocks_per_sm, limiter, sm_blocks "
                                          "FROM kernels, devices"), [(4, "registers", None)])

    def test_rocm_s_gpus_share_stream_ids_and_are_not_all_listed(self):
        events = back_to_back(6)
        for event in events[1::4]:
            event["args"]["device"] = 2
        trace = self.save(events, name="AMD Test", warpSize=64, maxThreadsPerMultiprocessor=2048)
        self.assertEqual([(each["id"], each["kernels"], each["name"])
                          for each in self.report("info", trace)["devices"]],
                         [(0, 3, "AMD Test"), (2, 3, "AMD Test")])
        self.assertEqual(self.rows(trace, "SELECT DISTINCT sms, major FROM devices"), [(132, None)])

    def test_channels_and_priorities(self):
        events = back_to_back()
        for event, priority in zip(events[1::2], (-2, -2, -5, -2)):
            event["args"] |= {"channel": 3, "priority": priority}
        trace = self.save(events)
        self.assertEqual(self.rows(trace, "SELECT DISTINCT channel, priority FROM kernels "
                                          "JOIN streams USING (stream)"), [(3, -2)])
        self.assertEqual(self.rows(trace, "SELECT priority FROM calls"),
                         [(None,), (None,), (-5,), (None,)])
        self.assertNotIn("channels", self.value(trace, "SELECT message FROM health"))

    def test_diff_tells_of_another_gpu(self):
        self.save(back_to_back()).rename(self.folder / "old.json")
        self.assertNotIn("different GPUs", self.text("diff", "old.json", "old.json"))
        self.assertIn("different GPUs, Test GPU and Other",
                      self.text("diff", "old.json", self.save(back_to_back(), name="Other")))


class Collectives(Files):
    def test_the_waits_around_one_stay(self):
        """As in most of PyTorch's files, nothing says which event each wait was for."""
        events = []
        for index in range(16):
            name, stream = (("scale", 7), ("ncclKernel_AllReduce_RING_LL", 20))[index % 2]
            events += [kineto.call("cudaStreamWaitEvent", EPOCH_US + 10 * index, 2, 2 * index + 1),
                       kineto.call("cudaLaunchKernel", EPOCH_US + 10 * index + 3, 4, 2 * index + 2),
                       kineto.kernel(name, EPOCH_US + 10 + 1003 * index, 1000, 2 * index + 2,
                                     stream)]
        report = self.report("overlap", self.save(events))
        self.assertNotIn("event-wait", causes_of_note(report))
        self.assertIn("event-wait", [each["cause"] for each in report["devices"][0]["kept"]])


class Rocm(Files):
    AMD = {"name": "AMD Instinct MI300X", "warpSize": 64, "maxThreadsPerMultiprocessor": 2048}

    def test_copies_that_are_written_as_kernels(self):
        events = []
        for index in range(8):
            start, number = EPOCH_US + 200 + 5000 * index, 2 * index + 1
            events += [kineto.call("hipMemcpyAsync", EPOCH_US + 20 * index, 4, number),
                       kineto.kernel("MEMORY_COPY_HOST_TO_DEVICE", start, 4000, number),
                       kineto.call("hipLaunchKernel", EPOCH_US + 20 * index + 8, 4, number + 1),
                       kineto.kernel("scale", start + 4002, 996, number + 1)]
        trace = self.save(events, **self.AMD)
        self.assertEqual(self.counts(trace), (8, 8, 0))
        self.assertEqual(self.report("overlap", trace)["devices"][0]["verdict"], "copy-bound")
        self.assertNotIn("host-to-device at", self.text("overlap", trace))

    def test_each_kind_of_them(self):
        events = back_to_back()
        for event, name in zip(events[1::2], (
                "MEMORY_COPY_DEVICE_TO_HOST", "MEMORY_COPY_DEVICE_TO_DEVICE",
                "__amd_rocclr_copyBuffer", "__amd_rocclr_fillBufferAligned")):
            event["name"] = name
        events[1]["args"]["bytes"] = 4096
        trace = self.save(events, **self.AMD)
        self.assertEqual(self.counts(trace), (0, 3, 1))
        self.assertEqual(self.rows(trace, "SELECT direction, bytes FROM copies"), [
            ("device-to-host", 4096), ("device-to-device", None), ("unknown", None)])

    def test_a_grid_that_counts_threads(self):
        threads = "hipExtModuleLaunchKernel"
        for name, of_call, of_kernel, blocks in (
                (threads, None, [2048, 3, 1], (8, 3)),
                (threads, [2049, 1, 1], [2049, 1, 1], (9, 1)),
                (threads, [262144, 1, 1], [1024, 1, 1], (1024, 1)),
                (threads, None, [8, 1, 1], (8, 1)),
                ("hipModuleLaunchKernel", [2048, 1, 1], [2048, 1, 1], (2048, 1))):
            call, kernel = kineto.call(name, 10, 4, 1), kineto.kernel("tile", 20, 100, 1)
            call["args"] |= {"grid": of_call} if of_call else {}
            kernel["args"]["grid"] = of_kernel
            self.assertEqual(self.rows(self.save([kernel, call], **self.AMD),
                                       "SELECT grid_x, grid_y FROM kernels"), [blocks])


class OtherWork(Files):
    JOB = kineto.kernel("job", EPOCH_US, 5, 9) | {"cat": "mtia_ccp_events"}

    def test_work_that_cannot_be_read_is_named(self):
        self.assert_one_line(self.ktrace("overlap", self.save([self.JOB]), status=3), "mtia_ccp")
        self.assert_warns(self.save([self.JOB, *back_to_back()]), "mtia_ccp")

    def test_other_tools_chrome_traces(self):
        event = {"ph": "X", "name": "add", "pid": "CUDA functions", "ts": 1, "dur": 5}
        self.assert_one_line(self.ktrace("overlap", self.save([event]), status=3), "no event")
        chip = {"ph": "M", "name": "process_name", "pid": 3, "args": {"name": "/device:TPU:0"}}
        self.assert_one_line(self.ktrace("overlap", self.save([chip, event]), status=3), "TPU:0")

    def test_launches_without_their_kernels(self):
        trace = self.save(back_to_back()[::2])
        self.assert_warns(trace, "none of their kernels")
        self.assertNotIn("ran no kernel", self.text("overlap", trace))

    def test_intel_s_calls(self):
        trace = self.edited("cuda_runtime", "xpu_runtime", -1)
        trace.write_text(trace.read_text().replace("cudaLaunchKernel", "urEnqueueKernelLaunch")
                         .replace("cudaDeviceSynchronize", "urQueueFinish"))
        self.assertEqual(causes_of_note(self.report("overlap", trace)), ["host-sync"])


class Nsys(Files):
    """On an export of tests/gpu/orderings from an H100, changed as other versions have it."""

    def export(self, sql=""):
        packed = (RECORDINGS / "orderings.sqlite.gz").read_bytes()
        (self.folder / "run.sqlite").write_bytes(gzip.decompress(packed))
        self.change("run.sqlite", sql)
        return "run.sqlite"

    def test_green_contexts(self):
        self.assert_warns(self.export(), "green contexts", complete=True)
        self.assertEqual(self.rows("run.sqlite", "SELECT DISTINCT context FROM kernels ORDER BY 1"),
                         [(1,), (2,), (3,)])

    def test_clusters(self):
        trace = self.export("".join(
            f"ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL ADD cluster{axis} DEFAULT {size};"
            for axis, size in zip("XYZ", (2, 2, 1))))
        self.assertEqual(self.value(trace, "SELECT DISTINCT cluster_blocks FROM kernels"), 4)

    def test_a_table_with_a_version_in_its_name(self):
        ranges = self.rows(self.export(), "SELECT * FROM ranges")
        self.assertTrue(ranges)
        self.assertEqual(self.rows(self.export("ALTER TABLE NVTX_EVENTS RENAME TO NVTX_EVENTS_V2"),
                                   "SELECT * FROM ranges"), ranges)

    def test_limits_of_an_unknown_architecture_and_in_the_old_table(self):
        query = "SELECT sms, sm_threads, sm_blocks, sm_registers FROM devices"
        self.assertEqual(self.rows(self.export("UPDATE TARGET_INFO_GPU SET computeMajor = 99"),
                                   query), [(132, 2048, 32, 65536)])
        self.assertEqual(self.rows(self.export(
            "CREATE TABLE TARGET_INFO_CUDA_GPU AS SELECT 0 deviceId, 40 numMultiprocessors, "
            "32 maxWarpsPerMultiprocessor, 16 maxBlocksPerMultiprocessor"), query),
            [(40, 1024, 16, None)])

    def test_graphics_work_is_named(self):
        self.assert_warns(self.export("CREATE TABLE VULKAN_WORKLOAD AS SELECT 5 start"), "VULKAN")
