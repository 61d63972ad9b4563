from samecar.report.charts import BOTTOM, LEFT, RIGHT, TOP, by_round


def test_a_metric_that_stays_at_zero_has_a_whole_axis_and_an_unused_loss_has_no_chart():
    rounds = [{"clusters": n, "unclustered": 0, "cluster_loss": 0.0} for n in (100, 50)]
    clusters, unclustered = by_round(rounds)
    assert clusters.lines == {"clusters": [[LEFT, TOP], [RIGHT, (TOP + BOTTOM) / 2]]}
    assert [label for _, label in unclustered.y_ticks] == ["0", "1"]
    assert by_round(rounds[:1]) == by_round([]) == []
