"""A gallery's folder: which model it belongs to, and who may write in it.

gallery.json         the format version and the model's fingerprint
album.sqlite         crops, tracks, vehicles, thumbnails and verdicts: see schema.sql
model-FINGERPRINT/   a copy of the model and, in a large gallery, the vector index
"""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from os import PathLike
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from filelock import FileLock, Timeout

from samecar import model as models
from samecar.errors import InputError
from samecar.gallery.database import Database, scalar
from samecar.gallery.embeddings import Embeddings
from samecar.gallery.manifest import FORMAT, Manifest
from samecar.gallery.vectors import VectorStore
from samecar.outputs import check_output
from samecar.progress import say
from samecar.storage import read_record, write_record

if TYPE_CHECKING:
    from samecar.model import Model

ModelLike: TypeAlias = "Model | str | PathLike[str]"
Result = TypeVar("Result")

_MODEL_FOLDER = "model-" + "[0-9a-f]" * 16


class GalleryFolder:
    """Opens a gallery, or with a model creates one. It follows changes by other processes."""

    def __init__(
        self, path: str | PathLike[str], model: "ModelLike | None", device: str | None
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        self.database = Database(self.path)
        self._manifest_file, self._device = self.path / "gallery.json", device
        given = None if model is None else self.load(model)
        if not self._manifest_file.is_file():
            self._create_or_repair(given)
        manifest = self.manifest
        if given is not None and given.fingerprint != manifest.model:
            raise InputError(
                f"{path} was built with another model, and two models' vectors cannot be "
                f"compared. To change to this one: samecar reembed MODEL --gallery {path}"
            )
        self._current = manifest.since, self.embeddings_by(manifest.model, given)

    @property
    def manifest(self) -> Manifest:
        return read_record(self._manifest_file, Manifest)

    @property
    def embeddings(self) -> Embeddings:
        """Those of the gallery's present model."""
        manifest, current = self.manifest, self._current
        if current[0] != manifest.since:
            self._current = current = manifest.since, self.embeddings_by(manifest.model)
        return current[1]

    def embeddings_by(self, fingerprint: str, model: "Model | None" = None) -> Embeddings:
        return Embeddings(self.path / f"model-{fingerprint}", model, self._device)

    def load(self, model: ModelLike) -> "Model":
        return models.load(model, self._device) if isinstance(model, str | PathLike) else model

    def reading(self, work: Callable[[Connection, Embeddings], Result]) -> Result:
        """Do some work with one model, and again if the gallery changed its model meanwhile."""
        while True:
            embeddings = self.embeddings
            try:
                with self.database.reading() as db:
                    result = work(db, embeddings)
            except InputError:
                if self.embeddings is embeddings:
                    raise
            else:
                if self.embeddings is embeddings:
                    return result

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only one to change the crops or the model. Readers never wait for this."""
        with self._holding(".lock"):
            for pattern in (".partial-*-gallery.json", f"{_MODEL_FOLDER}/.partial-*"):
                for left_by_a_kill in self.path.glob(pattern):
                    left_by_a_kill.unlink()
            yield

    def linking(self, wait: bool = True) -> AbstractContextManager[bool]:
        """Be the only one to link, while others go on adding. Take this before `writing`.

        Without `wait`, the block is told whether it has the lock.
        """
        return self._holding(".lock-linking", wait)

    def update(self, **changes: Any) -> None:
        write_record(self._manifest_file, self.manifest.model_copy(update=changes))

    def adopt(self, fingerprint: str) -> None:
        """Make a model the gallery's, in one step."""
        write_record(self._manifest_file, Manifest(model=fingerprint, since=time.time()))

    def drop_other_models(self) -> None:
        """Delete what a change of model left, whether it finished or was killed."""
        current = self.embeddings
        if others := set(self._model_folders()) - {current.folder}:
            with self.database.writing() as db:
                stale = "SELECT number FROM stretches WHERE model != ?"
                db.execute(
                    f"UPDATE tracks SET stretch = NULL WHERE stretch IN ({stale})",
                    [current.fingerprint],
                )
                for table in ("buffer", "vector_tables", "track_embeddings", "stretches"):
                    db.execute(f"DELETE FROM {table} WHERE model != ?", [current.fingerprint])
        for other in others:
            shutil.rmtree(other)

    @contextmanager
    def _holding(self, name: str, wait: bool = True) -> Iterator[bool]:
        """The system frees the lock of a process that dies."""
        lock = FileLock(self.path / name)
        try:
            lock.acquire(timeout=5 if wait else 0)
        except Timeout:
            if wait:
                say(f"Waiting for another writer in {self.path}")
                lock.acquire()
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def _model_folders(self) -> list[Path]:
        return list(self.path.glob(_MODEL_FOLDER))

    def _create_or_repair(self, model: "Model | None") -> None:
        if model is None and not self._has_contents():
            raise InputError(f"{self.path} is not a gallery. Make one with `samecar index`.")
        check_output(self.path, folder=True)
        self.path.mkdir(parents=True, exist_ok=True)
        with self.writing():
            if self._manifest_file.is_file():
                return
            if model is None or self._has_contents():
                self._repair()
                return
            model.save(self.embeddings_by(model.fingerprint).folder)
            if self.database.format() != FORMAT:
                with self.database.creating():
                    pass
            self.adopt(model.fingerprint)

    def _has_contents(self) -> bool:
        """Whether there is more here than a killed creation leaves."""
        if any((home / "crops.lance/data").exists() for home in self._model_folders()):
            return True
        if not self.database.format():
            return False
        with self.database.reading() as db:
            return bool(scalar(db, "SELECT 1 FROM thumbnails"))

    def _repair(self) -> None:
        homes = self._model_folders()
        if len(homes) != 1 or not self.database.format():
            raise InputError(
                f"{self.path} has some of a gallery's files, but no gallery.json. Restore the "
                "gallery from a backup, or choose another folder."
            )
        self.adopt(VectorStore(homes[0]).fingerprint)
        say(f"{self._manifest_file} was missing, and has been written again.")
