import numpy as np

from samecar.video.detection.checks import Checks

HIT, MISS = np.array([1, 0, 0]), np.array([0, 0, 1])


def run(checks, start, end, result, brightness=100):
    """Return the times of the checks."""
    times = []
    for seconds in np.arange(start, end, 0.25):
        if checks.is_due(seconds, brightness):
            checks.record(result)
            times.append(seconds)
    return times


def trusted():
    checks = Checks()
    checks.trust()
    return checks


def test_checks_grow_rare_while_the_student_passes():
    times = run(trusted(), 0, 600, HIT)
    assert np.diff(times).tolist() == [16, 32, 64, 120, 120, 120, 120]


def test_a_change_of_light_brings_a_check_and_failing_ends_trust_within_seconds():
    checks = trusted()
    run(checks, 0, 300, HIT)
    assert run(checks, 300, 301, MISS, brightness=40) == [300]
    assert checks.is_trusted
    run(checks, 301, 304, MISS, brightness=40)
    assert not checks.is_trusted


def test_a_new_camera_is_trusted_only_on_evidence():
    checks = Checks()
    run(checks, 0, 30, np.zeros(3, int))
    assert not checks.is_trusted
    run(checks, 30, 40, HIT)
    assert checks.is_trusted
