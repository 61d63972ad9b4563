import pytest

from samecar.data.streaming import read_ahead
from samecar.errors import InputError


def test_it_keeps_the_order_and_stays_close_ahead():
    source = iter(range(100))
    frames = read_ahead(source, 8)
    assert [next(frames) for _ in range(20)] == list(range(20))
    frames.close()
    assert next(source) <= 36
    assert list(read_ahead(iter(range(21)), 8)) == list(range(21))


def test_the_decoders_error_reaches_the_reader():
    def broken():
        yield 1
        raise InputError("cut off")

    with pytest.raises(InputError, match="cut off"):
        list(read_ahead(broken()))
