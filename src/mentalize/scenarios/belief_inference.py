"""From scenarios about beliefs and desires to their posteriors."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from mentalize.errors import InputError
from mentalize.observers.belief_posterior import BeliefPosterior, ScoredEpisode
from mentalize.observers.btom import BeliefAgent, Watcher
from mentalize.observers.trellis import ENDED, ImpossibleStep, Trellis
from mentalize.planning.choice import Choice
from mentalize.scenarios.agents import AgentRecipe, planned_agent, recipe_for
from mentalize.scenarios.scenario import Scenario
from mentalize.scenarios.settings import Parameters


def infer_beliefs(scenarios: Sequence[Scenario]) -> list[BeliefPosterior]:
    return _Batch(scenarios).posteriors()


def sweep_rationality(
    scenarios: Iterable[Scenario], values: Iterable[float]
) -> Iterator[list[BeliefPosterior]]:
    """`infer_all` at each value of β in turn, sharing all the work that doesn't depend on it."""
    batch = _Batch(list(scenarios))
    for value in values:
        yield batch.posteriors(Parameters(rationality=value).rationality)


class _Batch:
    """The episodes of some scenarios, grouped by the agent that they share."""

    def __init__(self, scenarios: Sequence[Scenario]) -> None:
        self._scenarios = scenarios
        groups: dict[tuple[AgentRecipe, Choice], list[tuple[int, int]]] = defaultdict(list)
        for number, scenario in enumerate(scenarios):
            for index, walk in enumerate(scenario.walks):
                recipe = recipe_for(scenario, walk.episode.world)
                groups[recipe, scenario.parameters.choice].append((number, index))
        self._groups = []
        for (recipe, choice), members in groups.items():
            agent = planned_agent(recipe)
            trellises = [_trellis(agent, scenarios[number], index) for number, index in members]
            self._groups.append((Watcher(agent, trellises), choice, members))

    def posteriors(self, rationality: float | None = None) -> list[BeliefPosterior]:
        scored, choices = {}, {}
        for watcher, written, members in self._groups:
            choice = written if rationality is None else Choice(rationality, written.lapse)
            scores = zip(members, watcher.trellises, watcher.log_likelihoods(choice), strict=True)
            for member, trellis, log_likelihood in scores:
                scored[member] = ScoredEpisode(watcher.agent, trellis, log_likelihood)
                choices[member[0]] = choice
        return [
            BeliefPosterior(
                scenario.objects,
                tuple(scenario.worlds),
                [scored[number, index] for index in range(len(scenario.walks))],
                choices[number],
                listed=scenario.episodes is not None,
            )
            for number, scenario in enumerate(self._scenarios)
        ]


def _trellis(agent: BeliefAgent, scenario: Scenario, index: int) -> Trellis:
    walk = scenario.walks[index]
    true_world = list(scenario.worlds).index(str(walk.episode.world))
    seen = np.append(walk.places, ENDED) if walk.finished else walk.places
    try:
        return agent.trellis(true_world, seen)
    except ImpossibleStep as error:
        field = (*scenario.field_of_episode(index), *walk.episode.field_of(error.step))
        raise InputError(error.cause, *field) from None
