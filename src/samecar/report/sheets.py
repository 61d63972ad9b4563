"""Contact sheets, as one picture."""

from PIL import Image, ImageDraw, ImageFont, ImageOps

_GAP, _CAPTION = 4, 22


def contact_sheet(rows: list[tuple[str, list[Image.Image]]], cell: int = 96) -> Image.Image:
    """Lay out each row's pictures in squares of `cell` pixels, under the row's caption."""
    font = ImageFont.load_default(14)
    across, down = cell + _GAP, cell + _CAPTION + _GAP
    width = max(max(len(pictures) * across, font.getlength(text)) for text, pictures in rows)
    sheet = Image.new("RGB", (int(width) + _GAP, len(rows) * down), "white")
    for row, (caption, pictures) in enumerate(rows):
        ImageDraw.Draw(sheet).text((_GAP, row * down + _GAP), caption, "black", font)
        for column, picture in enumerate(pictures):
            fitted = ImageOps.pad(picture, (cell, cell), color="white")
            sheet.paste(fitted, (_GAP + column * across, row * down + _CAPTION))
    return sheet
