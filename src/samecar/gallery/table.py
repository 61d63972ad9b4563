"""Crops' embeddings in LanceDB, with the columns that searches filter by."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from samecar.arrays import Floats
from samecar.errors import InputError, needs_extra
from samecar.gallery.filters import one_of

# Otherwise routine upkeep prints a warning for every partition of the index.
os.environ.setdefault("LANCEDB_LOG", "error")

with needs_extra("gallery"):
    import lancedb
    import pyarrow as pa

Result = TypeVar("Result")

_NAME = "crops"
_ERRORS = (OSError, RuntimeError, ValueError)
_INDEX_CACHE_BYTES = 1 << 30
_METADATA_CACHE_BYTES = 1 << 27
# This encoding is the quickest at fetching scattered rows, as a search does.
_SCATTERED = {"lance-encoding:structural-encoding": "fullzip"}


class VectorTable:
    """Throughout, `where` is a condition from `filters`. Reads see any process's latest write."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with explained(folder):
            self.lance = _connect(folder).open_table(_NAME)
        self._count = lru_cache(256)(lambda version, where: self.lance.count_rows(where))

    @staticmethod
    def create(folder: Path, dimension: int) -> None:
        """Make an empty table."""
        fields = [
            pa.field("id", pa.string(), metadata=_SCATTERED),
            pa.field("camera", pa.string()),
            pa.field("time", pa.float64()),
            pa.field("vector", pa.list_(pa.float32(), dimension)),
        ]
        with explained(folder):
            _connect(folder).create_table(_NAME, schema=pa.schema(fields))

    @cached_property
    def dimension(self) -> int:
        return self.lance.schema.field("vector").type.list_size

    def put(
        self,
        ids: Sequence[str],
        cameras: Sequence[str | None],
        times: Sequence[float | None],
        vectors: Floats,
    ) -> None:
        """Add rows, in place of any that have their IDs."""
        self.delete(self.ids(one_of("id", ids)))
        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), self.dimension)
        rows = {"id": ids, "camera": cameras, "time": times, "vector": column}
        with explained(self.folder):
            schema = pa.schema(self.lance.schema.field(name) for name in rows)
            self.lance.add(pa.table(rows, schema=schema))

    def delete(self, ids: Sequence[str]) -> None:
        if ids:
            with explained(self.folder):
                self.lance.delete(one_of("id", ids))

    def drop_columns(self, names: list[str]) -> None:
        with explained(self.folder):
            self.lance.drop_columns(names)

    def count(self, where: str | None = None) -> int:
        return self._retried(lambda: self._count(self.lance.version, where))

    def ids(self, where: str | None = None) -> list[str]:
        return self._retried(self._scan(["id"], where).to_arrow)["id"].to_pylist()

    def vectors(self, ids: Sequence[str]) -> dict[str, Floats]:
        """Return the embeddings of those of these crops that are here."""
        rows = self._retried(self._scan(["id", "vector"], one_of("id", ids)).to_arrow)
        flat = np.asarray(rows["vector"].combine_chunks().flatten())
        return dict(zip(rows["id"].to_pylist(), flat.reshape(-1, self.dimension), strict=True))

    def batches(self, columns: Sequence[str], rows: int) -> Iterator[list[dict[str, Any]]]:
        with explained(self.folder):
            for batch in self._scan(columns, None).to_batches(rows):
                yield batch.to_pylist()

    def nearest(
        self, vector: Floats, count: int, probes: int, where: str | None, prefilter: bool = True
    ) -> dict[str, float]:
        """Return the crops that the index takes to be nearest, with its estimates of their cosines.

        Without `prefilter`, `where` chooses among the `count` nearest of all the rows.
        """
        # Unit vectors rank by distance as by dot product, and partition more evenly.
        query: Any = self.lance.search(vector, "vector", "vector")
        query = query.distance_type("l2").limit(count).select(["id", "_distance"]).nprobes(probes)
        rows = self._retried((query.where(where, prefilter) if where else query).to_arrow)
        cosines = 1 - rows["_distance"].to_numpy() / 2
        return dict(zip(rows["id"].to_pylist(), cosines.tolist(), strict=True))

    def _scan(self, columns: Sequence[str], where: str | None) -> Any:
        query = self.lance.search().select(list(columns)).limit(None)
        return query.where(where) if where else query

    def _retried(self, read: Callable[[], Result]) -> Result:
        """Try again if a read fails, since a writer may have erased the version it began on."""
        for _ in range(3):
            try:
                return read()
            except _ERRORS:
                time.sleep(0.05)
        with explained(self.folder):
            return read()


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Turn a failure of LanceDB's in this block into one message."""
    try:
        yield
    except InputError:
        raise
    except _ERRORS as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{folder} is damaged, or its disk is full: {cause}") from error


def _connect(folder: Path) -> lancedb.DBConnection:
    caches = lancedb.Session(_INDEX_CACHE_BYTES, _METADATA_CACHE_BYTES)
    return lancedb.connect(folder, read_consistency_interval=timedelta(0), session=caches)
