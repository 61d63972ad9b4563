"""Small copies of the public benchmarks' layouts, and small videos, from any images.

A builder takes a folder and, if you like, your own shots, and returns the folder.
"""

from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image


class Shot(NamedTuple):
    image: Image.Image
    vehicle: int
    """From 1."""
    camera: int
    """From 1."""


def picture(seed=0, size=(24, 16)):
    """Noise, so that no two files are the same."""
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (*size[::-1], 3), "uint8"))


def save_pictures(root, *names):
    for seed, name in enumerate(names):
        _save(picture(seed), root / name)
    return root


def make_shots(vehicles=6, cameras=(1, 2, 12), each=2):
    """Each vehicle is one pattern of colours with a little noise, so any model can match it."""
    shots = []
    for vehicle, camera, _ in product(range(1, vehicles + 1), cameras, range(each)):
        pattern = picture(vehicle, (3, 3)).resize((32, 32), Image.Resampling.NEAREST)
        noise = picture(1000 + len(shots), (32, 32))
        shots.append(Shot(Image.blend(pattern, noise, 0.05), vehicle, camera))
    return shots


def divide(shots=None):
    """Yield number, shot and split. The lower half of the vehicles train.

    Of each other vehicle, the first shot is a query and the rest are in the gallery.
    """
    shots = shots or make_shots()
    vehicles = sorted({shot.vehicle for shot in shots})
    training, asked = set(vehicles[: len(vehicles) // 2]), set()
    for number, shot in enumerate(shots):
        test_split = "gallery" if shot.vehicle in asked else "query"
        asked.add(shot.vehicle)
        yield number, shot, "train" if shot.vehicle in training else test_split


def veri(root, shots=None):
    """As in the real set, each query is in the gallery too, and a track is one camera's shots."""
    parts = {"train": [], "query": [], "test": []}
    for number, shot, split in divide(shots):
        name = f"{shot.vehicle:04}_c{shot.camera:03}_{number:08}_0.jpg"
        for part in {"train": ["train"], "query": ["query", "test"], "gallery": ["test"]}[split]:
            _save(shot.image, root / f"image_{part}" / name)
            parts[part].append(name)
    for part, names in parts.items():
        _write(root / f"name_{part}.txt", names)
    for part in ("train", "test"):
        items = "".join(
            f'<Item imageName="{name}" vehicleID="{name[:4]}" cameraID="{name[5:9]}" '
            'colorID="1" typeID="4" />\n'
            for name in parts[part]
        )
        (root / f"{part}_label.xml").write_text(
            '<?xml version="1.0" encoding="gb2312" ?>\n<TrainingImages Version="1.0">\n'
            f"<!-- 车辆 -->\n<Items>\n{items}</Items>\n</TrainingImages>\n",
            encoding="gb2312",
        )
    tracks = {}
    for name in parts["test"]:
        tracks.setdefault(name[:9], [name[:18]]).append(name)
    _write(root / "test_track.txt", map(" ".join, tracks.values()))
    right, junk = [], []
    for query in parts["query"]:
        same = {n: name for n, name in enumerate(parts["test"], 1) if name[:4] == query[:4]}
        right.append(" ".join(str(n) for n in same if same[n][:9] != query[:9]))
        junk.append(" ".join(str(n) for n in same if same[n][:9] == query[:9]))
    _write(root / "gt_index.txt", right)
    _write(root / "jk_index.txt", junk)
    return root


def vehicleid(root, shots=None):
    """`test_list_1600` has every test vehicle, and `test_list_800` all but the last."""
    lists = {"train_list": [], "test_list_800": [], "test_list_1600": []}
    for number, shot, split in (rows := list(divide(shots))):
        _save(shot.image, root / f"image/{number:07}.jpg")
        sizes = [1600] if shot.vehicle == rows[-1][1].vehicle else [800, 1600]
        for name in ["train_list"] if split == "train" else [f"test_list_{n}" for n in sizes]:
            lists[name].append(f"{number:07} {shot.vehicle}")
    for name, lines in lists.items():
        _write(root / f"train_test_split/{name}.txt", lines)
    return root


def veri_wild(root, shots=None, *, later_lists=False, header=True):
    """`test_5000` has every test vehicle, and `test_3000` all but the last."""
    lists = {}
    info = ["id/image;Camera ID;Time;Model;Type;Color"] if header else []
    for number, shot, split in (rows := list(divide(shots))):
        name = f"{shot.vehicle:05}/{number:06}"
        _save(shot.image, root / f"images/{name}.jpg")
        info.append(f"{name};{shot.camera};2018-03-14 08:00:{number % 60:02};Audi;sedan;white")
        sizes = [5000] if shot.vehicle == rows[-1][1].vehicle else [3000, 5000]
        ending = "_id" * later_lists + "_query" * (split == "query")
        train = "train_list" + "_start0" * later_lists
        line = f"{name}.jpg {shot.vehicle - 1} {shot.camera}" if later_lists else name
        for stem in [train] if split == "train" else [f"test_{n}{ending}" for n in sizes]:
            lists.setdefault(stem, []).append(line)
    for stem, lines in {**lists, "vehicle_info": info}.items():
        _write(root / f"train_test_split/{stem}.txt", lines)
    return root


def vric(root, shots=None):
    lists = {}
    for number, shot, split in divide(shots):
        part, name = split.replace("query", "probe"), f"MVI_{number:05}_img.jpg"
        _save(shot.image, root / f"{part}_images" / name)
        lists.setdefault(part, []).append(f"{name} {shot.vehicle} {shot.camera}")
    for part, lines in lists.items():
        _write(root / f"vric_{part}.txt", lines)
    return root


def market(root, shots=None):
    """The gallery also gets one junk image and two distractors."""
    folders = {"train": "bounding_box_train", "query": "query", "gallery": "bounding_box_test"}
    for number, shot, split in divide(shots):
        name = f"{shot.vehicle:04}_c{shot.camera}s1_{number:06}_00.jpg"
        _save(shot.image, root / folders[split] / name)
    extras = ["-1_c1s1_000001_00.jpg", "0000_c1s1_000002_00.jpg", "0000_c2s1_000003_00.jpg"]
    save_pictures(root / folders["gallery"], *extras)
    return root


def video(
    path, frames, *, milliseconds=None, rotation=0, codec="libx264", pixels="yuv420p", tags=()
):
    """Encode upright RGB arrays, 40 ms apart unless their times are given."""
    import av

    with av.open(str(path), "w") as container:
        options = {"crf": "12", "preset": "veryfast"} if codec == "libx264" else {}
        stream = container.add_stream(codec, rate=25, options=options)
        stored = [np.ascontiguousarray(np.rot90(frame, -rotation // 90)) for frame in frames]
        stream.height, stream.width = stored[0].shape[:2]
        stream.pix_fmt = pixels
        if milliseconds:
            stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for index, array in enumerate(stored):
            frame = av.VideoFrame.from_ndarray(array, "rgb24").reformat(format=pixels, **dict(tags))
            if tags:
                stream.codec_context.colorspace = frame.colorspace
                stream.codec_context.color_range = frame.color_range
            frame.pts = milliseconds[index] if milliseconds else 40 * index
            frame.time_base = Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def _save(image, path: Path):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, quality=95)


def _write(path: Path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))
