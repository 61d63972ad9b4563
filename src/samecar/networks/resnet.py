"""The standard ResNets, with the layer names and results of timm's.

Importing timm takes longer than importing PyTorch, and a stored model has its own weights.
"""

from collections.abc import Sequence

from torch import Tensor, nn

from samecar.networks import resnet_layout as layout


class ResidualBlock(nn.Module):
    """A basic block or a bottleneck."""

    def __init__(self, block: layout.Block) -> None:
        super().__init__()
        self.branch = block.branch
        for layer in block.branch:
            convolution, norm = _modules(layer)
            self.add_module(layer.convolution, convolution)
            self.add_module(layer.norm, norm)
        self.downsample = nn.Sequential(*_modules(block.shortcut) if block.shortcut else ())

    def forward(self, features: Tensor) -> Tensor:
        branch = features
        for layer in self.branch:
            branch = getattr(self, layer.norm)(getattr(self, layer.convolution)(branch))
            if layer is self.branch[-1]:
                branch += self.downsample(features)
            branch = branch.relu_()
        return branch


class ResNet(nn.Module):
    """It returns the maps of the given stages, and has no layers past the last of them."""

    def __init__(self, name: str, stages: Sequence[int], last_stride: int = 2) -> None:
        super().__init__()
        self.stages = stages
        self.conv1, self.bn1 = _modules(layout.STEM)
        self.maxpool = nn.MaxPool2d(3, 2, 1)
        self.layout = list(layout.stages(name, max(stages), last_stride))
        for stage, blocks in enumerate(self.layout, start=1):
            self.add_module(f"layer{stage}", nn.Sequential(*map(ResidualBlock, blocks)))
        self.channels = [self.layout[stage - 1][0].branch[-1].outputs for stage in stages]

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = self.first_maps(images)
        for stage in range(len(maps), len(self.layout)):
            maps.append(self.get_submodule(f"layer{stage + 1}")(maps[-1]))
        return [maps[stage - 1] for stage in self.stages]

    def first_maps(self, images: Tensor) -> list[Tensor]:
        """Return the maps of the first stage, or of the first few."""
        # After the pooling, ReLU gives the same result from a quarter of the pixels.
        stem = self.maxpool(self.bn1(self.conv1(images))).relu()
        return [self.get_submodule("layer1")(stem)]


def _modules(layer: layout.Layer) -> tuple[nn.Module, nn.Module]:
    shape = layer.inputs, layer.outputs, layer.side, layer.stride, layer.side // 2
    return nn.Conv2d(*shape, bias=False), nn.BatchNorm2d(layer.outputs)
