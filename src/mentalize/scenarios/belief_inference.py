"""From scenarios about beliefs and desires to their posteriors."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from mentalize.errors import InputError
from mentalize.limits import memory_budget
from mentalize.observers import sampling
from mentalize.observers.belief_posterior import BeliefPosterior
from mentalize.observers.btom import BeliefAgent, Watcher
from mentalize.observers.hypotheses import Hypotheses
from mentalize.observers.scored import Block, ScoredEpisode, Seen
from mentalize.observers.stage import Stage
from mentalize.observers.trellis import ENDED, ImpossibleStep
from mentalize.planning.choice import Choice
from mentalize.scenarios.agents import (
    AgentRecipe,
    agent_under,
    bytes_to_plan,
    planned_agent,
    recipe_for,
    stage_of,
    world_prior,
)
from mentalize.scenarios.scenario import Scenario
from mentalize.scenarios.settings import Parameters

_MOST_LISTED = 1_400_000_000  # bytes of values, which take some seconds to plan
_WORTH_A_THREAD = 2_000_000


def infer_beliefs(scenarios: Sequence[Scenario]) -> list[BeliefPosterior]:
    return _Batch(scenarios).posteriors()


def sweep_rationality(
    scenarios: Iterable[Scenario], values: Iterable[float]
) -> Iterator[list[BeliefPosterior]]:
    """`infer_all` at each β in turn, sharing the work that doesn't depend on it."""
    batch = _Batch(list(scenarios))
    for value in values:
        yield batch.posteriors(Parameters(rationality=value).rationality)


class _Batch:
    """The episodes of some scenarios, grouped by the agent that they share."""

    def __init__(self, scenarios: Sequence[Scenario]) -> None:
        self._scenarios = scenarios
        self._recipes = [[recipe_for(s, walk.episode.world) for walk in s.walks] for s in scenarios]
        self._seen: list[list[Seen]] = []
        self._sampled: set[int] = set()
        groups: dict[tuple[AgentRecipe, Choice], list[tuple[int, int]]] = defaultdict(list)
        stages, samples = cache(stage_of), cache(is_sampled)
        for number, (scenario, recipes) in enumerate(zip(scenarios, self._recipes, strict=True)):
            if samples(recipes[0], scenario.parameters.hypotheses):
                self._sampled.add(number)
            else:
                for index, recipe in enumerate(recipes):
                    groups[recipe, scenario.choice].append((number, index))
        agents = {recipe: planned_agent(recipe) for recipe, _ in groups}
        for scenario, recipes in zip(scenarios, self._recipes, strict=True):
            self._seen.append([_seen(stages(r), scenario, n) for n, r in enumerate(recipes)])
        self._groups = [
            (
                Watcher(agents[recipe], [self._seen[n][i].trellis for n, i in members]),
                choice,
                members,
            )
            for (recipe, choice), members in groups.items()
        ]

    def posteriors(self, rationality: float | None = None) -> list[BeliefPosterior]:
        def chosen(written: Choice) -> Choice:
            return written if rationality is None else replace(written, rationality=rationality)

        scored: dict[tuple[int, int], ScoredEpisode] = {}
        for watcher, written, members in self._groups:
            agent = watcher.agent
            for (n, i), table in zip(
                members, watcher.log_likelihoods(chosen(written)), strict=True
            ):
                scored[n, i] = ScoredEpisode(
                    self._seen[n][i],
                    agent.hypotheses,
                    partial(_itself, agent),
                    table,
                    agent.plan.converged,
                    self._scenarios[n].parameters.sharpness,
                )
        posteriors = []
        for number, scenario in enumerate(self._scenarios):
            choice, n_episodes = chosen(scenario.choice), len(scenario.walks)
            if number in self._sampled:
                blocks = _sample(scenario, self._recipes[number], self._seen[number], choice)
            else:
                blocks = [Block([scored[number, index] for index in range(n_episodes)])]
            names = scenario.objects, tuple(scenario.worlds), tuple(scenario.spots)
            posteriors.append(BeliefPosterior(scenario, *names, blocks, choice, n_episodes - 1))
        return posteriors


def is_sampled(recipe: AgentRecipe, wish: str) -> bool:
    if wish != "auto" or recipe.planner == "grid":
        return wish == "sample"
    size = bytes_to_plan(recipe, recipe.space.n_beliefs, recipe.space.n_desires)
    return size > min(_MOST_LISTED, 0.7 * memory_budget())


def _itself(agent: BeliefAgent) -> BeliefAgent:
    return agent


def _sample(
    scenario: Scenario, recipes: list[AgentRecipe], seen: list[Seen], choice: Choice
) -> list[Block]:
    def score(index: int, hypotheses: Hypotheses) -> ScoredEpisode:
        agent = (make := partial(agent_under, recipes[index], hypotheses))()
        (table,) = Watcher(agent, [seen[index].trellis]).log_likelihoods(choice)
        return ScoredEpisode(
            seen[index], hypotheses, make, table, agent.plan.converged, parameters.sharpness
        )

    spaces, parameters = [recipe.space for recipe in recipes], scenario.parameters
    size = bytes_to_plan(recipes[0], len(spaces[0].beliefs) or sampling.BELIEFS, sampling.DESIRES)
    workers = 1 if size < _WORTH_A_THREAD else max(1, min(8, memory_budget() // (2 * size)))
    return sampling.sample_blocks(spaces, score, parameters.seed, parameters.effort, workers)


def _seen(stage: Stage, scenario: Scenario, index: int) -> Seen:
    walk = scenario.walks[index]
    worlds, log_prior = world_prior(scenario, walk.episode.world)
    places = np.append(walk.places, ENDED) if walk.finished else walk.places
    try:
        return Seen(stage.trellis(worlds, places), worlds, log_prior, walk.finished)
    except ImpossibleStep as error:
        field = (*scenario.field_of_episode(index), *walk.episode.field_of(error.step))
        raise InputError(error.cause, *field) from None
