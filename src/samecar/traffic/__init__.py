"""Counts, travel times and stays from linked tracks, each with its range. Arrays in, tables out."""

from samecar.traffic.estimate import TABLE_NAMES, Traffic, estimate_traffic
from samecar.traffic.linked import LinkedTracks
from samecar.traffic.sumo import taz_relations
from samecar.traffic.table import Table

__all__ = ["TABLE_NAMES", "LinkedTracks", "Table", "Traffic", "estimate_traffic", "taz_relations"]
