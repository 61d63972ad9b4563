import numpy as np
import torch

from samecar.methods.classifying import Classifying


def test_classes_start_apart_and_near_their_images_in_a_training_batch(make_job):
    job = make_job("cross-style")
    trainer = Classifying(job, job.source, job.settings.pretraining)
    images = trainer.hardware.images(job.source.pixels(slice(None)))
    with torch.no_grad():
        embeddings = job.devices.forward(trainer.network, images).cpu().numpy()
    classes = trainer.classifier.detach().cpu().numpy()
    # With a neck that had seen no batch, these were above 0.9 and below 0.1.
    assert (classes @ classes.T)[~np.eye(8, dtype=bool)].mean() < 0.1
    assert (embeddings * classes[trainer.labels]).sum(1).mean() > 0.3
