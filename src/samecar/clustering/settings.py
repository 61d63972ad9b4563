"""The `clustering.*` settings, and how they are scaled to suit the data."""

from typing import Literal

from pydantic import Field

from samecar.settings import Section

_SMALLEST = {"k1": 5, "k2": 2, "min_samples": 2}
_TIGHTEST = 0.8


class Clustering(Section):
    """DBSCAN on the k-reciprocal Jaccard distance. `samecar.pseudo_labels` explains the numbers."""

    k1: int = Field(15, ge=2)
    k2: int = Field(4, ge=1)
    eps: float = Field(0.5, gt=0, lt=1)
    min_samples: int = Field(3, ge=1)
    camera_penalty: float = Field(0.1, ge=0, le=2)
    partitions: int = Field(1, ge=1)
    fusion: Literal["cosine", "jaccard"] = "cosine"
    """What feature cross-division averages over its partitions."""
    camera_aware: bool = False
    """CA-Jaccard: `k1` and `k2` count other cameras' crops, and the next two the crop's own."""
    k1_intra: int = Field(6, ge=1)
    k2_intra: int = Field(2, ge=1)
    adaptive: bool = True
    """Cluster whole tracks, and shrink the neighbourhoods if vehicles have few sightings."""

    def scaled(self, tracks_a_crop: float, seen_in_pairs: bool) -> "Clustering":
        """Shrink neighbourhoods that were chosen for crops, to suit tracks or mere pairs."""
        scale = 0 if seen_in_pairs else tracks_a_crop**0.5
        sizes = {name: getattr(self, name) for name in _SMALLEST}
        shrunk = {name: min(n, max(_SMALLEST[name], round(n * scale))) for name, n in sizes.items()}
        # Two tracks are a cluster already, so a loose link would merge whole vehicles.
        eps = self.eps * max(tracks_a_crop**0.5, _TIGHTEST)
        return self.model_copy(update=shrunk | {"eps": eps})

    def looser(self) -> "Clustering":
        return self.model_copy(update={"eps": (2 * self.eps + 1) / 3, "min_samples": 2})

    def finer(self) -> "Clustering":
        halved = {"k1": max(3, self.k1 // 2), "k2": max(1, self.k2 // 2)}
        return self.model_copy(update=halved | {"eps": 0.9 * self.eps, "min_samples": 2})
