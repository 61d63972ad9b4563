"""The large, general object detector from the model hub, narrowed to vehicles."""

import numpy as np
import torch
from PIL import Image, ImageOps

from samecar.arrays import Doubles, Pixels
from samecar.data.boxes import covered, iou
from samecar.errors import InputError, some
from samecar.networks.hardware import Hardware
from samecar.video.detection.boxes import CLASSES, NESTED, PERSON, POSSIBLE, UNNAMED, Detections
from samecar.video.detection.hub import load, speed_up

# What data sets call each of `CLASSES`.
_NAMES = (
    {"car", "cars", "van", "suv", "sedan", "taxi", "vehicle", "vehicles"},
    {"motorcycle", "motorbike", "motor", "scooter", "moped"},
    {"bus", "coach"},
    {"truck", "lorry", "pickup"},
    # COCO has hardly any vehicles seen from above. Its detectors box them well, as these.
    {"cell phone", "remote", "mouse", "suitcase", "toaster", "boat", "train", "airplane"},
)
_PEOPLE = {"person", "pedestrian", "people", "rider", "bicycle"}
_LIKELY, _CARRIED, _FILLS = 0.4, 0.2, 0.3
_TRACE = 0.05
_CROP_SIDE, _MARGIN, _GREY = 96, 48, 114


class Teacher:
    """A DETR-like model of transformers: one that answers with `logits` and `pred_boxes`."""

    def __init__(self, name: str, hardware: Hardware) -> None:
        model, self._processor = load(name)
        labels = [model.config.id2label[code].lower() for code in range(model.config.num_labels)]
        self._groups = np.array(
            [[each in names for names in (*_NAMES, _PEOPLE)] for each in labels]
        )
        if not self._groups[:, :UNNAMED].any():
            raise InputError(f"The detector {name} knows no vehicles. It finds {some(labels)}.")
        self._hardware, self._model = hardware, speed_up(model, hardware)

    def detect(self, image: Pixels) -> Detections:
        """Find the vehicles in an RGB image, at the size that it has."""
        boxes, scores = self._predict(image)
        named, unnamed, human = scores[:, :UNNAMED].sum(1), scores[:, UNNAMED], scores[:, -1]
        labels = np.where(named >= unnamed, scores[:, :UNNAMED].argmax(1), UNNAMED)
        found = Detections(boxes, np.minimum(named + unnamed, 1), labels)
        # A real phone or suitcase is with a person, and a wrongly named part is inside a vehicle.
        is_carried = (covered(boxes, boxes[human > _LIKELY]) > _CARRIED).any(1)
        found = found[(found.scores >= POSSIBLE) & ~((labels == UNNAMED) & is_carried)].merged()
        is_part = (covered(found.boxes, found.boxes) > NESTED).sum(1) > 1
        return found[~(is_part & (found.labels == UNNAMED))].resized((1, 1), image.shape[1::-1])

    def classify(self, crop: Image.Image) -> str | None:
        """Name what fills a crop: a class of vehicle, `PERSON`, or None for anything else."""
        size = np.ceil(np.multiply(crop.size, _CROP_SIDE) / max(crop.size)).astype(int)
        views = [crop.resize(size.tolist())]
        if crop.height > crop.width:
            # Squashed, a car from overhead looks like one seen from the roadside.
            views.append(crop.resize((_CROP_SIDE, _CROP_SIDE * 3 // 4)))
        for view in views:
            image = np.asarray(ImageOps.expand(view, _MARGIN, (_GREY,) * 3))
            boxes, scores = self._predict(image)
            inner = _MARGIN + np.array([[0, 0, *view.size]])
            fills = iou(boxes * np.tile(image.shape[1::-1], 2), inner) > _FILLS
            has_rider = scores[:, CLASSES.index("motorcycle")].max() > _TRACE
            scores = scores * fills
            best = scores[scores[:, :UNNAMED].sum(1).argmax(), :UNNAMED]
            if best.sum() > _LIKELY:
                return CLASSES[best.argmax()]
            if scores[:, -1].max() > _LIKELY:
                return None if has_rider else PERSON
        return None

    def _predict(self, image: Pixels) -> tuple[Doubles, Doubles]:
        """Return each query's box from 0 to 1, and its score for each class and for people."""
        # Models that take any size would enlarge the image, at several times the cost.
        takes_any_size = self._processor.size.get("shortest_edge") is not None
        channels_first = torch.from_numpy(np.array(image)).permute(2, 0, 1)
        pixels = self._processor(channels_first, do_resize=not takes_any_size, return_tensors="pt")
        batch = pixels["pixel_values"].to(self._hardware.device, memory_format=torch.channels_last)
        with torch.inference_mode(), self._hardware.autocast():
            output = self._model(pixel_values=batch)
        logits, boxes = (each[0].cpu().double() for each in (output.logits, output.pred_boxes))
        if logits.shape[1] > len(self._groups):  # The last of a softmax is "no object".
            scores = logits.softmax(1)[:, :-1].numpy() @ self._groups
            # Such models are trained to be overconfident. This puts them on a sigmoid's scale.
            scores *= scores.sum(1, keepdims=True)
        else:
            scores = (logits.sigmoid().numpy()[..., None] * self._groups).max(1)
        middle, size = np.hsplit(boxes.numpy(), 2)
        return np.hstack([middle - size / 2, middle + size / 2]), scores
