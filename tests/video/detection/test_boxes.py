import numpy as np
import torch
from torchvision.ops import box_iou

from samecar.data.boxes import iou
from samecar.video.detection.boxes import Detections, agreement, f1


def detections(*rows):
    rows = np.array(rows, float)
    return Detections(rows[:, :4], rows[:, 4], np.zeros(len(rows), int))


def test_iou_is_torchvisions():
    corners = np.random.default_rng(0).uniform(0, 50, (2, 30, 2, 2)).cumsum(2).reshape(2, 30, 4)
    assert np.allclose(iou(*corners), box_iou(*torch.tensor(corners)))


def test_merging_drops_duplicates_and_parts_but_not_a_car_before_a_bus():
    bus, car = (0, 0, 200, 100, 0.9), (10, 50, 60, 95, 0.8)
    twins = (300, 0, 340, 40, 0.7), (302, 0, 342, 40, 0.7)
    half_of_bus, flat = (0, 0, 90, 100, 0.6), (5, 5, 5, 9, 0.99)
    merged = detections(half_of_bus, car, *twins, bus, flat).merged()
    assert np.allclose(merged.boxes, [bus[:4], car[:4], (301, 0, 341, 40)], atol=0.2)
    assert len(Detections.empty().merged()) == 0


def test_agreement_on_a_worked_example():
    wanted = detections((0, 0, 33, 30, 0.9), (100, 0, 150, 30, 0.9), (200, 0, 210, 9, 0.9))
    found = detections((0, 0, 30, 30, 0.9), (100, 0, 150, 30, 0.3), (0, 90, 50, 120, 0.9))
    counts = agreement(found, wanted, min_width=32)
    assert counts.tolist() == [1, 1, 1]
    assert f1(counts) == 0.5
