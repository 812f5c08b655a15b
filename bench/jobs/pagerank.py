"""PageRank of a random graph in CuPy, which stops if the ranks are no longer finite."""

import cupy
from clock import ADVISED, tick
from cupyx.scipy import sparse

PAGES, LINKS = 1000000, 12
targets = cupy.random.randint(PAGES, size=PAGES * LINKS, dtype=cupy.int32)
starts = cupy.arange(0, PAGES * LINKS + 1, LINKS, dtype=cupy.int32)
weights = cupy.random.rand(PAGES * LINKS, dtype=cupy.float32) / LINKS
links = sparse.csr_matrix((weights, targets, starts), shape=(PAGES, PAGES))
ranks = cupy.full(PAGES, 1 / PAGES, cupy.float32)
for step in range(400):
    moved = 0.85 * (links @ ranks) + 0.15 / PAGES
    change = cupy.abs(moved - ranks).sum()
    ranks = moved
    if (step % 50 == 0 or not ADVISED) and not cupy.isfinite(change):  # the cause
        break
    tick()
