"""One round of training, planned apart from its running so that it can run in the background."""

from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from threading import Thread

from samecar.networks.hardware import Hardware
from samecar.video.detection.camera import CameraState
from samecar.video.detection.examples import Example
from samecar.video.detection.planning import MOST_PICTURES, step_count
from samecar.video.detection.student import Student
from samecar.video.detection.training import train


@dataclass(frozen=True)
class Distillation:
    """The examples to train on, each with the student's pixels for it, and which are new."""

    examples: list[tuple[Example, int, bool]]
    cameras: dict[str, int]
    student: Student | None
    hardware: Hardware

    @classmethod
    def plan(
        cls, cameras: Mapping[str, CameraState], student: Student | None, hardware: Hardware
    ) -> "Distillation":
        """Take an equal share of each camera's latest examples."""
        seen = {name: camera for name, camera in cameras.items() if camera.examples}
        examples = [
            (example, camera.pixels, age < camera.unlearned)
            for camera in seen.values()
            for age, example in enumerate(camera.examples[::-1][: MOST_PICTURES // len(seen) + 1])
        ]
        pixels = {name: camera.pixels for name, camera in seen.items()}
        return cls(examples, (student.cameras if student else {}) | pixels, student, hardware)

    def start(self) -> Future[Student]:
        """Run in a thread, which gives up when the program ends. An executor's would finish."""
        future: Future[Student] = Future()

        def work() -> None:
            try:
                future.set_result(self.run())
            except Exception as error:
                future.set_exception(error)

        Thread(target=work).start()
        return future

    def run(self, seed: int = 0) -> Student:
        """Train on all the examples, with the new ones in about half of the windows or more."""
        old, new = (
            [example.picture(pixels) for example, pixels, is_new in self.examples if is_new == kind]
            for kind in (False, True)
        )
        pictures = old + new * max(1, len(old) // len(new))
        start = self.student.network if self.student else None
        network = train(start, pictures, step_count(len(new)), self.hardware, seed)
        return Student(network, self.cameras, self.hardware)
