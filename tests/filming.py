"""Videos of the rendered town's traffic, with the track files that a tracker would write."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from samecar.synthetic.cameras import draw_cameras
from samecar.synthetic.photograph import photograph
from samecar.synthetic.vehicles import draw_fleet
from tests import miniatures

FRAME = (320, 176)
FRAMES_A_PASSAGE = 3
SECONDS_A_FRAME = 2


@dataclass
class Street:
    """Every vehicle passes every camera, in an order of that camera's own."""

    fleet: list
    cameras: dict
    random: np.random.Generator

    @classmethod
    def of(cls, vehicles, names):
        random = np.random.default_rng(0)
        drawn = draw_cameras(len(names), "source", random)
        # Along one road, so that the cameras see much the same side.
        cameras = [camera._replace(yaw=25 + 8 * place) for place, camera in enumerate(drawn)]
        return cls(draw_fleet(vehicles, random), dict(zip(names, cameras, strict=True)), random)

    def photo(self, vehicle, camera):
        lens = self.cameras[camera]
        yaw = lens.yaw + self.random.normal(0, 4)
        return photograph(self.fleet[vehicle], lens, yaw, self.random).image

    def film(self, camera, video, tracks):
        """Write the two files, and return each track's vehicle."""
        order = self.random.permutation(len(self.fleet))
        frames, lines = [], []
        for track, vehicle in enumerate(order, start=1):
            for step in range(FRAMES_A_PASSAGE):
                frame, seen = Image.new("RGB", FRAME, "grey"), self.photo(vehicle, camera)
                left, top = 10 + 60 * step, 8
                frame.paste(seen, (left, top))
                frames.append(np.asarray(frame))
                lines.append(f"{len(frames)},{track},{left},{top},{seen.width},{seen.height},1\n")
        stamps = [1000 * SECONDS_A_FRAME * number for number in range(len(frames))]
        miniatures.video(video, frames, milliseconds=stamps)
        tracks.write_text("".join(lines))
        return {str(track): int(vehicle) for track, vehicle in enumerate(order, start=1)}
