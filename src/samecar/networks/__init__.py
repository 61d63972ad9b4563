"""Tensors in, tensors out: backbones, pooling, and faster ways to run them."""
