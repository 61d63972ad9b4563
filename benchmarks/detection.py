"""The student's F1 against the teacher on a clip that has no labels, and the speed of tracking.

f1     The teacher labels 42 evenly spaced frames, and boxes 32 pixels and wider are compared.
       `interleaved` trains on every other frame and scores the rest, so it meets the same vehicles.
       `later` trains on the first half and scores the last third, where most near ones are new.
       The teacher beside itself on mirrored frames shows how much of the error is its own.
speed  Decodes and tracks a video after any training, with the teacher's checks, and gives the
       wall time and the process's peak memory.
"""

import argparse
import resource
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

from samecar.video.detection import Detections, Detector
from samecar.video.detection.boxes import MIN_SIDE, agreement, f1
from samecar.video.detection.camera import CameraState
from samecar.video.detection.distillation import Distillation
from samecar.video.detection.examples import Example
from samecar.video.detection.tiling import detect_tiled, detect_whole
from samecar.video.files import Video
from samecar.video.frames import Frame
from samecar.video.tracking import Tracker

LABELLED = 42
SPLITS = {
    "interleaved": (slice(0, None, 2), slice(1, None, 2)),
    "later": (slice(21), slice(28, None)),
}


def accuracy(detector: Detector, video: Video, seeds: int) -> None:
    """Print the F1 of each split and seed."""
    frames = list(islice(video.frames(), 0, None, max(1, video.frame_count // LABELLED)))
    labelled = [(frame, detect_tiled(detector.teacher, frame)) for frame in frames[:LABELLED]]

    def score(find, pairs: list[tuple[Frame, Detections]]) -> str:
        return f"{f1(sum(agreement(find(frame), wanted, MIN_SIDE) for frame, wanted in pairs)):.3f}"

    def mirrored(frame: Frame) -> Detections:
        found = detect_tiled(detector.teacher, Frame.from_rgb(frame.rgb()[:, ::-1]))
        return replace(found, boxes=abs(found.boxes[:, [2, 1, 0, 3]] - [frame.size[0], 0] * 2))

    print("teacher, mirrored:", score(mirrored, labelled[1::4]))
    print("teacher, no tiles:", score(lambda each: detect_whole(detector.teacher, each), labelled))
    for name, (train, test) in SPLITS.items():
        camera = CameraState()
        for frame, found in labelled[train]:
            camera.remember(Example.of(frame, found))
        for seed in range(seeds):
            student = Distillation.plan({"": camera}, None, detector.hardware).run(seed)
            result = score(lambda each, s=student: s.detect(each, s.cameras[""]), labelled[test])
            print(f"student, {name}, seed {seed}: {result}", flush=True)


def speed(detector: Detector, video: Video, rate: float | None) -> None:
    """Print how many times faster than real time the video is tracked."""
    detector.prepare({"camera": [video]})
    detector.detect("camera", next(video.frames()))  # Loads both networks.
    tracker, began, cpu = Tracker(detector, "camera", rate=rate), time.time(), time.process_time()
    tracks = sum(len(tracker.update(frame)) for frame in video.frames()) + len(tracker.finish())
    wall, cpu, counts = time.time() - began, time.process_time() - cpu, tracker.counts
    print(
        f"{video.path.name}: {video.duration:.0f} s in {wall:.2f} s ({cpu:.1f} s of CPU), "
        f"{video.duration / wall:.1f} times real time. {counts['looked']:,} frames looked at, "
        f"{counts['detected']:,} detected in, {tracks:,} tracks. "
        f"Peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB."
    )


def main() -> None:
    """Run one of the two measurements."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=("f1", "speed"))
    parser.add_argument("video", type=Path)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--rate", type=float, help="frames to look at each second")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the student between runs")
    options = parser.parse_args()
    detector, video = Detector(folder=options.keep), Video.open(options.video)
    if options.what == "f1":
        accuracy(detector, video, options.seeds)
    else:
        speed(detector, video, options.rate)


if __name__ == "__main__":
    main()
