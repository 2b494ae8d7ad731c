"""What a follower's writer and its readers say to each other, beside what all workers do."""

from typing import NamedTuple

from noria.cluster.following.addresses import Address


class Fresh(NamedTuple):
    """The published commits hold all that the upstream had committed by this time."""

    as_of: float
    address: Address


class Hurry(NamedTuple):
    """A session waits for the copy to hold all that was committed by this time."""

    since: float


class RightLost(NamedTuple):
    """The upstream has refused a reader what it allowed before, and its log did not say so."""
