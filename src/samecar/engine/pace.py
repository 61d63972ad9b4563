"""Kept until workflows/train_detector.py calls `run_stage`."""

from samecar.engine.state import StageState as Pace

__all__ = ["Pace"]
