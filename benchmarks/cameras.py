"""How well the report's ranking of cameras, made without labels, follows their true Rank-1.

python benchmarks/cameras.py RUN TRAINED_ON LABELLED

TRAINED_ON is the run's data. LABELLED has other vehicles from the same cameras.
"""

import sys

import numpy as np
from scipy.stats import spearmanr

import samecar
from samecar.report.cameras import rank_cameras


def true_rank1(embeddings: np.ndarray, crops: samecar.Crops) -> dict[str, float]:
    """Score each camera's queries against all the other cameras."""
    return {
        name: samecar.score(
            embeddings[own := crops.camera == name],
            embeddings[~own],
            query_ids=crops.vehicle[own],
            gallery_ids=crops.vehicle[~own],
        ).rank1
        for name in set(crops.camera)
    }


def main(run: str, trained_on: str, labelled: str) -> None:
    """Print the rank correlation, and the true Rank-1 of the weak cameras and the rest."""
    model, seen, unseen = samecar.load(run), samecar.read(trained_on), samecar.read(labelled)
    codes = seen.camera_codes()
    names = dict(zip(codes, seen.camera, strict=True))
    cameras = rank_cameras(model.embed(seen.files), codes, np.full(len(seen), -1), names).cameras
    truth = true_rank1(model.embed(unseen.files), unseen)
    rank1 = np.array([truth[camera.name] for camera in cameras])
    weak = np.array([camera.is_weak for camera in cameras])
    print(f"Spearman {spearmanr([camera.similarity for camera in cameras], rank1)[0]:.2f}")
    print(f"{weak.sum()} weak cameras of {len(weak)}: Rank-1 {rank1[weak].mean():.1f}")
    print(f"The others: Rank-1 {rank1[~weak].mean():.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
