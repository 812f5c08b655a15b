"""Takes this machine's paths out of a record stream: python3 -m tests.gpu.scrub FILE..."""

import gzip
import re
import struct
import sys
from pathlib import Path

HEADER = struct.Struct("<IHH")
START_BYTES = 16
PROCESS, SITE = 2, 20


def scrub(path):
    data = gzip.decompress(path.read_bytes())
    parts, at = [data[:START_BYTES]], START_BYTES
    while at < len(data):
        size, kind, body_size = HEADER.unpack_from(data, at)
        text_at = at + HEADER.size + body_size
        body, text = data[at + HEADER.size:text_at], data[text_at:at + size]
        if kind in (PROCESS, SITE) and text:
            text = re.sub(rb"(?<![^ \n])/(?:[^ \n/]+/)+", b"", text.rstrip(b"\0"))
            text += bytes(8 - len(text) % 8)
        parts += [HEADER.pack(HEADER.size + body_size + len(text), kind, body_size), body, text]
        at += size
    path.write_bytes(gzip.compress(b"".join(parts), mtime=0))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        scrub(Path(name))
