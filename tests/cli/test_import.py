"""Other tools' files, as they really arrive."""

import bz2
import gzip
import json
import lzma
import os
import pty
import resource
import subprocess
import tarfile
import unittest
from pathlib import Path

from tests import kineto
from tests.harness import IS_SANITIZED, KTRACE, ROOT, Case, causes_of_note

DOCUMENT = kineto.document(kineto.serialized())
TEXT = json.dumps(DOCUMENT, indent=1)


class Import(Case):
    def save(self, content, name="trace.json"):
        data = content if isinstance(content, bytes) else content.encode()
        (self.folder / name).write_bytes(data)
        return name

    def test_the_form_of_a_file_does_not_matter(self):
        expected = self.report("overlap", self.save(TEXT))
        self.assertEqual(causes_of_note(expected), ["host-sync"])
        backwards = json.loads(TEXT, object_pairs_hook=lambda pairs: dict(reversed(pairs)))
        backwards["traceEvents"].reverse()
        for form, content in {
            "byte-order mark": b"\xef\xbb\xbf" + TEXT.encode(),
            "CRLF": TEXT.replace("\n", "\r\n"),
            "backwards": json.dumps(backwards),
            "gzip": gzip.compress(TEXT.encode()),
            "exponents": TEXT.replace('"dur": 1000', '"dur": 1.0e3'),
        }.items():
            with self.subTest(form):
                self.assertEqual(self.report("overlap", self.save(content, "any.name")), expected)

    def test_a_bare_array(self):
        self.assertEqual(self.counts(self.save(json.dumps(DOCUMENT["traceEvents"]))), (4, 0, 0))

    def test_times_keep_every_digit(self):
        text = json.dumps([kineto.kernel("a", "A", "B", 1), kineto.kernel("b", "C", 2.72, 2)])
        for mark, number in {"A": "1712345678901234.567", "B": "0.001",
                             "C": "1712345678901235.6"}.items():
            text = text.replace(f'"{mark}"', number)
        self.assertEqual(self.rows(self.save(text), "SELECT start_ns, end_ns FROM kernels"),
                         [(0, 1), (1033, 3753)])

    def test_names_that_are_not_text(self):
        trace = self.save(TEXT.encode().replace(b"relax", b"re\xff\\u001b[2J\tlax"))
        self.assertEqual(self.counts(trace), (4, 0, 0))
        self.assertIn("re??[2J lax", self.text("kernels", trace))
        self.assertEqual(self.report("kernels", trace)["kernels"][0]["name"],
                         "re\ufffd\x1b[2J lax")

    def test_a_file_cut_short_gives_what_is_whole(self):
        whole = json.dumps(kineto.document(kineto.serialized(count=500))).encode()
        packed = gzip.compress(whole)
        for content in (whole[:len(whole) // 2], packed[:len(packed) // 2]):
            report = self.report("overlap", self.save(content))
            self.assertFalse(report["health"]["complete"])
            self.assertIn(report["devices"][0]["kernels"], range(150, 350))

    def test_no_gpu_work(self):
        trace = kineto.write(self.folder / "cpu.json", [kineto.annotation("step", 0, 10)])
        for command in ("overlap", "gaps", "timeline"):
            self.assertIn("No GPU work", self.text(command, trace))

    def test_annotations_become_ranges(self):
        self.assertEqual(self.report("overlap", self.save(TEXT), "--range", "step")
                         ["devices"][0]["steps"]["range"], "step")

    def test_nvprof_s_markers_and_peer_copies(self):
        self.change("old.nvvp", (ROOT / "tests/data/nvprof.sql").read_text())
        self.assertEqual(causes_of_note(self.report("overlap", "old.nvvp")), ["host-sync"])
        self.assertEqual(self.rows("old.nvvp", "SELECT direction FROM copies"), [("peer",)])
        (device,) = self.report("info", "old.nvvp", "--range", "solve")["devices"]
        self.assertEqual((device["kernels"], device["copies"]), (1, 1))

    def test_an_interrupted_import_leaves_nothing(self):
        program = self.start(KTRACE, "import", self.save_large(2000), env={"TMPDIR": self.folder})
        self.wait_until(lambda: int(Path(f"/proc/{program.pid}/io").read_text().split()[1]) > 1e6)
        program.kill()
        program.wait()
        self.assertEqual(os.listdir(self.folder), ["trace.json"])

    def test_files_that_need_converting_get_the_way(self):
        for name, content, advice in [("run.nsys-rep", "\1\2", "nsys export -t sqlite"),
                                      ("run.qdstrm", "\1\2", "QdstrmImporter"),
                                      ("run.nvvp", "<?xml?>\n<session>", "nvprof -o"),
                                      ("settings.json", '{"theme": 1}', "traceEvents"),
                                      ("a", b"\x28\xb5\x2f\xfd\1", "zstd -d"),
                                      ("b", lzma.compress(b"{}"), "xz -d"),
                                      ("c", bz2.compress(b"{}"), "bzip2 -d"),
                                      ("d", gzip.compress(tarfile.TarInfo("a").tobuf()), "tar xf"),
                                      ("e", b"\n\x85\2\x12\x0e/host:metadata", "XPlane"),
                                      ("f", '{"rocprofiler-sdk-tool": []}', "rocprof"),
                                      ("g", '"Kind","Dispatch_Id"\n', "rocprof")]:
            self.assert_one_line(self.ktrace("overlap", self.save(content, name), status=3), name,
                                 advice)

    def test_so_do_a_database_and_a_folder(self):
        self.change("amd.db", "CREATE TABLE rocpd_op (id)")
        self.assert_one_line(self.ktrace("info", "amd.db", status=3), "rocprof")
        (self.folder / "job").mkdir()
        self.save(lzma.compress(b"{}"), "job/rank0.json.xz")
        self.assert_one_line(self.ktrace("overlap", "job", status=3), "rank0.json.xz", "xz -d")

    def test_wide_characters_keep_columns_and_overrides_stay_off_the_terminal(self):
        trace = kineto.write(self.folder / "names.json", kineto.serialized(
            name="核" * 80, range_name="a\u202eb\u2066c\x9bd"))
        self.assertIn("核" * 14 + "..." + "核" * 6, self.text("kernels", trace).split())
        self.assertIn("a?b?c?d", self.text("info", trace))
        self.assertTrue(self.ktrace("steps", trace, "--json").stdout.isascii())
        self.assertEqual(self.value(trace, "SELECT max(name) FROM ranges"), "a\u202eb\u2066c\x9bd")
        for line in self.ktrace("overlap", trace).stdout.splitlines():
            self.assertLessEqual(len(line) + line.count("核"), 100, line)

    def test_limits(self):
        bomb = gzip.compress(b"[") + gzip.compress((b"{}," + b" " * (1 << 20)) * 64) * 5
        for content, limit in [('{"traceEvents": [], "a": ' + "[" * 5000, "nest"),
                               (bomb, "500 times")]:
            self.assert_one_line(self.ktrace("info", self.save(content), status=3), limit)

    def test_import_keeps_the_result_and_the_earlier_trace(self):
        self.ktrace("import", self.save(TEXT))
        self.assertEqual(self.report("overlap"), self.report("overlap", "trace.json"))
        self.assertEqual(self.value("trace.db", "SELECT * FROM pragma_integrity_check"), "ok")
        self.assertIn("trace.1.db", self.ktrace("import", "trace.json").stderr)
        self.assert_one_line(self.ktrace("import", "trace.json", "-o", "trace.json", status=2),
                             "the trace itself")
        self.assertEqual(sorted(os.listdir(self.folder)), ["trace.1.db", "trace.db", "trace.json"])

    def save_large(self, mebibytes):
        filler = json.dumps({"ph": "X", "cat": "python_function", "name": "f" * 60, "pid": 40,
                             "tid": 41, "ts": 1.5, "dur": 1, "args": {"Python id": 3}}) + ","
        block = gzip.compress(filler.encode() * ((1 << 20) // len(filler)), 1)
        rest = json.dumps(DOCUMENT["traceEvents"])[1:].encode()
        return self.save(gzip.compress(b"[") + block * mebibytes + gzip.compress(rest))

    @unittest.skipIf(IS_SANITIZED, "a sanitizer needs all the address space")
    def test_memory_follows_the_gpu_work_and_a_terminal_sees_progress(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        subprocess.run(
            [KTRACE, "import", self.save_large(400)], cwd=self.folder, stderr=theirs, check=True,
            env={"TERM": "xterm"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (64 << 20, 64 << 20)))
        self.assertEqual(self.counts("trace.db"), (4, 0, 0))
        self.assertIn(b"reading", os.read(ours, 1 << 16))
