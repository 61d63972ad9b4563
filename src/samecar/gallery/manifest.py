"""What `gallery.json` holds."""

from pydantic import BaseModel, Field

FORMAT = 2


class Manifest(BaseModel):
    """Writing it is what creates a gallery or changes its model."""

    format: int = FORMAT
    model: str = Field(pattern=r"^[0-9a-f]{16}$")
    """The model's fingerprint."""
    since: float
    """When the gallery took this model, in seconds since 1970."""
    erasing: bool = False
    """Set until what `remove` deleted has left every file."""
