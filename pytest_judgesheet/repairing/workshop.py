"""Tries set-ups of one model. They share an engine, so no request is paid for twice."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from pytest_judgesheet.config import Options
from pytest_judgesheet.engine.journal import Folder
from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.judges.judge import Judge
from pytest_judgesheet.measure.evidence import Drawn, Evidence, measure, result_of, tally_of
from pytest_judgesheet.measure.gates import Limit
from pytest_judgesheet.measure.outcome import Outcome
from pytest_judgesheet.measure.rates import Arm, Tally
from pytest_judgesheet.repairing.trial import TO_NAME_A_LIMIT, Changes, Standing, Trial
from pytest_judgesheet.running.caller import Caller
from pytest_judgesheet.running.dispatchers import Dispatchers
from pytest_judgesheet.running.drawing import Draw, draws_of, fill
from pytest_judgesheet.running.plan import least_calls
from pytest_judgesheet.running.rounds import Rounds
from pytest_judgesheet.running.setup import fitted_suite, make_backend
from pytest_judgesheet.stimuli.order import shuffled
from pytest_judgesheet.stimuli.pair import Stimulus
from pytest_judgesheet.suites.suite import Suite

_ASKED_AGAIN, _BY_CHANCE = 10, 0.45
_AGAIN = 10**6
"""A repeat that no arm reaches, so that a draw gets a reply of its own."""


@dataclass(frozen=True)
class Cost:
    """What one verdict takes, on average."""

    requests: float
    tokens: float
    dollars: float | None


class Workshop:
    def __init__(self, suite: Suite, folder: Path, draws: int, options: Options) -> None:
        """`suite` is that of the model as it is given, on the material of the search.

        After `draws` a gate is judged by its estimate, since only the exam has to prove anything.
        """
        draws = max(draws, *(suite.rule.fewest(x) for x in _on_rates(suite)))
        judge = _with_probabilities(suite)
        self._judge = judge.with_settings(max_draws=draws, **options)
        self.material = suite.material
        self._suites: dict[Changes, Suite] = {}
        self._dispatchers = Dispatchers(self._judge.settings)
        self._folder = Folder(folder, may_be_compared=False)
        self._folder.lock()
        self._folder.archive()
        given = self._suite(frozendict())
        selected = {given: [limit.metric for limit in given.limits]}
        self._caller = Caller(selected, self._folder, self._dispatchers.of(self._judge))
        self.engine = self._caller.engine

    def resume(self) -> None:
        """Take over the replies of an earlier search, if the model still gives them."""
        self._caller.settle_journal(self._suite(frozendict()))

    def close(self, interrupted: bool) -> None:
        self.engine.stop("The search has ended.")
        self._dispatchers.close(interrupted)
        self.engine.close()
        self._folder.release()

    def attempt(self, changes: Changes, only: Collection[Limit] = ()) -> Trial:
        """Draw these gates, or all, until one fails."""
        suite = self._suite(changes)
        gates: dict[Limit, Standing] = {}
        left = [limit for limit in suite.limits if limit in only or not only]
        while left and all(each.result != "fail" for each in gates.values()):
            found = self._draw(suite, left)
            gates |= found
            decided = [limit for limit in found if found[limit].result != "not_measured"]
            left = [limit for limit in left if limit not in decided] if decided else []
        return Trial(suite.judge, changes, gates)

    def in_full(self, trial: Trial) -> Trial:
        """With enough draws to name limits that it could pass, as long as there may be any."""
        suite, gates = self._suite(trial.changes), dict(trial.gates)
        for limit in sorted(_on_rates(suite), key=lambda x: x not in trial.faults):
            if any(each.is_hopeless for each in gates.values()):
                break
            rate, known = suite.rates[limit.metric], gates.get(limit)
            result, arm = known.result if known else "not_measured", rate.arm
            earlier = _outcomes_in(arm.after, gates.values())
            is_early = (arm.costly and not known) or (arm.adapts and arm.after and not earlier)
            if result in ("pass", "inconclusive") or is_early:
                continue
            # Without a gate to end it, a failed arm goes on.
            most = min(TO_NAME_A_LIMIT, arm.length or TO_NAME_A_LIMIT)
            size, ending = (most, []) if result == "fail" else (1, [limit])
            evidence = Evidence(arm, size, [rate], ending, suite.rule)
            draws = draws_of(suite.judge, arm, arm.stimuli(self.material, earlier))
            fill(evidence, draws, self.engine, most=most)
            metric = evidence.rate(rate.name)
            if metric and metric.n > (known.metric.n if known else 0):
                result = evidence.results.get(limit, result)
                gates[limit] = Standing(limit, result, metric, evidence.tallies[rate.name])
        return replace(trial, gates=gates)

    def errs_by_chance(self, trial: Trial) -> bool:
        """Whether many of the draws that went wrong go right when they are asked again."""
        tallies = ((x.limit, x.tally) for x in trial.gates.values() if x.is_fault and x.tally)
        wrong = [(limit, tally, x) for limit, tally in tallies for x in tally.faults(limit.op)]
        sample = shuffled(wrong, self.material.seed, "again")[:_ASKED_AGAIN]
        draws = (Draw(trial.judge, x.declared.arm, y.stimulus, _AGAIN) for _, x, y in sample)
        asked = [draw.ask(self.engine.sender()) for draw in draws]
        mended = sum(
            not Tally(tally.declared, [again()]).faults(limit.op)
            for (limit, tally, _), again in zip(sample, asked, strict=True)
        )
        return mended > _BY_CHANCE * len(sample)

    def run_length(self, trial: Trial) -> int:
        """The requests of a quick run of its set-up: a flawless judge's, or its own if more."""
        suite = self._suite(trial.changes)
        taken = len({line for call in trial.calls() for line in call.lines})
        return max(taken, least_calls(suite, [limit.metric for limit in suite.limits]))

    def verdicts(self, changes: Changes, arm: Arm, rows: Iterable[Stimulus]) -> list[Outcome]:
        draws = draws_of(self._suite(changes).judge, arm, rows)
        return [later() for later in [draw.ask(self.engine.sender()) for draw in draws]]

    def cost(self, trial: Trial) -> Cost | None:
        """Of a verdict on a short answer, and not a fail, since that may come early."""
        calls = [call for call in trial.first_calls() if call.lines and not call.cause]
        whole = [call for call in calls if call.verdict != "fail"] or calls
        by_line = {entry.line: entry.reply for entry in self.engine.entries}
        if not (replies := [by_line[line] for call in whole for line in call.lines]):
            return None
        verdicts = sum(len(call.scores) or 1 for call in whole)
        tokens = sum(reply.input_tokens + reply.output_tokens for reply in replies)
        prices = [reply.cost for reply in replies if reply.cost is not None]
        requests = len(replies) / verdicts
        return Cost(requests, tokens / verdicts, fmean(prices) * requests if prices else None)

    def _suite(self, changes: Changes) -> Suite:
        if changes not in self._suites:
            judge = self._judge.with_settings(**changes)
            self._suites[changes] = fitted_suite(judge, self.material, (), None)
        return self._suites[changes]

    def _draw(self, suite: Suite, limits: Sequence[Limit]) -> dict[Limit, Standing]:
        metrics = [limit.metric for limit in limits]
        suite.span(metrics)
        drawn = {arm.name: suite.evidence(arm) for arm in suite.arms_for(suite.properties)}
        rounds = Rounds(suite, self.engine, drawn, metrics)
        rounds.start(suite.arms_for(metrics))
        rounds.wait(drawn)
        for problem in filter(None, (evidence.problem for evidence in drawn.values())):
            raise JudgesheetError(problem)
        standings = (_standing(suite, drawn, limit) for limit in limits)
        return {each.limit: each for each in standings if each}


def _standing(suite: Suite, drawn: Drawn, limit: Limit) -> Standing | None:
    declared = suite.properties[limit.metric]
    metric, result = measure(declared, drawn), result_of(limit, declared, drawn)
    return Standing(limit, result, metric, tally_of(declared, drawn)) if metric else None


def _outcomes_in(arms: Collection[str], gates: Iterable[Standing]) -> list[Outcome]:
    tallies = (x.tally for x in gates if x.tally and x.tally.declared.arm.name in arms)
    return [outcome for tally in tallies for outcome, *_ in tally.counted]


def _on_rates(suite: Suite) -> list[Limit]:
    return [limit for limit in suite.limits if limit.metric in suite.rates]


def _with_probabilities(suite: Suite) -> Judge:
    """Its model is asked for them from the start, so that a threshold costs no new request."""
    judge = suite.judge
    if judge.kind.scores or judge.why_not("threshold"):
        return judge
    asking = replace(judge.settings, threshold=0.5)
    return replace(judge, backend=make_backend(judge.backend.spec, asking, (), {}))
