import samecar
from docs.make_reference import PAGE, reference


def test_the_reference_is_current_and_covers_every_public_name():
    page = reference()
    assert all(f"## `samecar.{name}`" in page for name in samecar.__all__)
    assert "- `network` (`Embedder`): The PyTorch module" in page
    assert PAGE.read_text(encoding="utf-8") == page, "Run: python docs/make_reference.py"
