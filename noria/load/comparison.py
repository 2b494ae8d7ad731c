"""A whole run: check the answers, warm up, then time each site in turn, round after round."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median

from noria.load.answers import check_denormalised, check_sites_agree
from noria.load.measurement import Measurement, combine, measure
from noria.load.site import Progress, Site, silent
from noria.load.traffic import Traffic
from noria.load.workload import Workload


@dataclass(frozen=True)
class TargetResult:
    name: str
    version: str
    denormalised: bool
    rounds: list[Measurement]

    @property
    def rate(self) -> float:
        """Pages a second in the median round."""
        return median(each.rate for each in self.rounds)

    @cached_property
    def total(self) -> Measurement:
        return combine(self.rounds)


@dataclass(frozen=True)
class Comparison:
    workload: Workload
    traffic: Traffic
    outcomes: list[TargetResult]

    @property
    def ratio(self) -> float | None:
        """The first site's rate over the second's, where two ran as fast as they could."""
        if len(self.outcomes) != 2 or self.traffic.rate is not None or not self.outcomes[1].rate:
            return None
        return self.outcomes[0].rate / self.outcomes[1].rate


def compare(
    sites: Sequence[Site],
    traffic: Traffic,
    seconds: float = 2.0,
    rounds: int = 5,
    warm_up: float = 2.0,
    check: bool = True,
    progress: Progress = silent,
) -> Comparison:
    """`check` needs newly loaded sites, since a closed loop writes more to the faster one."""
    if check:
        progress("checking answers", None)
        for other in sites[1:]:
            check_sites_agree(sites[0], other)
    if warm_up:
        for done, site in enumerate(sites):
            progress(f"{site.name}: warming up", done / len(sites))
            measure(site, replace(traffic, rate=None), warm_up)
    outcomes = [
        TargetResult(name, site.target.version, site.denormalised, [])
        for name, site in zip(_distinct_names(sites), sites, strict=True)
    ]
    turns = list(zip(sites, outcomes, strict=True))
    for number in range(rounds):
        for done, (site, outcome) in enumerate(turns):
            share = (number + done / len(turns)) / rounds
            progress(f"{site.name}: round {number + 1} of {rounds}", share)
            outcome.rounds.append(measure(site, traffic, seconds))
        # Taking turns to go first cancels a steady drift in the machine's speed.
        turns.reverse()
    for site in sites:
        if check and site.denormalised:
            progress("checking answers", None)
            check_denormalised(site)
    return Comparison(sites[0].workload, traffic, outcomes)


def _distinct_names(sites: Sequence[Site]) -> list[str]:
    names = [site.name for site in sites]
    return [
        name if names.count(name) == 1 else f"{name} ({number})"
        for number, name in enumerate(names, 1)
    ]
