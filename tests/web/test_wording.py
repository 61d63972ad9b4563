from samecar.web.wording import duration, likelihood, percent


def test_durations():
    said = [duration(seconds) for seconds in (0.4, 59.6, -75, 3601, 90_061)]
    assert said == ["0 s", "1 min", "1 min 15 s", "1 h", "1 d 1 h"]


def test_a_probabilitys_word_and_figure_agree():
    said = [f"{likelihood(p)} {percent(p)}" for p in (0.004, 0.0999, 0.1, 0.4999, 0.5, 1)]
    expected = "unlikely <1%, unlikely 9%, possible 10%, possible 49%, likely 50%, likely 99%"
    assert ", ".join(said) == expected
