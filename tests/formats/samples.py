"""The data of the stored samples. Bitmaps, since their bytes do not depend on a library."""

import numpy as np
from PIL import Image


def image(vehicle, shot):
    y, x, channel = np.indices((16, 16, 3))
    paint = (vehicle + 1) * (37 + 41 * channel + 23 * (y // 8)) + shot * (x * y % 3)
    return Image.fromarray((paint % 256).astype(np.uint8))


def write_crops(folder):
    for vehicle, shot in np.ndindex(6, 6):
        (camera := folder / f"c00{shot % 2}").mkdir(parents=True, exist_ok=True)
        image(vehicle, shot).save(camera / f"{vehicle}-{shot}.ppm")
    return folder
