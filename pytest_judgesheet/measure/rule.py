"""How a gate on a rate is decided."""

import math
from dataclasses import dataclass

from pytest_judgesheet.config import Profile, Settings
from pytest_judgesheet.errors import BadSetting
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.stats.sequential import Sample, flawless_draws

FINEST = 1e-4
"""The smallest tolerance that the sequential rule takes: passing it needs some 40,000 draws."""


@dataclass(frozen=True)
class Rule:
    sequential: bool = True
    confidence: float = 0.95
    max_draws: int | None = None

    @classmethod
    def of(cls, settings: Settings) -> Rule:
        default = "point" if settings.profile is Profile.PAPER else "sequential"
        sequential = (settings.rule or default) == "sequential"
        return cls(sequential, settings.confidence, settings.max_draws)

    def tests(self, limit: Limit) -> bool:
        """Whether the sequential test decides this gate, and not the observed rate."""
        return self.sequential and limit.tolerance < 1

    def cap(self, limit: Limit) -> int:
        """The draws after which an undecided gate is inconclusive."""
        if not self.tests(limit):
            return 400
        return self.max_draws or max(400, math.ceil(40 / limit.tolerance))

    def fewest(self, limit: Limit) -> int:
        """The draws in which a flawless judge passes."""
        if not self.tests(limit):
            return 1
        return flawless_draws(Sample(0, 0, 0), limit.tolerance, self.confidence)

    def check(self, limit: Limit) -> None:
        """Refuse a gate on a rate that no run could pass."""
        if not 0 <= limit.value <= 1:
            raise BadSetting(
                f"The gate {limit} is on a rate, so its limit must be from 0 to 1, such as 0.1."
            )
        if self.tests(limit) and limit.tolerance < FINEST:
            looser = Limit(limit.metric, limit.op, 0.01 if limit.op == "<=" else 0.99)
            raise BadSetting(
                f"No run could pass the gate {limit}: no number of draws proves a rate to be "
                f"exactly 0 or 1, or within {FINEST:g} of it. Allow some room ({looser}), or "
                "compare the observed rate, with no guarantee, with --judge-rule=point."
            )
        if self.max_draws and self.fewest(limit) > self.cap(limit):
            raise BadSetting(
                f"A flawless judge needs {self.fewest(limit)} draws to pass {limit}, more than "
                f"--judge-max-draws={self.max_draws}. Raise that, or loosen the gate."
            )
