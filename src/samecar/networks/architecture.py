"""The architecture of an embedding network, as stored in its model card."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from samecar.networks.convnext_layout import SIZES
from samecar.networks.resnet_layout import DEPTHS
from samecar.settings import Section

TIMM_PREFIX = "timm/"
PYCONV = "pyconvresnet50"
GEM_FLOOR = 1e-6
"""The least value of GeM pooling, which keeps its root's gradient finite."""


class Architecture(Section):
    """Never change a default here: stored fingerprints leave the defaults out."""

    # The pattern keeps a card from naming a remote or local source of code.
    backbone: str = Field("timm/resnet18.tv_in1k", pattern=rf"^({TIMM_PREFIX}[\w.-]+|{PYCONV})$")
    size: int = Field(128, ge=32, le=1024)
    last_stride: Literal[1, 2] = 2
    stages: dict[Annotated[int, Field(ge=1, le=4)], PositiveFloat] = Field(
        {2: 0.7, 3: 1.0, 4: 0.8}, min_length=1
    )
    """The weight in the embedding of each stage that is pooled. The last stage is 4."""
    pooling: Literal["gem", "average"] = "gem"
    stripes: int = Field(1, ge=1, le=16)
    taper: float = Field(0, ge=0, le=1)
    """How much less pooling weighs the crop's sides, which are mostly road, than its middle."""
    pyramid: bool = False
    """Whether a ResNet's 3 x 3 convolutions are grown into pyramids, which makes it PLPNet."""
    colour: float = Field(0, ge=0)
    """The weight of a colour histogram beside the stages, which together weigh 1."""
    projection: int | None = Field(None, ge=2, le=8192)
    """The largest width of the embedding after a final linear map, which is fitted by whitening."""
    mirror: bool = True
    """Whether an embedding is averaged with that of the mirror image."""

    @property
    def family(self) -> str:
        """The backbone without the tag of its weights, such as resnet18."""
        return self.backbone.removeprefix(TIMM_PREFIX).partition(".")[0]

    @property
    def is_standard(self) -> bool:
        """Whether it is a standard ResNet or ConvNeXt, without pyramids or a colour histogram."""
        return self.family in DEPTHS | SIZES and not self.pyramid and not self.colour
