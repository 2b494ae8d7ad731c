from math import ceil
from random import Random

import pytest

from noria.histogram import Histogram


def histogram_of(durations, steps=20):
    histogram = Histogram(steps)
    histogram.record(durations)
    return histogram


@pytest.mark.parametrize("steps", [20, 2500])
@pytest.mark.parametrize("percent", [1, 50, 99, 99.9, 100])
def test_a_percentile_is_at_most_one_bucket_too_high(steps, percent):
    random = Random(1)
    durations = [random.lognormvariate(-8, 3) for _ in range(2000)]
    histogram = histogram_of(durations[:500], steps)
    histogram.add(histogram_of(durations[500:], steps))
    exact = sorted(durations)[ceil(percent * len(durations) / 100) - 1]
    assert exact <= histogram.percentile(percent) <= exact * 10 ** (1 / steps)
    assert (histogram.shortest, histogram.longest) == (min(durations), max(durations))


def test_events_that_took_no_time_come_first():
    histogram = histogram_of([2.0])
    assert (histogram.percentile(90, zeros=9), histogram.percentile(91, zeros=9)) == (0.0, 2.0)


def test_a_bound_includes_the_durations_that_equal_it():
    assert histogram_of([0.0, 0.001, 0.00101]).count_up_to(0.001) == 2
