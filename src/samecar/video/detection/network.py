"""The student network in PyTorch: a small anchor-free detector, in the manner of FCOS."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from samecar.errors import InputError
from samecar.networks.architecture import Architecture
from samecar.networks.backbone import IMAGENET_MEAN, IMAGENET_STD, build_backbone
from samecar.video.detection.boxes import CLASSES
from samecar.video.detection.layout import LAYERS, STEM, STRIDE

BACKBONE = "timm/resnet18.tv_in1k"
UNIT_PIXELS, MAX_LOG_DISTANCE = 16.0, 5.0
"""A cell gives the logarithm of each distance, in this unit."""
_PRIOR_LOGIT = -4.0


class StudentNetwork(nn.Module):
    """For each cell of an image: a score, the distances to a box's four sides, and a class."""

    def __init__(self, *, pretrained: bool = False) -> None:
        super().__init__()
        channels, self.layers = {STEM.source: 3}, nn.ModuleDict()
        for layer in LAYERS:
            shape = channels[layer.source], layer.outputs, layer.side, layer.stride, layer.side // 2
            convolution, norm = nn.Conv2d(*shape, bias=False), nn.BatchNorm2d(layer.outputs)
            self.layers[layer.name] = nn.Sequential(convolution, norm)
            channels[layer.name] = layer.outputs
        self.output = nn.Conv2d(LAYERS[-1].outputs, 5 + len(CLASSES), 1)
        nn.init.normal_(self.output.weight, std=0.01)
        self.output.get_parameter("bias").data.zero_()[0] = _PRIOR_LOGIT
        if pretrained:
            self._load_imagenet()

    def _load_imagenet(self) -> None:
        design = Architecture(backbone=BACKBONE, stages={3: 1})
        try:
            resnet, _ = build_backbone(design, pretrained=True, weights=None)
        except InputError as error:
            raise InputError(f"The weights of {BACKBONE} could not be downloaded.") from error
        for layer in LAYERS:
            for index, name in enumerate(layer.imagenet):
                part = self.layers.get_submodule(f"{layer.name}.{index}")
                part.load_state_dict(resnet.get_submodule(name).state_dict())

    def forward(self, images: Tensor) -> Tensor:
        """Take N x 3 x H x W in 0 to 1, and return maps for `read_cells`."""
        mean, std = images.new_tensor([IMAGENET_MEAN, IMAGENET_STD])[..., None, None]
        maps = {STEM.source: (images - mean) / std}
        for layer in LAYERS:
            result = self.layers[layer.name](maps[layer.source])
            if layer is STEM:
                result = F.max_pool2d(result, 3, 2, 1)
            if layer.plus:
                result += _enlarged(maps[layer.plus], *result.shape[2:])
            maps[layer.name] = result.relu_() if layer.relu else result
        # In bf16, a large box's sides would be pixels out.
        with torch.autocast(images.device.type, enabled=False):
            return self.output(result.float())


def read_cells(maps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return N x cells score logits, the cells' boxes in pixels, and their class logits."""
    logits, distances, classes = maps.flatten(2).mT.split([1, 4, len(CLASSES)], 2)
    near, far = (UNIT_PIXELS * distances.clamp(max=MAX_LOG_DISTANCE).exp()).chunk(2, 2)
    points = cell_centres(maps)
    return logits[..., 0], torch.cat([points - near, points + far], 2), classes


def cell_centres(maps: Tensor) -> Tensor:
    """Return the x and y of each cell in pixels, row by row."""
    rows, columns = (torch.arange(count, device=maps.device) for count in maps.shape[2:])
    return STRIDE * (torch.cartesian_prod(rows, columns).flip(1) + 0.5)


def _enlarged(maps: Tensor, height: int, width: int) -> Tensor:
    if maps.shape[2:] == (height, width):
        return maps
    return F.interpolate(maps, scale_factor=2)[..., :height, :width]
