"""From training rows to plans: the one path that the command line and the estimators share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mtp_study.data.table import Targets
from mtp_study.errors import InputError, require_count
from mtp_study.learners.base import Learner
from mtp_study.learners.partitioned import parts_of
from mtp_study.partition import Partition
from mtp_study.scoring.metrics import Metric
from mtp_study.search.contest import choose_blend
from mtp_study.search.ensemble import ensemble_plans
from mtp_study.search.plan import Plan, Selection
from mtp_study.search.portfolio import Portfolio
from mtp_study.search.searcher import Given, Searcher, run_search
from mtp_study.search.space import Space
from mtp_study.search.state import Problem, Search
from mtp_study.search.tuning import Tuned, Tuner, Tuning


@dataclass(frozen=True)
class Strategy:
    """A seeded learner, how to search and tune it, and how many partitions to average."""

    learner: Learner
    searcher: Searcher
    tuner: Tuner | None = None
    space: Mapping[str, Any] = field(default_factory=dict)
    ensemble: int = 1

    def check(self, targets: Targets, metric: Metric, validated: bool) -> None:
        """Refuse, before any fit, what cannot work."""
        self.searcher.check(targets, metric)
        require_count("ensemble", self.ensemble, 1)
        given = isinstance(self.searcher, Given)
        if not validated and (self.tuner or not given):
            raise InputError("A search or a tuning needs validation: set inner_folds to 2 or more.")
        if self.searcher.sees_test_rows and (self.tuner or self.ensemble > 1):
            raise InputError(
                "The oracle bounds one partition of one learner: drop tune and ensemble."
            )
        if isinstance(self.learner, Portfolio):
            if self.tuner or self.ensemble > 1 or self.searcher.sees_test_rows or not validated:
                raise InputError(
                    "learner=auto chooses and blends its settings by validation, so it takes "
                    "neither tune, ensemble, the oracle nor inner_folds=0."
                )
        elif self.tuner is not None:
            Space(self.learner, self.space)
            if self.ensemble > 1 and self.tuner.when != "before":
                raise InputError("An ensemble's members share their settings: use tune=before.")

    def select(self, problem: Problem) -> Selection:
        if isinstance(self.learner, Portfolio):
            return choose_blend(problem, self.learner, self.searcher)
        if self.tuner is None:
            search = run_search(problem, problem.scorer(self.learner), self.searcher)
            selection = Selection(search.result, _plans(search), search)
        else:
            selection = self._select_and_tune(problem, self.tuner)
        if self.ensemble > 1:
            selection.plans |= ensemble_plans(selection.search, self.ensemble)
        return selection

    def _select_and_tune(self, problem: Problem, tuner: Tuner) -> Selection:
        tuning = Tuning(tuner, problem, self.learner, Space(self.learner, self.space))
        names = problem.table.targets.names
        baselines = {"global": Partition.together(len(names)), "local": Partition.apart(len(names))}
        done: dict[Any, Tuned] = {}

        def tune(scope: str, partition: Partition) -> dict[str, Tuned]:
            """Tune the partition as a whole, or each of its groups; the same thing only once."""
            pieces = {scope: partition}
            if tuner.when == "after":
                pieces = {", ".join(names[t] for t in g): Partition([g]) for g in partition}
            for title, groups in pieces.items():
                if groups not in done:
                    done[groups] = tuning.tune(title, groups)
            return {title: done[groups] for title, groups in pieces.items()}

        # The search goes first where it can, so that a time budget is not spent before it starts.
        if tuner.when != "before":
            search = run_search(problem, problem.scorer(self.learner), self.searcher)
        methods = {name: tune(name, partition) for name, partition in baselines.items()}
        if tuner.when == "before":
            better = min(done.values(), key=lambda piece: piece.loss)
            search = run_search(problem, problem.scorer(better.learner), self.searcher)
        partition, given = search.result, isinstance(self.searcher, Given)
        if tuner.when == "joint" and not given:
            joint = tuning.tune("chosen", partition, vary=search.constraints)
            allowed = [done[p] for p in baselines.values() if search.constraints.allows(p)]
            best = min([*allowed, joint], key=lambda piece: piece.loss)
            partition, methods["chosen"] = Partition(best.groups), {"chosen": best}
        elif tuner.when == "before" and not given and partition not in done:
            loss = search.score([partition])[0].loss
            methods["chosen"] = {"chosen": better._replace(loss=loss, groups=partition)}
        else:
            methods["chosen"] = tune("chosen", partition)
        plans = {
            name: Plan(
                [
                    part
                    for piece in pieces.values()
                    for part in parts_of(piece.learner, piece.groups)
                ],
                tuning.validation(list(pieces.values())),
            )
            for name, pieces in methods.items()
        }
        prefixed = tuner.when == "after"
        tuned = {
            f"{title}: {name}" if prefixed else name: value
            for title, piece in methods["chosen"].items()
            for name, value in piece.settings.items()
        }
        return Selection(partition, plans, search, tuned, tuning.tables())


def _plans(search: Search) -> dict[str, Plan]:
    learner = search.scorer.learner
    partitions = {"chosen": search.result, **search.baselines}
    if not learner.targets_interact(search.problem.table.targets):
        # One fit serves all three, and rounding cannot pass for a difference between them.
        partitions = dict.fromkeys(partitions, search.baselines["global"])
    return {
        name: Plan(parts_of(learner, partition), search.validation(partition))
        for name, partition in partitions.items()
    }
