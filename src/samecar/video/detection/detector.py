"""The one detector that all cameras share: a large teacher, and a small student that it trains."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from samecar.arrays import Pixels
from samecar.errors import InputError
from samecar.progress import say, with_progress
from samecar.video.detection import planning
from samecar.video.detection.boxes import MIN_SIDE, Detections, agreement
from samecar.video.detection.camera import CameraState
from samecar.video.detection.examples import Example, choose_frames
from samecar.video.detection.tiling import detect_still, detect_tiled, detect_whole
from samecar.video.files import Video
from samecar.video.frames import Frame

if TYPE_CHECKING:
    from samecar.networks.hardware import Hardware
    from samecar.video.detection.student import Student
    from samecar.video.detection.teacher import Teacher

DEFAULT_DETECTOR = "facebook/detr-resnet-50"
STUDENT_FILE = "student.safetensors"
_FEWEST_VEHICLES = 16
_STUDENT_SIDE = 14
"""The student is not scored on vehicles that are narrower than this in its own input."""
_POOR_F1 = 0.55


class Detector:
    """Finds vehicles. Nothing is loaded until it is needed.

    `name` is a model on the hub or a folder. `folder` keeps the student between runs. With `live`,
    training runs in the background while the teacher goes on detecting.
    """

    def __init__(
        self,
        name: str | Path | None = None,
        *,
        device: str | None = None,
        folder: Path | None = None,
        live: bool = False,
    ) -> None:
        self.name, self._device, self._live = str(name or DEFAULT_DETECTOR), device, live
        self._file = folder and folder / STUDENT_FILE
        self._cameras: defaultdict[str, CameraState] = defaultdict(CameraState)
        self._training: Future[Student] | None = None
        self._may_train = True

    @cached_property
    def hardware(self) -> "Hardware":
        from samecar.networks.hardware import Hardware

        return Hardware.of(self._device)

    @cached_property
    def teacher(self) -> "Teacher":
        from samecar.video.detection.teacher import Teacher

        return Teacher(self.name, self.hardware)

    @cached_property
    def student(self) -> "Student | None":
        if not (self._file and self._file.is_file()):
            return None
        from samecar.video.detection.student import Student

        student = Student.load(self._file, self.name, self.hardware)
        for name, pixels in student.cameras.items() if student else ():
            self._cameras[name].pixels = pixels
            self._cameras[name].checks.trust()
        return student

    def find(self, image: Pixels) -> Detections:
        """Return the vehicles in one still RGB image, largest first."""
        return detect_still(self.teacher, Frame.from_rgb(image))

    def prepare(self, cameras: Mapping[str, Sequence[Video]]) -> None:
        """Train the student on frames from all over these videos, unless they are short."""
        known = self.student.cameras if self.student else {}
        new = {name: videos for name, videos in cameras.items() if name not in known}
        self._may_train = sum(map(planning.duration, cameras.values())) >= planning.SHORT_SECONDS
        if sum(map(planning.duration, new.values())) < planning.SHORT_SECONDS:
            return
        # A few frames of the known cameras keep the student from forgetting them.
        for name, videos in cameras.items():
            seconds = planning.duration(videos) if name in new else 0
            count = planning.example_count(seconds, len(cameras))
            for frame in with_progress(choose_frames(videos, count), f"Labelling {name}", count):
                self._cameras[name].remember(Example.of(frame, detect_tiled(self.teacher, frame)))
        self._train()

    def detect(self, camera: str, frame: Frame) -> Detections:
        """Return the vehicles in a camera's next frame."""
        if self._training and self._training.done():
            self._adopt(self._training.result)
        student, state = self.student, self._cameras[camera]
        is_checked = state.checks.is_due(frame.seconds, frame.luma()[::16, ::16].mean())
        if not (is_checked and (student or self._may_train)):
            if student and state.checks.is_trusted:
                return student.detect(frame, state.pixels)
            return detect_whole(self.teacher, frame)

        wanted = detect_tiled(self.teacher, frame)
        state.remember(Example.of(frame, wanted))
        if student:
            found = student.detect(frame, state.pixels)
            min_width = _STUDENT_SIDE * (np.prod(frame.size) / state.pixels) ** 0.5
            state.checks.record(agreement(found, wanted, max(MIN_SIDE, min_width)))
            if state.checks.is_trusted:
                return found
        # Without a student, wait until the teacher has spent about what training costs.
        if state.unlearned >= (planning.FEWEST_EXAMPLES if student else planning.SHORT_SECONDS):
            self._train()
        return wanted

    def notes(self, camera: str) -> list[str]:
        """Return what the user should know about this camera's detections, as sentences."""
        if self._cameras[camera].checks.min_f1 >= _POOR_F1:
            return []
        return [
            "The small detector and the large one often disagree here, even after more training, "
            "so expect missed and false vehicles. Check the contact sheet."
        ]

    def _train(self) -> None:
        vehicles = sum(camera.vehicles for camera in self._cameras.values())
        if self._training or not self._may_train or vehicles < _FEWEST_VEHICLES:
            return
        from samecar.video.detection.distillation import Distillation

        distillation = Distillation.plan(self._cameras, self.student, self.hardware)
        say(f"Training a small, fast detector on {len(distillation.examples):,} of your frames.")
        if self._live:
            self._training = distillation.start()
        else:
            self._adopt(distillation.run)

    def _adopt(self, trained: Callable[[], "Student"]) -> None:
        """Switch to a newly trained student."""
        self._training, earlier = None, self.student
        try:
            self.student = student = trained()
        except InputError as error:
            self._may_train = False
            say(f"{error} Going on with the large detector alone, which is far slower.")
            return
        for name, pixels in student.cameras.items():
            camera = self._cameras[name]
            failed = bool(earlier and name in earlier.cameras and not camera.checks.is_trusted)
            camera.checks.trust(after_failing=failed)
            camera.pixels, camera.unlearned = pixels, 0
        if self._file:
            student.save(self._file, self.name)
