"""The one training loop, with its run folder, devices, pace and checkpoints."""
