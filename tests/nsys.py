"""Writes small exports of Nsight Systems."""

import sqlite3
from contextlib import closing


class Nsys:
    """Writes the tables of a small export from a Tesla T4. Times are in microseconds."""

    PID = 100 << 24
    OP = "start, end, deviceId, contextId, streamId, correlationId, globalPid"

    def __init__(self):
        self.names, self.calls, self.kernels, self.copies = {}, [], [], []

    def name(self, text):
        return self.names.setdefault(text, len(self.names) + 1)

    def call(self, name, start, end, result=0):
        self.calls.append((start * 1000, end * 1000, self.PID + 1, len(self.calls) + 1,
                           self.name(name), result))

    def op(self, start, end):
        return start * 1000, end * 1000, 0, 1, 7, len(self.calls), self.PID

    def kernel(self, issued, start, end):
        self.call("cudaLaunchKernel", issued, issued + 4)
        self.kernels.append((*self.op(start, end), self.name("sweep"), 32, 160, 1, 1, 256, 1, 1))

    def copy(self, start, end, size, kind, cause=None):
        self.copies.append((*self.op(start, end), size, kind, 2 * (kind == 2), 2 * (kind != 2),
                            cause))

    def write(self, path, more_tables=None):
        tables = {
            "StringIds (value, id)": list(self.names.items()),
            "TARGET_INFO_GPU (id, name, computeMajor, computeMinor, smCount)": [
                (0, "Tesla T4", 7, 5, 40)],
            "CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId, "
            "returnValue)": self.calls,
            f"CUPTI_ACTIVITY_KIND_KERNEL ({self.OP}, demangledName, registersPerThread, gridX, "
            "gridY, gridZ, blockX, blockY, blockZ)": self.kernels,
            f"CUPTI_ACTIVITY_KIND_MEMCPY ({self.OP}, bytes, copyKind, srcKind, dstKind, "
            "migrationCause)": self.copies}
        with closing(sqlite3.connect(path)) as database, database:
            for table, rows in (tables | (more_tables or {})).items():
                database.execute(f"CREATE TABLE {table}")
                for row in rows:
                    database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})",
                                     row)
        return path
