"""Turns a scenario that shows a difference into a short script that shows it too."""

from dataclasses import replace

from tests.generated.comparing import Failure, differences
from tests.generated.fragments import Reducible, walk
from tests.generated.scenarios import AMPLE_MEMORY


def report(scenario, difference, oracle):
    """Shrinking changes fragments in place: give it a scenario of its own."""
    scenario = replace(scenario, steps=scenario.steps[: difference.position + 1])
    scenario = _Shrinker(scenario, difference.kind, oracle).shrink()
    found = differences(scenario, oracle)
    return _script(scenario, found[-1] if found else difference)


class _Shrinker:
    def __init__(self, scenario, kind, oracle):
        self.scenario, self.kind, self.oracle = scenario, kind, oracle

    def shrink(self):
        last = self.scenario.steps[-1]
        self._try(memory=AMPLE_MEMORY)
        self._keep(lambda step: step.query in (None, last.query))
        self._keep(lambda step: step.query is None)
        self._drop_steps()
        for name in self.scenario.limits:
            self._try(limits={k: v for k, v in self.scenario.limits.items() if k != name})
        self._reduce_fragments()
        self._drop_steps()
        return self.scenario

    def _try(self, **changes):
        candidate = replace(self.scenario, **changes)
        wanted = len(candidate.steps) - 1, self.kind
        found = differences(candidate, self.oracle)
        still_differs = any((each.position, each.kind) == wanted for each in found)
        if still_differs:
            self.scenario = candidate
        return still_differs

    def _keep(self, test):
        *earlier, last = self.scenario.steps
        self._try(steps=[*filter(test, earlier), last])

    def _drop_steps(self):
        size = len(self.scenario.steps)
        while size := size // 2:
            end = len(self.scenario.steps) - 1
            while end > 0:
                steps, start = self.scenario.steps, max(end - size, 0)
                self._try(steps=steps[:start] + steps[end:])
                end = start

    def _reduce_fragments(self):
        tried = set()
        while part := next((part for part in self._reducible() if part not in tried), None):
            tried.add(part)
            original = part.current
            for simpler in part.simpler:
                part.current = simpler
                if self._try():
                    break
            else:
                part.current = original

    def _reducible(self):
        parts = walk([step.sql for step in reversed(self.scenario.steps)])
        return (part for part in parts if isinstance(part, Reducible))


def _script(scenario, difference):
    where = f" in the {difference.route} read" if difference.route else ""
    budget = "" if scenario.memory == AMPLE_MEMORY else f", with {scenario.memory} bytes of memory"
    lines = [f"-- Seed {scenario.seed} of {scenario.kind}: {difference.kind}{where}{budget}"]
    lines += [f"-- With {name} = {value}" for name, value in scenario.limits.items()]
    for step in scenario.steps:
        if step.is_prepared:
            lines.append(f"-- Prepared as: {step.text(arguments=[])}")
        lines.append(f"{'/* second session */ ' * step.session}{step.text()};")
    for name, outcome in ("Noria", difference.got), ("MySQL", difference.expected):
        if isinstance(outcome, Failure):
            outcome = outcome.message.strip().replace("\n", "\n--   ")
        elif isinstance(outcome, list):
            outcome = "; ".join(", ".join(map(_shown, row)) for row in outcome) or "no rows"
        lines.append(f"-- {name}: {outcome!s:.1000}")
    return "\n".join(lines)


def _shown(value):
    return "NULL" if value is None else str(value) or "''"
