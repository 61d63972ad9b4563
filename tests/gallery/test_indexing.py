import numpy as np
import pytest

from samecar.gallery import indexing
from samecar.gallery.filters import between, one_of
from samecar.gallery.table import VectorTable
from tests.gallery.support import NOON, pad, photo, random_vectors, use_lancedb


def size_of(folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    return len(files), sum(file.stat().st_size for file in files)


def test_small_additions_leave_few_files_and_no_old_versions(gallery, monkeypatch):
    use_lancedb(monkeypatch.setattr, rows=16)
    monkeypatch.setattr(indexing, "FEWEST_INDEXED", 16)
    pad(gallery, 1100)
    home = gallery.store.embeddings.folder
    assert size_of(home)[1] < 1.8 * 1100 * 48 * 4
    ids = [gallery.add([photo(1, n), photo(1, n + 1)], track=1)[0] for n in range(0, 40, 2)]
    assert size_of(home)[0] < 40
    assert size_of(home)[1] < 1.8 * 1140 * 48 * 4
    assert [gallery.search(photo(1, n), top=1)[0].id for n in (0, 38)] == [ids[0], ids[-1]]


def test_the_index_follows_growth_in_few_segments(tmp_path, monkeypatch):
    monkeypatch.setattr(indexing, "FEWEST_INDEXED", 256)
    monkeypatch.setattr(indexing, "_MOST_SEGMENTS", 2)
    VectorTable.create(tmp_path, 48)
    table, segments = VectorTable(tmp_path), []
    for turn in range(5):
        ids = [f"{turn}.{n}" for n in range(300)]
        table.put(ids, ["a"] * 300, [NOON] * 300, random_vectors(300, seed=turn))
        indexing.refresh(table)
        index = table.lance.index_stats("vector_idx")
        assert index.num_unindexed_rows == 0
        segments.append(index.num_indices)
    assert max(segments) == 2


@pytest.mark.parametrize(("dimension", "rows_a_fetch"), [(256, 1), (252, 1000)])
def test_the_index_keeps_recall_under_filters(tmp_path, monkeypatch, dimension, rows_a_fetch):
    monkeypatch.setattr(indexing, "_ROWS_A_FETCH", rows_a_fetch)
    monkeypatch.setattr(indexing, "_ROWS_A_PARTITION", 256)
    monkeypatch.setattr(indexing, "_ROWS_SCANNED", 3000)
    vectors = random_vectors(4020, 16) @ random_vectors(16, dimension, seed=1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    queries, vectors, rows = vectors[4000:], vectors[:4000], np.arange(4000)
    VectorTable.create(tmp_path, dimension)
    table = VectorTable(tmp_path)
    table.put(list(map(str, rows)), list(map(str, rows % 50)), (NOON + rows).tolist(), vectors)
    indexing.refresh(table)
    assert table.lance.index_stats("vector_idx").num_indexed_rows == 4000

    filters = {
        None: rows,
        one_of("camera", ["7"]): rows[7::50],
        between(NOON + 3000, None): rows[3000:],
    }
    for where, allowed in filters.items():
        recalled = 0
        for query in queries:
            true = allowed[np.argsort(-vectors[allowed] @ query)[:10]]
            found = indexing.nearest(table, query, 15, where)
            assert np.isin(list(map(int, found)), allowed).all()
            recalled += sum(str(row) in found for row in true)
        # LanceDB takes no seed for its partitions, so this leaves room for chance.
        assert recalled >= 0.95 * 10 * len(queries)
