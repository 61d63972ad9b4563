"""When the vector table's indexes are built and refreshed, and how a search uses them.

Vectors are split into partitions by k-means, and kept at four bits a dimension by RaBitQ (Gao and
Long, SIGMOD 2024). New rows are scanned one by one until there are enough to make a segment of
the index. Each segment slows a search, so the index is built anew when there are too many, and
whenever the table has doubled. Callers that write hold the gallery's lock.
"""

import math
import warnings
from datetime import timedelta
from functools import partial
from typing import Any

from samecar.arrays import Floats
from samecar.gallery.table import VectorTable, explained

FEWEST_INDEXED = 1024

_ROWS_A_PARTITION = 4096
_ROWS_SCANNED = 440_000
_FEWEST_WHILE_ADDING = 8192
# A search pays for each file that holds a hit, and a refresh for rewriting the newest file.
_ROWS_A_FILE, _ROWS_A_FILE_AFTER_REBUILDING = 32_768, 262_144
_MOST_SEGMENTS = 16
# Testing every row of the index against a filter costs as much as fetching one row in this many.
_ROWS_A_FETCH = 1000


def nearest(table: VectorTable, vector: Floats, count: int, where: str | None) -> dict[str, float]:
    """Return `count` or more near crops that meet `where`, or else all that do."""
    if not (matching := table.count(where)):
        return {}
    total = table.count()
    # The fewer rows pass a filter, the farther the best ones lie.
    probes = math.ceil(_partitions(total) * min(1, max(_ROWS_SCANNED, total / 4) / matching))
    # Under a broad filter, enough of the nearest rows usually pass, and that is far quicker.
    if where and (wider := 2 * count * total // matching) * _ROWS_A_FETCH <= total:
        found = table.nearest(vector, wider, probes, where, prefilter=False)
        if len(found) >= count:
            return found
    return table.nearest(vector, count, probes, where)


def refresh(table: VectorTable, more_coming: bool = False) -> None:
    """Do what the rows added since the last call make due."""
    with explained(table.folder):
        rows, index = table.count(), table.lance.index_stats("vector_idx")
        indexed = index.num_indexed_rows if index else 0
        least, share = (_FEWEST_WHILE_ADDING, 16) if more_coming else (FEWEST_INDEXED, 256)
        if rows - indexed < max(least, rows // share):
            return
        has_doubled = _partitions(indexed) != _partitions(rows)
        if not index or has_doubled or (index.num_indices or 1) >= _MOST_SEGMENTS:
            _build(table)
        _compact(table, _ROWS_A_FILE)


def rebuild(table: VectorTable) -> None:
    """Index every row afresh. Searches are then fastest, and no file holds a deleted row."""
    with explained(table.folder):
        _build(table)
        # A version's files record the change that made it, which must not be a deletion.
        table.lance.update_field_metadata({"path": "id", "metadata": {"rebuilt": "yes"}})
        _compact(table, _ROWS_A_FILE_AFTER_REBUILDING)


def _partitions(rows: int) -> int:
    return max(1, 2 ** rows.bit_length() // _ROWS_A_PARTITION)


def _build(table: VectorTable) -> None:
    from lancedb.index import Bitmap, BTree, IvfRq, IvfSq  # `table` says what to install.

    rows = table.count()
    if rows < FEWEST_INDEXED:
        for index in table.lance.list_indices():
            table.lance.drop_index(index.name)
        return
    # RaBitQ packs whole bytes. Other sizes of vector get a byte a dimension.
    kind = IvfSq if table.dimension % 8 else partial(IvfRq, num_bits=4)
    vectors = kind("l2", _partitions(rows), max_iterations=15, sample_rate=128)
    configs: dict[str, Any] = {"id": BTree(), "time": BTree(), "camera": Bitmap()}
    for column, config in (configs | {"vector": vectors}).items():
        table.lance.create_index(column, config=config, name=f"{column}_idx")


def _compact(table: VectorTable, rows_a_file: int) -> None:
    """Index new rows, join small files, and drop older versions and what a kill left."""
    with warnings.catch_warnings():
        # LanceDB warns that readers of an older version will fail. Ours try again.
        warnings.filterwarnings("ignore", r"optimize\(cleanup_older_than=0\)")
        table.lance.optimize(
            cleanup_older_than=timedelta(0),
            delete_unverified=True,
            compaction_options={
                "target_rows_per_fragment": rows_a_file,
                "materialize_deletions_threshold": 0.0,
            },
        )
