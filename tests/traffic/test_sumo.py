import sumolib

from samecar.traffic import estimate_traffic, taz_relations
from tests.traffic.support import seen


def test_sumolib_reads_the_trips_by_interval(tmp_path):
    linked = seen("a 70 b<&ü 90", "a 80 b<&ü 99", "b<&ü 1900 a 1930")
    (tmp_path / "od.xml").write_bytes(taz_relations(estimate_traffic(linked)))
    assert [
        (interval.begin, interval.end, relation.attr_from, relation.to, relation.count)
        for interval in sumolib.xml.parse(str(tmp_path / "od.xml"), "interval")
        for relation in interval.tazRelation
    ] == [("0", "900", "a", "b%3C%26ü", "2"), ("1800", "2700", "b%3C%26ü", "a", "1")]
