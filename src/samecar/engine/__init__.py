"""The one training loop, with its run folder, devices, time budget and checkpoints."""
