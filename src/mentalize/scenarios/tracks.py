"""Recorded tracks, in real coordinates and at any times, laid on a map.

A track becomes the cells that it passes through, in order of time. Its pace plays no part, so the
answer doesn't depend on how often it was sampled. Between cells that are not neighbours, the agent
took the fewest steps that it could, unseen.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mentalize.arrays import Floats, Ints
from mentalize.errors import InputError
from mentalize.numerics import kernel, log_sum
from mentalize.observers import filter
from mentalize.observers.goals import UNEXPLAINED, GoalModel
from mentalize.observers.trellis import UNSEEN, exactly
from mentalize.scenarios.goal_inference import first_and_rest
from mentalize.scenarios.goal_models import goal_model, world_of
from mentalize.scenarios.goal_scenario import GoalScenario
from mentalize.scenarios.noise import noisy

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Tracks:
    """Points sorted by track and then by time."""

    ids: list[Any]
    first: Ints  # [track + 1]
    points: Floats  # [point, (x, y)]

    @classmethod
    def of(cls, table: pd.DataFrame) -> Tracks:
        """From a table with the columns id, time, x and y. A point with no x or y was not seen."""
        if missing := {"id", "time", "x", "y"} - set(table.columns):
            raise InputError(f"the table has no column {min(missing)!r}")
        track, ids = table["id"].factorize(use_na_sentinel=False)
        order = np.lexsort((table["time"].to_numpy(), track))
        points = table[["x", "y"]].to_numpy(dtype=float)[order]
        seen = ~np.isnan(points).any(axis=1)
        return cls(
            list(ids), track[order][seen].searchsorted(np.arange(len(ids) + 1)), points[seen]
        )

    def __iter__(self) -> Iterator[Floats]:
        return iter(np.split(self.points, self.first[1:-1]))


def infer_tracks(
    scenario: GoalScenario,
    tracks: Tracks | pd.DataFrame,
    *,
    cell_size: float = 1.0,
    origin: tuple[float, float] = (0.0, 0.0),
    y_up: bool = False,
    priors: Mapping[Any, Any] | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> pd.DataFrame:
    """A row for each track: `goal` (the likeliest, unless tied), and each one's `p(NAME)`.

    `origin` is the map's top left corner, or its bottom left with `y_up`. `priors` may give a
    track, by its id, its own weights for the goals. A point in a wall counts as not seen. A track
    that leaves the map, or that no goal explains, has a `problem` and no probabilities.
    """
    import pandas as pd

    if not 0 < cell_size < np.inf:
        raise InputError(f"should be above 0; found {cell_size}", "cell_size")
    tracks = tracks if isinstance(tracks, Tracks) else Tracks.of(tracks)
    follower, names = _Follower(scenario), list(scenario.goals)
    cells = np.floor((tracks.points - origin) / cell_size)
    if y_up:
        cells[:, 1] = scenario.map.height - 1 - cells[:, 1]
    on_map = np.min((cells >= 0) & (cells < (scenario.map.width, scenario.map.height)), axis=1)
    x, y = np.where(on_map, cells.T, 0).astype(np.int64)
    places = scenario.map.places[y, x]

    log_joint, rows = np.full((len(tracks.ids), len(names)), np.nan), []
    for track, name in enumerate(tracks.ids):
        span = slice(tracks.first[track], tracks.first[track + 1])
        own, steps, exact, problem = places[span], 0, False, ""
        try:
            if not on_map[span].all():
                point = tracks.points[span][on_map[span].argmin()]
                raise InputError(f"it leaves the map, at x = {point[0]:g}, y = {point[1]:g}")
            log_joint[track], steps, exact = follower.follow(
                own[own >= 0], (priors or {}).get(name)
            )
        except InputError as error:
            problem = error.cause
        rows.append((len(own), steps, exact, problem))
        progress(track + 1, len(tracks.ids))

    table = pd.DataFrame(
        rows, pd.Index(tracks.ids, name="id"), ["points", "steps", "exact", "problem"]
    )
    solved = ~np.isnan(log_joint[:, 0])
    log_evidence = np.where(
        solved, log_sum(np.nan_to_num(log_joint, neginf=-np.inf), axis=1), np.nan
    )
    shares = np.exp(log_joint - log_evidence[:, None])
    table.insert(0, "log_evidence", log_evidence)
    best = pd.Series(np.array(names)[shares.argmax(axis=1)], table.index, name="goal")
    best = best.where((shares > shares.max(axis=1, keepdims=True) - 1e-12).sum(axis=1) == 1)
    by_goal = pd.DataFrame(shares, table.index, [f"p({name})" for name in names])
    return pd.concat([best, by_goal, table], axis=1)


class _Follower:
    """Runs the filter on track after track, under one policy for the whole map."""

    def __init__(self, scenario: GoalScenario) -> None:
        self._scenario, self._world, self._model = (
            scenario,
            world_of(scenario),
            goal_model(scenario),
        )
        every = np.arange(self._world.n_states)
        self._policy = self._model.policy(every, every[:0])
        self._converged = self._model.agent.converged
        self._reweighed: dict[bytes, tuple[GoalModel, filter.Policy]] = {}
        self._visited = np.zeros((2, self._world.n_places), dtype=np.int64)

    def _with_prior(self, weights: bytes) -> tuple[GoalModel, filter.Policy]:
        if weights not in self._reweighed:
            model, policy = self._model.with_prior(np.frombuffer(weights)), self._policy
            redraw = policy.redraw._replace(log_prior=model.log_redraw)
            self._reweighed[weights] = model, replace(policy, redraw=redraw)
        return self._reweighed[weights]

    def follow(self, places: Ints, prior: Any) -> tuple[Floats, int, bool]:
        """log P(goal, track), the number of steps, and whether that is exact."""
        model, policy, grid = self._model, self._policy, self._scenario.map
        if not len(places):
            raise InputError("it has no point on the floor")
        if (distances := _distances(self._world.successors, places, self._visited)).min() < 0:
            there = list(grid.cell(places[distances.argmin()]))
            raise InputError(f"no way on the map leads to cell {there} from the point before it")
        path = np.full(distances.sum() + 1, UNSEEN)
        path[distances.cumsum()] = places
        if noise := self._scenario.parameters.noise:
            seen, whole = noisy(grid, [grid.cell(p) if p >= 0 else None for p in path], noise)
            start, chance, rest = first_and_rest(seen)
        else:
            start, chance, rest, whole = path[:1], np.ones(1), exactly(path[1:]), True
        if prior is not None:
            model, policy = self._with_prior(np.asarray(prior, dtype=float).tobytes())
        messages = np.log(chance)[:, None] + model.log_prior
        dynamics, start = model.agent.dynamics, self._world.entering(start)
        states, messages = filter.advance(dynamics, policy, 0, start, messages, rest)
        weights = model.by_goal(messages, policy.redraw.possible[states])
        weights = weights.reshape(len(states), model.agent.shape[0], -1)
        if weights.max() < UNEXPLAINED:
            raise InputError("no goal can be reached from where it is")
        return np.logaddexp.reduce(weights, axis=(0, 2)), len(path) - 1, whole and self._converged


@kernel
def _distances(successors: Ints, places: Ints, scratch: Ints) -> Ints:
    """The fewest steps to each place from the one before, or −1, by breadth-first search."""
    distances, depth, queue = np.zeros(len(places), dtype=np.int64), scratch[0], scratch[1]
    for index in range(1, len(places)):
        queue[0], depth[places[index - 1]], head, size = places[index - 1], 1, 0, 1
        while head < size and not depth[places[index]]:
            for there in successors[queue[head]]:
                if not depth[there]:
                    depth[there], queue[size] = depth[queue[head]] + 1, there
                    size += 1
            head += 1
        distances[index] = depth[places[index]] - 1
        for place in queue[:size]:
            depth[place] = 0
    return distances
