"""Cross-style pre-training and feature cross-division.

"Unsupervised Vehicle Re-Identification Based on Cross-Style Semi-Supervised Pre-Training and
Feature Cross-Division": translate the source X to the target's style G(X), pre-train on both,
then fine-tune on clusters of cross-divided features. docs/cross-style.md maps each equation.
"""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from samecar.data.subset import Subset
from samecar.engine.budget import Budget
from samecar.engine.devices import Devices
from samecar.engine.loop import run_stage
from samecar.engine.run import Run
from samecar.methods.classifying import Classifying
from samecar.methods.job import Exhibit, Job
from samecar.methods.method import Method
from samecar.methods.semi_supervised import SemiSupervised, SoftLabelSettings
from samecar.methods.settings import AS_PUBLISHED, ON_A_GPU, WHITENED, Settings, Training
from samecar.methods.trainer import Trainer
from samecar.model import Model
from samecar.networks.architecture import Architecture
from samecar.settings import merge
from samecar.style.cycle_gan import CycleGAN, Style
from samecar.style.translation import RECORD_FILE, Translation, write_translation

_FCD = {"clustering.partitions": 3}
_TUNING = ("training", "tune_on", "clustering.partitions", "clustering.fusion")
_CSP = ("delta", "target_classes", "translated_labels")
_PUBLISHED_GAN = {"width": 64, "blocks": 9, "light": False, "projected": False, "rate": 0.0002}
_PUBLISHED_GAN |= {"load": 286, "patch": 256, "cycle": 10, "identity": 5, "rounds": 200}
_LARGER_GAN = {"width": 64, "blocks": 6, "load": 224, "patch": 224, "batch": 4, "rate": 0.0002}
_EPOCHS = {"optimiser": "sgd", "rate": 0.05, "schedule": "constant", "warm_up": 0.1}
_EPOCHS |= {"rounds": 10, "steps": None, "vehicles": 4}


class CrossStyleSettings(SoftLabelSettings):
    """`pretrain_on` and `tune_on` give the baselines of Table 4. "both" is CSP."""

    style: Style = Style()
    translation: Path | None = None
    """A folder that `stylize` wrote, to use in place of training a translator."""
    pretrain_on: Literal["both", "source", "translated"] = "both"
    tune_on: Literal["target", "translated"] = "target"
    translate: bool = True
    """False is a control: G(X) is X itself."""


class CrossStyle(Method):
    """Fine-tuning is the base method, with the features cross-divided for clustering."""

    settings_class = CrossStyleSettings
    needs_source = True
    unread = {
        "Translating": (*_TUNING, *_CSP, "clustering", "pretraining", "pretrain_on"),
        "Pre-training": (*_TUNING, *_CSP, "clustering"),
        "Cross-style pre-training": _TUNING,
    }
    presets = {
        "cpu": merge(
            WHITENED,
            _FCD,
            {"style.rounds": 4, "pretraining": {"rounds": 2, "steps": 20}},
            {"training": {"rounds": 4, "steps": 50, "rate": 0.001}},
        ),
        "gpu": merge(ON_A_GPU, _FCD, {"style": _LARGER_GAN | {"steps": 2000}}),
        "paper": merge(
            ON_A_GPU,
            AS_PUBLISHED,
            _FCD,
            {"network": {"size": 256, "pooling": "average", "last_stride": 2}, "held_out": 0},
            {"style": _PUBLISHED_GAN | {"steps": 1000}},
            {"training": _EPOCHS, "pretraining": _EPOCHS},
        ),
    }

    @classmethod
    def supervised(cls, job: Job, images: Subset, plan: Training) -> Trainer:
        return Classifying(job, images, plan)

    @classmethod
    def pretrain(cls, job: Job) -> None:
        settings, source = _settings(job), job.source
        if source is None:
            return
        translated = source
        if settings.pretrain_on != "source" or settings.tune_on == "translated":
            if settings.translate:
                _make_translation(job, source)
            translated = _translated(job, source)
        first = translated if settings.pretrain_on == "translated" else source
        job.train("Pre-training", Classifying(job, first, settings.pretraining), share=0.15)
        if settings.pretrain_on == "both":
            job.train("Cross-style pre-training", SemiSupervised(job, source, translated), 0.25)

    @classmethod
    def adapt(cls, job: Job) -> None:
        images = job.target
        if _settings(job).tune_on == "translated" and job.source is not None:
            decoded = _translated(job, job.source).decoded
            images = Subset.whole(replace(decoded, crops=decoded.crops.without_labels()))
        job.train("Adapting", cls(job, images, job.settings.training))

    @classmethod
    def departures(cls, settings: Settings) -> list[str]:
        assert isinstance(settings, CrossStyleSettings)
        return [
            f"CycleGAN stops after {settings.style.rounds * settings.style.steps:,} steps, and "
            "not after 200 passes over the source.",
            "The soft-label loss has the delta term of Eq. 2, which Eq. 3 leaves out.",
            "The learning rate warms up over the first epoch, since 0.05 at once may diverge.",
            "The classifiers and the clustering are our choices: the paper gives none.",
        ]


def translator(
    source: Subset, target: Subset, settings: CrossStyleSettings, devices: Devices
) -> CycleGAN:
    """Make an untrained CycleGAN. Projected discriminators see through the ImageNet backbone."""
    style, stages = settings.style, dict.fromkeys((1, 2, 3), 1.0)
    early = Architecture(backbone=settings.network.backbone, size=style.patch, stages=stages)
    backbone = Model.create(early, settings.weights).network if style.projected else None
    return CycleGAN(source, target, style, devices, settings.seed, backbone)


def translate(
    source: Subset,
    target: Subset,
    settings: CrossStyleSettings,
    run: Run,
    folder: Path,
    budget: Budget,
    share: float,
) -> None:
    """Train CycleGAN as a stage of the run, and write the translated source in `folder`."""
    gan = translator(source, target, settings, run.devices)
    run_stage("Translating", gan, run, seed=settings.seed, budget=budget, share=share)
    with run.lock("Translating"):
        if run.devices.broadcast(not (folder / RECORD_FILE).exists()):
            write_translation(gan, folder)
            run.devices.fabric.barrier()


def _settings(job: Job) -> CrossStyleSettings:
    assert isinstance(job.settings, CrossStyleSettings)
    return job.settings


def _make_translation(job: Job, source: Subset) -> None:
    """Translate the source unless that is done, and show the result in the report."""
    settings, folder = _settings(job), _folder(job)
    if settings.translation is None:
        translate(source, job.target, settings, job.run, folder, job.budget, share=0.35)
    translation = Translation.open(folder, source)
    text = (
        "The source, redrawn in the target's style and then back again. "
        f"{translation.record.colour_kept:.0%} of the vehicles kept their colour."
    )
    job.exhibits.append(Exhibit("Translation", text, translation.examples()))


def _translated(job: Job, source: Subset) -> Subset:
    if not _settings(job).translate:
        return source
    return Translation.open(_folder(job), source).images(source, job.run.cache)


def _folder(job: Job) -> Path:
    return _settings(job).translation or job.run.stage_folder("Translating") / "translation"
