"""The origin-destination matrix in SUMO's tazRelation format, which its od2trips reads."""

import re
from itertools import groupby
from operator import itemgetter
from xml.etree import ElementTree

from samecar.data.times import format_time
from samecar.traffic.estimate import Traffic

# SUMO refuses these in an ID. They are written as in a URL, so that no two names become one.
_NOT_IN_AN_ID = re.compile(r"""[\x00-\x20|\\'";,<>&%]""")


def taz_relations(traffic: Traffic) -> bytes:
    """Return the XML. Each camera is a zone, and time 0 is the start of the first interval."""
    trips = traffic.tables["od_by_interval"]
    rows = sorted(trips.take(trips["count"] > 0).records(), key=itemgetter("interval_start"))
    zero = traffic.tables["counts_by_interval"]["interval_start"].min()
    root = ElementTree.Element("data")
    root.append(ElementTree.Comment(f" Time 0 is {format_time(zero)} "))
    for start, relations in groupby(rows, itemgetter("interval_start")):
        begin, end = f"{start - zero:.0f}", f"{start - zero + traffic.interval:.0f}"
        # od2trips takes an interval's ID as the type of its vehicles.
        interval = ElementTree.SubElement(
            root, "interval", id="DEFAULT_VEHTYPE", begin=begin, end=end
        )
        for row in relations:
            ends = {end: _zone_id(row[end]) for end in ("from", "to")}
            ElementTree.SubElement(interval, "tazRelation", ends, count=str(row["count"]))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"


def _zone_id(camera: str) -> str:
    return _NOT_IN_AN_ID.sub(lambda mark: f"%{ord(mark[0]):02X}", camera)
