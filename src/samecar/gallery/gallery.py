"""The public face of a gallery."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from samecar.arrays import Floats
from samecar.data.crops import Crops
from samecar.data.images import ImageLike, load_rgb
from samecar.data.times import parse_time
from samecar.errors import InputError, some
from samecar.gallery import adding, calibrating, reembedding, removing
from samecar.gallery.filters import Names, all_of, older_than, one_of, seen_between
from samecar.gallery.folder import Edition, GalleryFolder, ModelLike, as_model
from samecar.gallery.pictures import Images, listed, picture_id, to_thumbnail
from samecar.gallery.records import Calibrated, Crop, Hit, Link, Time, UnknownCropError, Verdict
from samecar.gallery.searching import find_hits
from samecar.gallery.table import crops_of, vectors_of

if TYPE_CHECKING:
    from samecar.model import Model

MAX_TOP = 10_000


class Gallery:
    """Crops that can be searched, kept in a folder. Threads and processes may share it.

    With a model, this opens or creates the gallery, and refuses one that another model built.
    With none, it opens the gallery and uses its own copy of its model.
    """

    def __init__(self, folder: str | PathLike[str], model: "ModelLike | None" = None) -> None:
        self.store = GalleryFolder(folder, model)

    def __len__(self) -> int:
        return self._edition.table.count()

    def __contains__(self, id: str) -> bool:
        return self._edition.table.count(one_of("id", id)) > 0

    @property
    def folder(self) -> Path:
        return self.store.path

    @property
    def model(self) -> "Model":
        return self._edition.model

    def cameras(self) -> dict[str, int]:
        """Count each camera's crops, in order of name."""
        return self._edition.table.cameras()

    def crop(self, id: str) -> Crop:
        """Return what is known of a stored crop."""
        return self._stored(self._edition, id)[0][0]

    def thumbnail(self, id: str) -> bytes:
        """Return a JPEG of a stored crop, or of an uploaded query that has a verdict."""
        if (jpeg := self.store.album.thumbnail(id)) is None:
            raise UnknownCropError(f"The gallery has no crop {id!r}.")
        return jpeg

    def recent(self, page: int = 0, per_page: int = 60, camera: str | None = None) -> list[Crop]:
        """Return a page of crops, newest first. Pages count from 0."""
        if not (0 <= page < 10**9 and 0 < per_page <= MAX_TOP):
            raise InputError(f"Pages count from 0, and hold from 1 to {MAX_TOP:,} crops.")
        return self._edition.table.newest(one_of("camera", camera), page * per_page, per_page)

    def add(
        self,
        images: Images,
        *,
        camera: str | None = None,
        time: Time | None = None,
        track: str | int | None = None,
        recording: str | None = None,
    ) -> list[str]:
        """Store images and return their IDs. One that is there already stays as it is."""
        seconds = None if time is None else parse_time(time)
        return adding.add_images(self.store, listed(images), camera, recording, track, seconds)

    def add_crops(self, crops: Crops) -> tuple[int, int]:
        """Store a table of crops. Return how many were new, and how many were there already."""
        return adding.add_crops(self.store, crops)

    def remove(
        self, ids: Names | None = None, *, camera: str | None = None, before: Time | None = None
    ) -> int:
        """Erase the crops that meet every condition given, and their verdicts. Return how many."""
        if not (where := all_of(one_of("id", ids), one_of("camera", camera), older_than(before))):
            raise InputError("Say which crops to remove: by ID, camera or age.")
        return removing.remove(self.store, where)

    def reembed(self, model: ModelLike) -> None:
        """Change to another model. IDs and verdicts stay, and no original file is needed."""
        reembedding.reembed(self.store, as_model(model))

    def search(
        self,
        images: Images,
        *,
        camera: str | None = None,
        in_cameras: Names | None = None,
        after: Time | None = None,
        before: Time | None = None,
        top: int = 10,
    ) -> list[Hit]:
        """Find the tracks most like one or several images of a vehicle, taken by `camera`."""
        where = all_of(one_of("camera", in_cameras), seen_between(after, before))
        loaded = [load_rgb(image) for image in listed(images)]
        return self._search(lambda edition: ([], edition.model.embed(loaded)), camera, where, top)

    def search_stored(
        self,
        ids: Names,
        *,
        in_cameras: Names | None = None,
        after: Time | None = None,
        before: Time | None = None,
        top: int = 10,
    ) -> list[Hit]:
        """Search by stored crops of one vehicle. Their own tracks are left out."""
        where = all_of(one_of("camera", in_cameras), seen_between(after, before))
        names = [ids] if isinstance(ids, str) else list(ids)
        return self._search(lambda edition: self._stored(edition, *names), None, where, top)

    def search_vectors(
        self,
        vectors: Floats,
        *,
        camera: str | None = None,
        in_cameras: Names | None = None,
        after: Time | None = None,
        before: Time | None = None,
        top: int = 10,
    ) -> list[Hit]:
        """Search by embeddings that this gallery's model, or its export, has already made."""
        where = all_of(one_of("camera", in_cameras), seen_between(after, before))
        rows = np.atleast_2d(np.asarray(vectors, np.float32))
        return self._search(lambda _: ([], rows), camera, where, top)

    def id_of(self, image: ImageLike) -> str:
        """Return the ID that an image has or would have, which is how verdicts name it."""
        return picture_id(load_rgb(image))

    def judge(self, query: str, crop: str, same: bool | None) -> None:
        """Confirm or reject that two stored crops show one vehicle. None takes the verdict back."""
        self._stored(self._edition, crop, *([] if self.store.album.thumbnail(query) else [query]))
        self.store.album.judge(query, crop, same)

    def judge_image(self, image: ImageLike, crop: str, same: bool | None) -> str:
        """Judge a query that need not be stored, and return its ID. Its thumbnail is kept."""
        self._stored(self._edition, crop)
        loaded = load_rgb(image)
        self.store.album.judge(query := picture_id(loaded), crop, same, to_thumbnail(loaded))
        return query

    def verdicts(self, query: str) -> dict[str, bool]:
        """Say, for each ID that was judged beside this one, whether it is the same vehicle."""
        return self.store.album.verdicts_beside(query)

    def all_verdicts(self) -> list[Verdict]:
        return self.store.album.verdicts()

    def calibrate(self) -> Calibrated:
        """Correct the threshold for a match by the verdicts so far."""
        return calibrating.calibrate(self.store)

    def link(
        self, routes: str | PathLike[str] | None = None, *, min_similarity: float | None = None
    ) -> list[Link]:
        """Join tracks into vehicles, by the ways in the CSV `routes` if it is given."""
        from samecar.gallery.linking import link  # It needs numba, which a search does not.

        return link(self.store, routes, min_similarity)

    @property
    def _edition(self) -> Edition:
        return self.store.current()[1]

    def _stored(self, edition: Edition, *ids: str) -> tuple[list[Crop], Floats]:
        rows = edition.table.select(["facts", "id", "vector"], one_of("id", ids))
        if missing := set(ids).difference(rows["id"].to_pylist()):
            raise UnknownCropError(f"The gallery has no crop {some(map(repr, missing))}.")
        return crops_of(rows), vectors_of(rows)

    def _search(
        self,
        query: Callable[[Edition], tuple[list[Crop], Floats]],
        camera: str | None,
        where: str | None,
        top: int,
    ) -> list[Hit]:
        if not 0 < top <= MAX_TOP:
            raise InputError(f"top must be from 1 to {MAX_TOP:,}, not {top}.")
        return self.store.reading(
            lambda manifest, edition: find_hits(
                manifest, edition.table, *query(edition), camera, where, top
            )
        )
