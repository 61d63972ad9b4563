"""Searching a gallery."""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import TYPE_CHECKING, Unpack

import numpy as np
from numpy.typing import ArrayLike

from samecar.arrays import Floats
from samecar.data.images import ImageLike, Images
from samecar.gallery.catalogue import Catalogue
from samecar.gallery.embeddings import Embeddings
from samecar.gallery.filters import Names, as_list, as_name, as_seconds
from samecar.gallery.pictures import Loaded, load_images, picture_id
from samecar.gallery.queries import Query
from samecar.gallery.records import Hit, Time
from samecar.gallery.searching import Scope, find_hits
from samecar.gallery.sites import stretch_at

if TYPE_CHECKING:
    from samecar.association import Site
    from samecar.model import Model


class GalleryReader(Catalogue):
    """Every search takes `in_cameras`, `after`, `before` and `top`, which `Scope` describes.

    `camera` and `time` say where and when the query was seen, and make the probabilities surer.
    """

    @property
    def model(self) -> "Model":
        return self.store.embeddings.model

    def site(self, time: Time | None = None) -> "Site":
        """Return what linking learnt about the cameras at a time, or else most recently."""
        seconds = as_seconds(time)
        return self.store.reading(lambda db, each: each.sites.read(db, [stretch_at(db, seconds)]))

    def search(
        self,
        images: Images,
        *,
        camera: str | None = None,
        time: Time | None = None,
        boxes: ArrayLike | None = None,
        bgr: bool = False,
        **scope: Unpack[Scope],
    ) -> list[Hit]:
        """Rank tracks by the probability that they show the vehicle in one or several images.

        `boxes` and `bgr` are as for `Model.embed`.
        """
        loaded = list(load_images(images, boxes, bgr))
        return self._search(_query(camera, time), loaded, False, scope)

    def search_stored(
        self,
        ids: Names,
        *,
        images: Images = (),
        camera: str | None = None,
        time: Time | None = None,
        bgr: bool = False,
        keep_judged: bool = False,
        **scope: Unpack[Scope],
    ) -> list[Hit]:
        """Search by the IDs of stored crops or of judged queries, and by any images.

        A stored crop's own track is left out.
        `keep_judged` adds every confirmed track, and the rejected ones that pass the filters.
        """
        query = _query(camera, time)._replace(ids=as_list(ids))
        return self._search(query, list(load_images(images, None, bgr)), keep_judged, scope)

    def search_vectors(
        self,
        vectors: Floats,
        *,
        camera: str | None = None,
        time: Time | None = None,
        **scope: Unpack[Scope],
    ) -> list[Hit]:
        """Search by embeddings that this gallery's model, or its export, has already made."""
        rows = list(np.atleast_2d(np.asarray(vectors, np.float32)))
        return self._search(_query(camera, time)._replace(vectors=rows), [], False, scope)

    def id_of(self, image: ImageLike, *, bgr: bool = False) -> str:
        """Return the ID that an image has or would have, which is how verdicts name it."""
        return picture_id(next(load_images([image], None, bgr)).image)

    def _search(
        self, query: Query, loaded: Sequence[Loaded], keep_judged: bool, scope: Scope
    ) -> list[Hit]:
        images = {picture_id(image): image for image, _ in loaded}

        def search(db: Connection, embeddings: Embeddings) -> list[Hit]:
            vectors = dict(zip(images, embeddings.embed_query([*images.values()]), strict=True))
            return find_hits(db, embeddings, query._replace(images=vectors), keep_judged, **scope)

        return self.store.reading(search)


def _query(camera: str | None, time: Time | None) -> Query:
    return Query(camera=as_name(camera), time=as_seconds(time))
