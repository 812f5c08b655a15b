"""A short seeded round of each fuzzer, after the inputs in found/ that once failed.

KTRACE_FUZZ_SECONDS=N runs each for that long instead, at random, and adds what fails to found/."""

import gzip
import json
import os
import shutil

from tests import kineto, xla
from tests.cli.test_import_work import CASES
from tests.harness import BUILD, RECORDINGS, ROOT, Case, recording

FOUND = ROOT / "tests" / "fuzz" / "found"
SECONDS = os.environ.get("KTRACE_FUZZ_SECONDS")


class Fuzz(Case):
    def fuzz(self, name, seeds, longest, runs=500, **variables):
        corpus = self.folder / "corpus"
        corpus.mkdir()
        for number, seed in enumerate(seeds):
            (corpus / str(number)).write_bytes(seed)
        FOUND.mkdir(exist_ok=True)
        for path in FOUND.glob(f"{name}-*"):
            shutil.copy(path, corpus)
        effort = ([f"-max_total_time={SECONDS}", f"-artifact_prefix={FOUND}/{name}-"] if SECONDS
                  else ["-seed=1", f"-runs={runs}"])
        result = self.execute(BUILD / "fuzz", corpus, *effort, f"-max_len={longest}", "-timeout=20",
                              "-close_fd_mask=1", "-len_control=0", "-verbosity=0",
                              "-print_final_stats=1", env=variables, timeout=None)
        print(name, *(line for line in result.stderr.splitlines() if "executed_units" in line))

    def fuzz_cells(self, name, database, runs=500):
        self.fuzz(name, [bytes(4)], 64, runs, FUZZ_DATABASE=self.folder / database)

    def unpacked(self, path):
        return gzip.decompress(path.read_bytes())

    def test_records(self):
        names = ("tour", "features", "gpu-full", "host-callback", "copy-engine")
        self.fuzz("records", [self.unpacked(recording(name)) for name in names], 50000)

    def test_kineto(self):
        self.fuzz("kineto", [json.dumps(kineto.document(kineto.serialized())).encode(),
                             self.unpacked(RECORDINGS / "others/event-wait.json.gz"),
                             self.unpacked(RECORDINGS / "others/pageable-copy.json.gz")], 30000)

    def test_operators(self):
        self.fuzz("operators", [json.dumps(kineto.document(kineto.operators(case))).encode()
                                for case, _ in CASES], 4000, runs=2000)

    def test_xla(self):
        self.fuzz("xla", [json.dumps(xla.document(xla.training(3))).encode()], 10000)

    def test_database_bytes(self):
        self.ktrace("import", recording("tour"))
        self.fuzz("database", [(self.folder / "trace.db").read_bytes()], 200000)

    def test_own_cells(self):
        self.ktrace("import", recording("tour"))
        self.fuzz_cells("own", "trace.db")

    def test_cells_of_graphs(self):
        self.ktrace("import", recording("features"))
        self.fuzz_cells("graphs", "trace.db")

    def test_cells_of_readings(self):
        self.ktrace("import", recording("power-cap"))
        self.fuzz_cells("readings", "trace.db", runs=200)

    def test_cells_of_stalls(self):
        self.ktrace("import", recording("slow-kernel"))
        self.change("trace.db", """
            INSERT INTO source_line VALUES (1, 'a.cu', 7, 'load'), (2, 'a.cu', 8, NULL);
            INSERT INTO stall
            SELECT DISTINCT device, name, 0, 0, column1, column2, column3, 4, 5000, 900
            FROM shape, (VALUES (1, 'long_scoreboard', 'load'), (1, 'selected', 'load'),
                                (2, 'mio_throttle', 'shared'), (0, 'wait', 'float'))""")
        self.fuzz_cells("stalls", "trace.db")

    def test_cells_of_memory(self):
        self.ktrace("import", recording("allocation"))
        self.change("trace.db", """
            UPDATE process SET exit_status = 1;
            INSERT INTO backing SELECT 1, process, 0, kind, bytes, start_ns, NULL, site
            FROM buffer LIMIT 1;
            INSERT INTO refusal
            SELECT process, 0, max(start_ns) + 1, site, 1, 4096, 10, 9000, 5000, 3000, 9500
            FROM buffer;
            INSERT INTO reserve SELECT process, 0, min(start_ns), 1 << 26, 1 << 20, 4096, 8192
            FROM buffer;
            INSERT INTO memory_reading
            SELECT 0, max(start_ns), 1 << 30, 1 << 29, 1 << 20, 1 << 28, 1 << 27 FROM buffer""")
        self.assertIn("ran out", self.ktrace("memory").stdout)
        self.fuzz_cells("memory", "trace.db")

    def test_cells_of_ranks(self):
        self.ktrace("import", recording("ranks/fixed"))
        self.fuzz_cells("ranks", "trace.db", runs=100)  # each takes half a second

    def test_nsys_cells(self):
        (self.folder / "nsys.db").write_bytes(
            self.unpacked(RECORDINGS / "others/event-wait.sqlite.gz"))
        self.fuzz_cells("nsys", "nsys.db")

    def test_nvprof_cells(self):
        self.change("nvprof.db", (ROOT / "tests/data/nvprof.sql").read_text())
        self.fuzz_cells("nvprof", "nvprof.db")

    def test_build_log(self):
        self.fuzz("log", [(ROOT / "tests/data/registers-build.log").read_bytes()], 12000,
                  FUZZ_BUILD_LOG=1)
