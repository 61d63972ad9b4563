"""Neighbour search, the k-reciprocal Jaccard distance, and what is built on them."""
