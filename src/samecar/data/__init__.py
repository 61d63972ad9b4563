"""Crops, and how they are read, decoded, sampled and augmented."""
