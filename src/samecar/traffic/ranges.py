"""Estimates of true counts, with 95% ranges.

The samples give a count's mean and spread as the linking model sees them. That model is only
roughly right, so the range is widened for its own error, which judged legs can measure.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.association.journeys import percent_found
from samecar.traffic.linked import LinkedTracks
from samecar.traffic.overlooked import overlooked_legs
from samecar.traffic.pairs import Pairs

Z = 1.96

# Standard deviations of the model's error: in the share of linked legs that are right, at the
# least and for each unit of its own doubt; and in the number of legs that it left unlinked.
_LEAST_ERROR, _ERROR_BY_DOUBT = 0.03, 0.25
_UNLINKED_ERROR = 0.25
_FALSE_ENDS_BY_DOUBT = 3.0
_LEAST_VERDICT_VARIANCE = 0.03


class ModelError(NamedTuple):
    """How far the model's beliefs may be from the truth."""

    mean: float
    """By how much the share of linked legs that are right exceeds what it believes."""
    deviation: float
    """The standard deviation of that."""
    overlooked: float | Doubles
    """Legs that no sample has, at most, for each leg that it believes in."""
    overlooked_by_link: Doubles | None = None

    @classmethod
    def of(cls, linked: LinkedTracks, legs: Pairs) -> "ModelError":
        """Judge the model by its own doubt, by how its trips end, and by a person's verdicts."""
        believed, expected = legs.probability[legs.is_matched], max(legs.probability.sum(), 1)
        tracks, share = linked.tracks, believed.sum() / expected
        # A model that is unsure of its legs also ends trips that really go on.
        false_ends = min(1.0, _FALSE_ENDS_BY_DOUBT * (1 - share))
        by_doubt = false_ends * (len(tracks) - expected) / expected
        in_all, by_link = overlooked_legs(tracks, legs)
        if not linked.time_tells:
            in_all = 100 / max(percent_found(share, time_tells=False), 1) - 1
            # They may all be on one link, so only what its cameras saw bounds it.
            by_link = np.full_like(by_link, len(tracks))
        mean, deviation = _error_of_precision(believed, linked.audit)
        return cls(mean, deviation, math.hypot(by_doubt, in_all), np.hypot(by_doubt, by_link))

    def between(self, origin: Ints, destination: Ints) -> "ModelError":
        """The error for groups that each lie between these cameras."""
        if self.overlooked_by_link is None:
            return self
        return ModelError(self.mean, self.deviation, self.overlooked_by_link[origin, destination])

    def for_trips(self, legs_a_trip: float) -> "ModelError":
        """A wrong or missed leg moves a trip from one cell to others, so it may go either way."""
        by_leg = math.hypot(self.mean, self.deviation, float(self.overlooked) / Z)
        return ModelError(0.0, max(legs_a_trip, 1) * by_leg, 0.0)


def _error_of_precision(
    believed: Doubles, audit: Sequence[tuple[float, bool]]
) -> tuple[float, float]:
    """Update a normal prior, which widens with the model's doubt, by the legs that were judged."""
    prior = (_LEAST_ERROR + _ERROR_BY_DOUBT * (1 - believed).sum() / max(len(believed), 1)) ** 2
    if not audit:
        return 0.0, prior**0.5
    probability, is_right = np.array(audit, float).T
    surprise = is_right - probability
    variance = max(surprise.var(), (probability * (1 - probability)).mean())
    noise = max(variance, _LEAST_VERDICT_VARIANCE) / len(audit)
    # Verdicts far outside the prior show that it was too narrow.
    prior = max(prior, surprise.mean() ** 2 - noise)
    trust = prior / (prior + noise)
    # Legs that were judged are already put right.
    unjudged = max(0.0, 1 - len(audit) / max(len(believed), 1))
    return unjudged * trust * surprise.mean(), unjudged * (trust * noise) ** 0.5


class Tally(NamedTuple):
    """Pairs counted by group. The last axis of each field is the groups."""

    by_labelling: Doubles
    right: Doubles
    """How many of the best answer's pairs the model expects to be right."""

    @classmethod
    def of(cls, pairs: Pairs, groups: Ints, group_count: int) -> "Tally":
        counts = [np.bincount(groups[has], minlength=group_count) for has in pairs.is_in]
        right = np.bincount(groups, pairs.probability * pairs.is_matched, group_count)
        return cls(np.array(counts, float), right.astype(float))


class Estimate(NamedTuple):
    """Whole numbers for each group: pairs that were linked, and the true number with its range."""

    matched: Ints
    count: Ints  # type: ignore[assignment]
    count_low: Ints
    count_high: Ints


def estimate(tally: Tally, error: ModelError, most: Doubles | Ints | float) -> Estimate:
    """Estimate each group's true count, which cannot exceed `most`."""
    matched, samples = tally.by_labelling[0], tally.by_labelling[1:]
    believed = samples.mean(axis=0)
    # A wrong leg may be false, or only swapped with another of its group, which changes no count.
    # The share that is false is taken as uniform from 0 to 1.
    mean = (believed + error.mean / 2 * matched).clip(0, most)
    variance = (
        samples.var(axis=0) * (1 + 2 / len(samples))
        + (error.deviation**2 + error.mean**2 / 12) * matched**2
        + (_UNLINKED_ERROR * (believed - tally.right)) ** 2
        # Mistakes that the model does not foresee fall unevenly on the groups.
        + (error.deviation + abs(error.mean)) * (mean + 1)
    )
    count, reach = round_to_total(mean), Z * np.sqrt(variance)
    low = np.minimum(np.rint(mean - reach).clip(0), count)
    high = np.rint(mean + np.hypot(reach, error.overlooked * mean)).clip(count, most)
    return Estimate(*(each.astype(np.int64) for each in (matched, count, low, high)))


def round_to_total(values: Doubles) -> Ints:
    """Round by largest remainders, so that many small cells still add up to the total."""
    whole = np.floor(values).astype(np.int64)
    whole[np.argsort(whole - values, kind="stable")[: round((values - whole).sum())]] += 1
    return whole
