"""The public `Gallery`. It inherits look-ups and searches, and adds all that changes it."""

from collections.abc import Mapping
from os import PathLike
from typing import Unpack

from numpy.typing import ArrayLike

from samecar.data.crops import Crops
from samecar.data.images import ImageLike, Images
from samecar.errors import InputError, some
from samecar.gallery import adding, identifying, linking, reembedding, removing, vehicles, verdicts
from samecar.gallery.crops import stored_crops
from samecar.gallery.filters import Names, as_list, as_name, between, check_capitals
from samecar.gallery.folder import ModelLike
from samecar.gallery.identifying import Facts, describe
from samecar.gallery.journeys import read_links
from samecar.gallery.linking import LinkOptions, Role
from samecar.gallery.pictures import load_images, picture_id
from samecar.gallery.reader import GalleryReader
from samecar.gallery.records import Link, Sighting, Time
from samecar.gallery.routes import read_routes
from samecar.progress import say


class Gallery(GalleryReader):
    """Crops that can be searched, kept in a folder. Threads and processes may share it.

    With a model, this opens or creates the gallery, and refuses one that another model built.
    With none, it opens the gallery and uses its own copy of its model.
    """

    def add(
        self,
        images: Images,
        *,
        boxes: ArrayLike | None = None,
        bgr: bool = False,
        **facts: Unpack[Facts],
    ) -> list[str]:
        """Store images with the camera, time, track and other `Facts` given, and return their IDs.

        A sighting that is there already is not added again. `boxes` and `bgr` are as for
        `Model.embed`.
        """
        return identifying.add(self.store, describe(load_images(images, boxes, bgr), facts))

    def identify(
        self,
        images: Images,
        *,
        boxes: ArrayLike | None = None,
        bgr: bool = False,
        **facts: Unpack[Facts],
    ) -> Sighting:
        """Store the images of one track, and say which vehicle it is. The arguments are `add`'s.

        Calling it again with the same track extends that. It keeps up to 16 crops of a track.
        """
        described = list(describe(load_images(images, boxes, bgr), facts))
        return identifying.identify(self.store, described)

    def add_crops(self, crops: Crops) -> tuple[int, int]:
        """Store a table of crops. Return how many were new, and how many were there already.

        A file that was stored with other facts, such as a wrong time, is corrected.
        """
        return adding.add_crops(self.store, crops)

    def remove(
        self, ids: Names | None = None, *, camera: str | None = None, before: Time | None = None
    ) -> int:
        """Erase the crops that meet every condition given, and all traces of them. Count them."""
        return removing.remove(self.store, ids, camera, before)

    def reembed(self, model: ModelLike) -> None:
        """Change to another model. IDs and verdicts stay, and no original file is needed."""
        reembedding.reembed(self.store, self.store.load(model))

    def judge(
        self, ids: Names, crop: str, same: bool | None, *, images: Images = (), bgr: bool = False
    ) -> None:
        """Confirm or reject that a crop's track shows a query's vehicle. None takes it back.

        The query is given as for `search_stored`. The gallery keeps a thumbnail of each image.
        """
        views = {picture_id(image): image for image, _ in load_images(images, None, bgr)}
        embeddings, new = self.store.embeddings, self.missing(views)
        vectors = embeddings.embed_query([views[id] for id in new])
        with self.store.database.writing() as db:
            stored_crops(db, [crop])
            for id, vector in zip(new, vectors, strict=True):
                verdicts.keep_upload(db, id, views[id], embeddings.fingerprint, vector)
            verdicts.require(db, queries := [*as_list(ids), *views])
            for query in queries:
                verdicts.record(db, query, crop, same)

    def judge_image(
        self, image: ImageLike, crop: str, same: bool | None, *, bgr: bool = False
    ) -> str:
        """Judge a hit for one image, which need not be stored, and return the image's ID."""
        [loaded] = load_images([image], None, bgr)
        self.judge([], crop, same, images=loaded.image)
        return picture_id(loaded.image)

    def judge_leg(
        self, first: str, second: str, same: bool | None, *, sampled: bool = False
    ) -> None:
        """Judge two tracks, and at once split or join their vehicles to agree.

        `sampled` marks a leg from `random_legs`, whose verdicts measure accuracy.
        """
        with self.store.database.writing() as db:
            vehicles.judge_leg(db, first, second, same, sampled)

    def split(self, crop: str, *, alone: bool = False) -> int:
        """Make a new vehicle of a crop's track and, unless `alone`, the later ones. Return its ID.

        Like `merge`, it is kept as verdicts, so that later linking respects it.
        """
        with self.store.database.writing() as db:
            return vehicles.split(db, crop, alone)

    def merge(self, vehicle: int, other: int) -> int:
        """Make one vehicle of two, and return the lower of their IDs, which it keeps."""
        with self.store.database.writing() as db:
            return vehicles.merge(db, vehicle, other)

    def link(
        self,
        routes: str | PathLike[str] | None = None,
        *,
        min_similarity: float | None = None,
        roles: Mapping[str, Role] | None = None,
        after: Time | None = None,
        before: Time | None = None,
    ) -> list[Link]:
        """Join the tracks of a period into vehicles, and list them by vehicle and then by time.

        `routes` is a CSV of the possible legs. It, `min_similarity` and `roles` also hold for the
        linking that later additions cause, until the next call of this.
        """
        if min_similarity is not None and not -1 <= min_similarity <= 1:
            raise InputError(f"A similarity is from -1 to 1, not {min_similarity}.")
        where = between(after, before, "start_time")
        ways = None if routes is None else read_routes(routes, self.cameras())
        options = LinkOptions(
            routes=ways, roles=self._roles(roles or {}), min_similarity=min_similarity
        )
        with self.store.database.writing() as db:
            options.write(db)
        linking.link(self.store, where)
        return self.store.reading(lambda db, each: list(read_links(db, each.fingerprint, where)))

    def relink(
        self,
        *,
        roles: Mapping[str, Role] | None = None,
        after: Time | None = None,
        before: Time | None = None,
    ) -> None:
        """Bring the stored vehicles up to date with the tracks and verdicts, as `link` last did."""
        where = between(after, before, "start_time")
        if roles is not None:
            checked = self._roles(roles)
            with self.store.database.writing() as db:
                LinkOptions.read(db).model_copy(update={"roles": checked}).write(db)
        linking.link(self.store, where)

    def calibrate(self) -> None:
        """Link again with the verdicts so far. It is `relink`, but refuses a gallery with none."""
        if not self.all_verdicts():
            raise InputError(
                f"{self.folder} has no confirmed or rejected pairs. Judge some hits in "
                "`samecar serve`, or give them with --pairs."
            )
        self.relink()

    def _roles(self, roles: Mapping[str, Role]) -> dict[str, Role]:
        if wrong := set(roles.values()) - {"entry", "exit"}:
            raise InputError(f"A camera's role is entry or exit, not {wrong.pop()!r}.")
        named = {as_name(camera) or "": role for camera, role in sorted(roles.items())}
        check_capitals(named, cameras := self.cameras())
        if absent := sorted(named.keys() - cameras.keys()):
            say(f"These cameras have a role, but no crops in the gallery: {some(absent)}.")
        return named
