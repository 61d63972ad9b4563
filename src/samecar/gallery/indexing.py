"""When the table's indexes are built and refreshed, and how much of them a search reads.

Vectors are split into partitions by k-means, and kept at one bit a dimension by RaBitQ (Gao and
Long, SIGMOD 2024). A search scans the nearest partitions, then measures its best rows exactly.
"""

import math
from datetime import timedelta

from lancedb.index import Bitmap, BTree, IvfRq

from samecar.gallery.table import CropTable, explained

UNINDEXED_ROWS = 1024
"""The most rows that a search scans one by one."""

_ROWS_A_PARTITION = 2048
_ROWS_SCANNED = 100_000
_SMALL_FILES = 32
_ROWS_A_FILE = 32_768
# Searches that began on an older version have this long to finish.
_GRACE = timedelta(minutes=1)


def probes(matching: int, total: int) -> int:
    """Count the partitions that hold enough of the rows that pass a filter."""
    wanted = max(_ROWS_SCANNED, total // 10)
    return math.ceil(total / _ROWS_A_PARTITION * min(1, wanted / matching))


def refresh(table: CropTable, more_coming: bool = False) -> None:
    """Index new rows and join small files, when there are enough of either."""
    with explained(table.folder):
        rows, index = table.count(), table.lance.index_stats("vector_idx")
        waiting = index.num_unindexed_rows if index else rows
        if waiting >= max(UNINDEXED_ROWS, rows // 10 if more_coming else 0):
            _compact(table, _GRACE)
            if not index:
                _build(table)


def erase_deleted_rows(table: CropTable) -> None:
    """Leave no file that holds a deleted row, even in an index or an older version."""
    with explained(table.folder):
        _compact(table, _GRACE)
        _build(table)
        _compact(table, timedelta(0))


def _build(table: CropTable) -> None:
    rows = table.count()
    if rows < UNINDEXED_ROWS:
        for index in table.lance.list_indices():
            table.lance.drop_index(index.name)
        return
    partitions = math.ceil(rows / _ROWS_A_PARTITION)
    vectors = IvfRq("dot", partitions, num_bits=1, max_iterations=10, sample_rate=64)
    indexes = {"id": BTree(), "time": BTree(), "camera": Bitmap(), "vector": vectors}
    for column, index in indexes.items():
        table.lance.create_index(column, config=index, name=f"{column}_idx")


def _compact(table: CropTable, grace: timedelta) -> None:
    # The caller holds the only writer's lock, so files of no version were left by a kill.
    table.lance.optimize(
        cleanup_older_than=grace,
        delete_unverified=True,
        compaction_options={
            "target_rows_per_fragment": _ROWS_A_FILE,
            "materialize_deletions_threshold": 0.0,
        },
    )
