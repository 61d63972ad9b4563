from samecar.wording import plural, rough_duration


def test_a_noun_agrees_with_the_number_as_it_is_shown():
    said = [plural(count, "crop") for count in (0, 1, 1.2, 1200)]
    assert said == ["0 crops", "1 crop", "1 crop", "1,200 crops"]
    assert [plural(n, "exit has", "exits have") for n in (1, 2)] == ["1 exit has", "2 exits have"]


def test_rough_durations():
    said = [rough_duration(seconds) for seconds in (0, 89, 90, 5400)]
    assert said == ["1 second", "89 seconds", "2 minutes", "1.5 hours"]
