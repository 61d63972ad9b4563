"""The student's layers, as a table that PyTorch and the CPU kernels both follow.

It is the first block of each of three stages of a ResNet-18, under a small feature pyramid.
"""

from typing import NamedTuple

STRIDE = 8
"""The pixels between two cells of the output."""
_WIDTH = 64


class Layer(NamedTuple):
    """A convolution and BatchNorm, to which an earlier map may be added before the ReLU."""

    name: str
    source: str
    outputs: int
    side: int = 3
    stride: int = 1
    plus: str | None = None
    """The map to add. If it is coarser, each of its cells is doubled first."""
    relu: bool = True
    imagenet: tuple[str, ...] = ()
    """The convolution and the BatchNorm of ResNet-18 that it starts from, if any."""


def _block(stage: int, source: str) -> list[Layer]:
    def parts(*names: str) -> tuple[str, ...]:
        return tuple(f"layer{stage}.0.{each}" for each in names)

    name, width, stride = f"stage{stage}", 32 * 2**stage, min(stage, 2)
    layers = [Layer(f"{name}_in", source, width, 3, stride, imagenet=parts("conv1", "bn1"))]
    if stride > 1:
        shortcut = parts("downsample.0", "downsample.1")
        layers.append(Layer(f"{name}_skip", source, width, 1, 2, relu=False, imagenet=shortcut))
        source = f"{name}_skip"
    return [*layers, Layer(name, f"{name}_in", width, plus=source, imagenet=parts("conv2", "bn2"))]


STEM = Layer("stem", "image", 64, 7, 2, imagenet=("conv1", "bn1"))
"""Max pooling follows it."""

FROZEN = (STEM, *_block(1, "stem"))
"""Their ImageNet filters suit any camera, and they are the costliest to train."""

LAYERS = (
    *FROZEN,
    *_block(2, "stage1"),
    *_block(3, "stage2"),
    Layer("narrow", "stage3", _WIDTH, 1),
    # At a stride of 32, these cost little and let a cell see a whole bus.
    Layer("context_in", "narrow", _WIDTH, stride=2),
    Layer("context_mid", "context_in", _WIDTH),
    Layer("context", "context_mid", _WIDTH, plus="context_in"),
    Layer("coarse_in", "narrow", _WIDTH, plus="context"),
    Layer("coarse", "coarse_in", _WIDTH),
    Layer("fine_in", "stage2", _WIDTH, plus="coarse"),
    Layer("fine", "fine_in", _WIDTH),
)
