"""The metrics as their definitions read, one sorted list a query."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, f1_score

METRICS = ("mAP", "rank1", "rank5", "rank10", "mINP", "macro_f1", "queries", "unscored")


def scores(similarity, query_ids, gallery_ids, ignored):
    """`ignored` marks the gallery images that each query's list leaves out."""
    precisions, firsts, penalties, asked, answered = [], [], [], [], []
    for row, vehicle, left_out in zip(similarity, query_ids, ignored, strict=True):
        order = [image for image in np.argsort(-row) if not left_out[image]]
        right = np.asarray(gallery_ids)[order] == vehicle
        if right.any():
            ranks = np.flatnonzero(right) + 1
            precisions.append(average_precision_score(right, row[order]))
            firsts.append(ranks[0])
            penalties.append(len(ranks) / ranks[-1])
            asked.append(vehicle)
            answered.append(gallery_ids[order[0]])
    return {
        "mAP": 100 * np.mean(precisions),
        **{f"rank{k}": 100 * np.mean(np.array(firsts) <= k) for k in (1, 5, 10)},
        "mINP": 100 * np.mean(penalties),
        "macro_f1": 100 * f1_score(asked, answered, labels=np.unique(asked), average="macro"),
        "queries": len(asked),
        "unscored": len(query_ids) - len(asked),
    }


def same(first, second):
    return np.asarray(first)[:, None] == np.asarray(second)


def figures(result):
    return pytest.approx({name: getattr(result, name) for name in METRICS}, abs=1e-3)
