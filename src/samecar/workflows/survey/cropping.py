"""A survey's first stage, which any number of processes can share."""

import os
from contextlib import suppress

from filelock import FileLock, Timeout

from samecar.progress import say
from samecar.video.crop_folder import folder_of
from samecar.video.detection import Detector
from samecar.wording import plural
from samecar.workflows.crops import DETECTOR_FOLDER, detect_and_crop
from samecar.workflows.survey.planning import CROPS, Plan

_CLAIMS = ".claims"


def crop_pending(plan: Plan, device: str | None) -> None:
    """Crop the new videos, and return once all are done, by this process or by another.

    A process claims a video by a file lock, so the fastest take most, and a killed one holds none.
    """
    if not (jobs := plan.pending):
        return
    crops, claims = plan.out / CROPS, plan.out / _CLAIMS
    claims.mkdir(exist_ok=True)
    detector = Detector(plan.detector, device=_own_device(device), folder=crops / DETECTOR_FOLDER)
    with FileLock(claims / "detector"):  # The others find what the first has learnt.
        detector.prepare(plan.pending_videos())
    for may_wait in (False, True):
        for number, job in enumerate(jobs, start=1):
            folder, video = folder_of(crops, job.recording), job.clip.video
            claim = FileLock(claims / f"{folder.parent.name}-{folder.name}", blocking=may_wait)
            with suppress(Timeout), claim:
                if not folder.exists():
                    detect_and_crop(crops, job.recording, video, detector, job.region)
                    tracks = plural(len(job.recording.tracks), "track")
                    say(f"Video {number} of {len(jobs)}, {video.path}: {tracks}.")


def _own_device(device: str | None) -> str | None:
    """Under torchrun, each process of a machine takes its own GPU."""
    if (rank := os.getenv("LOCAL_RANK")) is None:
        return device
    from samecar.networks.hardware import Hardware

    return f"cuda:{rank}" if Hardware.of(device).device.type == "cuda" else device
