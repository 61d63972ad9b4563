import numpy as np
import pytest
import torch

from samecar.engine.loop import take_steps
from samecar.methods.semi_supervised import SemiSupervised


def started(job):
    trainer = SemiSupervised(job, job.source, job.source)
    trainer.start_round(0.5, np.random.default_rng(0))
    return trainer


@pytest.mark.parametrize(("delta", "is_pushed_away"), [(0.5, True), (1, False)])
def test_delta_decides_whether_a_crop_on_its_class_is_pushed_away(make_job, delta, is_pushed_away):
    trainer, rows = started(make_job("cross-style", {"delta": delta})), np.array([0, 0])
    own = trainer.classifier[trainer.labels[rows]].detach()
    embeddings = own.clone().requires_grad_()
    (gradient,) = torch.autograd.grad(trainer.losses(embeddings, rows)["soft_loss"], embeddings)
    # Its class has all the probability, and a label of delta: (1 - delta) / temperature is 10.
    assert ((gradient * own).sum() > 5) == is_pushed_away


@pytest.mark.parametrize("kind", ["fixed", "learnt"])
def test_the_targets_classes_move_only_if_they_are_learnt(make_job, kind):
    trainer = started(make_job("cross-style", {"target_classes": kind}))
    before = trainer.target_classes.detach().clone()
    take_steps(trainer, [0.2], trainer.job.devices, np.random.default_rng(0))
    assert trainer.target_classes.equal(before) == (kind == "fixed")
