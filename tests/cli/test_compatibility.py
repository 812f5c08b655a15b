"""The two promises: a released trace still opens whole, and what programs read still holds.

Each folder in tests/released has traces as a release wrote them, and what that release printed.
A release that changes either adds a folder: python3 -m tests.cli.test_compatibility NAME.
The earlier ones never change."""

import gzip
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.harness import KTRACE, ROOT, Case, recording

RELEASED = ROOT / "tests" / "released"
TRACE, RECORDS, PROMISED = "trace.db.gz", "records.krec", "promised.json"
VIEWS = ("kernels copies fills calls ranges overheads streams threads devices processes settings "
         "graph_edges health migrations buffers touches samples frames graph_nodes collectives")
COMMANDS = (
    "overlap TRACE", "gaps TRACE --by range", "steps TRACE", "ranks TRACE", "why TRACE 5",
    "whatif TRACE --remove host-sync --streams 2", "kernels TRACE --registers", "info TRACE",
    "occupancy --arch sm_75 --sms 68 --block 256 --registers 50 --grid 100", "explain host-sync",
    "share TRACE work scale", "timeline TRACE --width 30", "diff TRACE TRACE",
    "check TRACE --max-idle 1", "overlap missing.db", "overlap TRACE --device 9")
# No one recording fills every view. Each has the views whose rows must come back as they were, and
# the commands whose answers may be corrected, but must keep their fields.
PROMISES = {
    "tour": (VIEWS, COMMANDS),
    "jobs/reader": ("calls frames samples buffers touches", (
        "overlap TRACE", "gaps TRACE", "steps TRACE", "why TRACE 50", "kernels TRACE --by line",
        "kernels TRACE --by function")),
    "jobs/features.whole": ("kernels graph_nodes graph_edges health", ("info TRACE",)),
    "power-cap": ("readings devices kernels", ("info TRACE",)),
    "ranks/late": ("collectives processes", ("ranks TRACE", "whatif TRACE --remove late-rank")),
    "memory/leak.endless": ("buffers backings refusals memory_readings failure", (
        "memory TRACE", "overlap TRACE", "check TRACE --max-memory 1GiB --max-growth 1MiB")),
    "memory/reserves": ("reserves", ("memory TRACE",)),
    "memory/tensors": ("settings", ("memory TRACE", "diff TRACE TRACE")),
    "stalls/strided": ("stalls kernels", ("overlap TRACE", "kernels TRACE", "why TRACE 5")),
    "libraries.misaligned": ("kernels", (
        "overlap TRACE", "why TRACE 92", "kernels TRACE --by shape", "kernels TRACE --by operator",
        "kernels TRACE --by module")),
}


def run(folder, *arguments):
    return subprocess.run([KTRACE, *arguments], cwd=folder, capture_output=True, text=True)


def answer(folder, arguments):
    result = run(folder, *arguments, "--json")
    return {"arguments": arguments, "status": result.returncode, "json": json.loads(result.stdout)}


def flags():
    flag = r"^ {2,6}(?:-\w, )?(--[\w-]+)"
    return {command: re.findall(flag, run(".", command, "-h").stdout, re.M)
            for command in re.findall(r"^  (\w+)", run(".", "--help").stdout, re.M)}


def fields(value, path=""):
    """Every field that has a value, with its type."""
    if isinstance(value, dict):
        return {path}.union(*(fields(each, f"{path}.{key}") for key, each in value.items()))
    if isinstance(value, list):
        return {path}.union(*(fields(each, f"{path}[]") for each in value))
    kind = "number" if type(value) in (int, float) else type(value).__name__
    return {path} if value is None else {path, f"{path}: {kind}"}


class Compatibility(Case):
    def each(self, part):
        promises = sorted(RELEASED.rglob(PROMISED))
        self.assertTrue(promises)
        return [(path.parent, json.loads(path.read_text())[part]) for path in promises]

    def assert_same_rows(self, old, new):
        places = [new["columns"].index(column) for column in old["columns"]]
        self.assertCountEqual([[row[at] for at in places] for row in new["rows"]], old["rows"])

    def test_every_view_has_its_columns_and_rows(self):
        for folder, answers in self.each("facts"):
            for old in answers:
                with self.subTest(old["arguments"], folder=folder):
                    self.assert_same_rows(old["json"], answer(folder, old["arguments"])["json"])

    def test_a_record_stream_gives_those_rows_too(self):
        streams = [(folder / RECORDS, answers) for folder, answers in self.each("facts")
                   if (folder / RECORDS).exists()]
        self.assertTrue(streams)
        for records, answers in streams:
            for old in answers:
                query = old["arguments"][-1]
                with self.subTest(query, records=records):
                    self.assert_same_rows(old["json"], self.report("sql", records, query))

    def test_an_older_format_has_today_s_tables_and_stays_as_it_is(self):
        self.ktrace("import", recording("tour"), "-o", "new.db")
        names = self.rows("new.db", "SELECT name FROM sqlite_master WHERE type != 'index'")
        for path in (RELEASED / "0.1.0" / TRACE, *RELEASED.glob(f"*/tour/{TRACE}")):
            old = gzip.decompress(path.read_bytes())
            (self.folder / "old.db").write_bytes(old)
            for (name,) in names:
                self.assertEqual(*(self.report("sql", trace, f"SELECT * FROM {name}")["columns"]
                                   for trace in ("old.db", "new.db")))
            self.assertEqual(*(self.report("overlap", trace) for trace in ("old.db", "new.db")))
            self.assertEqual((self.folder / "old.db").read_bytes(), old)
            self.assertEqual({path.name for path in self.folder.iterdir()}, {"old.db", "new.db"})

    def test_every_command_has_its_status_and_fields(self):
        for folder, answers in self.each("judgements"):
            for old in answers:
                with self.subTest(old["arguments"], folder=folder):
                    new = answer(folder, old["arguments"])
                    self.assertEqual(new["status"], old["status"])
                    self.assertEqual(fields(old["json"]) - fields(new["json"]), set())
                    if old["arguments"][0] == "info":
                        for was, now in zip(old["json"]["devices"], new["json"]["devices"]):
                            self.assertEqual(now | was, now)

    def test_every_command_has_its_flags(self):
        now = flags()
        for _, promised in self.each("flags"):
            for command, old in promised.items():
                self.assertEqual(set(old) - set(now[command]), set(), command)


def release(folder, records, views, commands):
    folder.mkdir(parents=True)
    shutil.copy(records, folder / RECORDS)
    with tempfile.TemporaryDirectory() as scratch:
        run(scratch, "import", records)
        data = (Path(scratch) / "trace.db").read_bytes()
    (folder / TRACE).write_bytes(gzip.compress(data, mtime=0))
    facts, judgements = (
        ",\n".join(json.dumps(answer(folder, arguments)) for arguments in each)
        for each in ([["sql", TRACE, f"SELECT * FROM {view}"] for view in views.split()],
                     [line.replace("TRACE", TRACE).split() for line in commands]))
    (folder / PROMISED).write_text(f'{{"flags": {json.dumps(flags())},\n"facts": [\n{facts}],\n'
                                   f'"judgements": [\n{judgements}]}}\n')


if __name__ == "__main__":
    for name, promise in PROMISES.items():
        release(RELEASED / sys.argv[1] / Path(name).name, recording(name), *promise)
