"""HOTA, passages counted and CPU time of detection and tracking, on videos with true boxes.

The folder has videos/CAMERA/NAME.mp4 and truth/CAMERA/NAME.txt in the MOT format. If it does not
exist, the rendered town is filmed into it. The designs differ only in where boxes come from:

  student     the default: trained first on frames from all over the videos
  online      the same, with no look ahead, as in `samecar watch`
  teacher     the large detector on every frame that changed
  background  blobs of OpenCV's background subtraction (MOG2), with no network
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from trackers.eval import aggregate_hota_metrics, compute_hota_metrics

from samecar.data.boxes import iou
from samecar.synthetic import simulate_traffic
from samecar.synthetic.film import film_traffic
from samecar.video.detection import Detections, Detector
from samecar.video.detection.tiling import detect_whole
from samecar.video.files import Video
from samecar.video.frames import Frame
from samecar.video.track import Track
from samecar.video.tracking import Tracker


class TeacherAlone(Detector):
    """Never trains a student."""

    def detect(self, camera: str, frame: Frame) -> Detections:
        return detect_whole(self.teacher, frame)


class BackgroundSubtraction(Detector):
    """Takes each blob that differs from the background, less its shadow, for a car."""

    models: dict[str, cv2.BackgroundSubtractor] = defaultdict(cv2.createBackgroundSubtractorMOG2)

    def detect(self, camera: str, frame: Frame) -> Detections:
        size = (320, 180)
        mask = (self.models[camera].apply(frame.rgb(size), learningRate=0.005) == 255).view("u1")
        mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
        mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
        blobs = cv2.connectedComponentsWithStats(mask)[2][1:].astype(float)
        blobs = blobs[blobs[:, 4] > 60]
        boxes = np.hstack([blobs[:, :2], blobs[:, :2] + blobs[:, 2:4]])
        found = Detections(boxes, np.ones(len(boxes)), np.zeros(len(boxes), int))
        return found.resized(size, frame.size)


DESIGNS = {
    "student": Detector,
    "online": Detector,
    "teacher": TeacherAlone,
    "background": BackgroundSubtraction,
}


def hota(tracks: list[Track], truth: np.ndarray, video: Video) -> dict:
    """Score every frame, with the tracks' boxes interpolated between the frames looked at."""
    boxes = np.hstack([truth[:, 2:4], truth[:, 2:4] + truth[:, 4:6]]).clip(0, video.size * 2)
    true_ids, found_ids, overlaps = [], [], []
    for number in range(1, video.frame_count + 1):
        rows = truth[:, 0] == number
        shown = [each for each in tracks if each.frames[0] <= number <= each.frames[-1]]
        found = [[np.interp(number, each.frames, side) for side in each.boxes.T] for each in shown]
        true_ids.append(truth[rows, 1].astype(int))
        found_ids.append(np.array([each.id for each in shown], int))
        overlaps.append(iou(boxes[rows], np.reshape(found, (-1, 4))))
    return compute_hota_metrics(true_ids, found_ids, overlaps)


def measure(detector: Detector, cameras: dict[str, list[Video]], *, prepare: bool) -> list[Track]:
    """Print a line for each video and one for all, and return the tracks."""
    began = time.process_time()
    if prepare:
        detector.prepare(cameras)
    preparing, tracking = time.process_time() - began, 0.0
    scores, every, passages = [], [], 0
    for camera, videos in cameras.items():
        for video in videos:
            began, tracker = time.process_time(), Tracker(detector, camera)
            tracks = [track for frame in video.frames() for track in tracker.update(frame)]
            tracks += tracker.finish()
            tracking += time.process_time() - began
            path = video.path.parents[2] / "truth" / camera / f"{video.path.stem}.txt"
            truth = np.loadtxt(path, delimiter=",", ndmin=2)
            scores.append(hota(tracks, truth, video))
            every += tracks
            passages += (true := len(set(truth[:, 1])))
            figures = f"HOTA {100 * scores[-1]['HOTA']:.1f}, {len(tracks)} tracks of {true}"
            print(f"{camera}/{video.path.name}: {figures}", *tracker.notes(), sep=". ")
    print(
        f"All: HOTA {100 * aggregate_hota_metrics(scores)['HOTA']:.1f}, {len(every)} tracks of "
        f"{passages}. CPU: {preparing:.0f} s to prepare and {tracking:.0f} s to track."
    )
    return every


def main() -> None:
    """Measure one design."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--design", choices=DESIGNS, default="student")
    parser.add_argument("--videos", default="*/*", help="a pattern for some of the videos")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the student between runs")
    parser.add_argument("--seed", type=int, default=1, help="of the town")
    parser.add_argument("--style", choices=("source", "target"), default="source")
    options = parser.parse_args()
    if not options.folder.exists():
        passages = simulate_traffic(
            vehicles=70, cameras=4, minutes=2.5, spacing=120, missed=0, stops=0, seed=options.seed
        )
        film_traffic(options.folder, passages, style=options.style, file_seconds=90)
    cameras = defaultdict(list)
    for path in sorted((options.folder / "videos").glob(options.videos)):
        cameras[path.parent.name].append(Video.open(path))
    detector = DESIGNS[options.design](folder=options.keep)
    measure(detector, cameras, prepare=options.design == "student")


if __name__ == "__main__":
    main()
