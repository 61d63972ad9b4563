"""Redrawing one set of images in the style of another, with CycleGAN."""
