"""Takes this machine's names and paths out of traces: python3 -m tests.gpu.scrub FILE..."""

import gzip
import json
import os
import re
import sqlite3
import struct
import sys
from contextlib import closing
from pathlib import Path

HEADER = struct.Struct("<IHH")
START_BYTES = 16
PROCESS, SITE, FRAME, SOURCE_LINE = 2, 20, 28, 39
FILE, SOURCE = 1, 3  # among the fields of their texts
FRAME_FLAGS_AT, FRAME_IS_OWN = 12, 1
KINETO_KEYS = ("schemaVersion", "deviceProperties", "distributedInfo", "traceEvents",
               "baseTimeNanoseconds")
NSYS_TABLES = ("CUPTI_|ENUM_CUPTI_|PROFILER_OVERHEAD|StringIds|TARGET_INFO_(CUDA|GPU)|NVTX_EVENTS"
               "|OSRT_|COMPOSITE_EVENTS|.*_CALLCHAINS")


def without_foreign_source(kind, body, text, own_files):
    """A stack with none of the user's frames has a library's line as its site."""
    fields = text.split(b"\n")
    if kind == FRAME and struct.unpack_from("<I", body, FRAME_FLAGS_AT)[0] & FRAME_IS_OWN:
        own_files.add(fields[FILE])
    elif kind == SITE and fields[FILE].endswith(b".py") and fields[FILE] not in own_files:
        fields[SOURCE] = b""
    return b"\n".join(fields)


def scrub(path):
    data = gzip.decompress(path.read_bytes())
    parts, at = [data[:START_BYTES]], START_BYTES
    own_files = set()
    while at < len(data):
        size, kind, body_size = HEADER.unpack_from(data, at)
        text_at = at + HEADER.size + body_size
        body, text = data[at + HEADER.size:text_at], data[text_at:at + size]
        if kind in (PROCESS, SITE, FRAME) and text:
            text = re.sub(rb"(?<![^ \n])/(?:[^ \n/]+/)+", b"", text.rstrip(b"\0"))
            text = without_foreign_source(kind, body, text, own_files)
            text += bytes(8 - len(text) % 8)
        elif kind == SOURCE_LINE:
            text = re.sub(rb"^/[^\n]*/", b"", text.rstrip(b"\0"))
            text += bytes(8 - len(text) % 8)
        parts += [HEADER.pack(HEADER.size + body_size + len(text), kind, body_size), body, text]
        at += size
    path.write_bytes(gzip.compress(b"".join(parts), mtime=0))


def scrub_nsys(path):
    """Keeps the tables that ktrace reads, and the strings that those use."""
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        tables = [name for (name,) in
                  database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        used = ["SELECT 0"]
        for table in tables:
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            if not re.match(NSYS_TABLES, table):
                database.execute(f"DROP TABLE {table}")
                continue
            used += [f"SELECT ifnull({column}, 0) FROM {table}" for column in columns
                     if column.endswith(("Name", "nameId", "textId", "symbol", "module"))]
            for column in {"uuid", "busLocation"} & set(columns):
                database.execute(f"UPDATE {table} SET {column} = ''")
        database.execute(f"DELETE FROM StringIds WHERE id NOT IN ({' UNION '.join(used)})")
        database.create_function("basename", 1, os.path.basename)
        database.execute("UPDATE StringIds SET value = basename(value) WHERE value LIKE '/%'")
        database.execute("VACUUM")
    return path.read_bytes()


def scrub_other(path):
    """Leaves a gzipped copy of another profiler's trace, and returns that."""
    if path.suffix == ".json":
        trace = json.loads(path.read_text())
        data = json.dumps({key: trace[key] for key in KINETO_KEYS if key in trace}).encode()
    else:
        data = scrub_nsys(path)
    packed = path.with_name(path.name + ".gz")
    packed.write_bytes(gzip.compress(data, mtime=0))
    path.unlink()
    return packed


if __name__ == "__main__":
    for name in sys.argv[1:]:
        (scrub if name.endswith(".krec") else scrub_other)(Path(name))
