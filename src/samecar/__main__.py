"""`python -m samecar`, which is how torchrun starts it."""

from samecar.cli import main

main()
