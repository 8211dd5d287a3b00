"""The queries on a factor graph, and the choice of a solver for each."""

import heapq
from collections.abc import Collection
from dataclasses import replace
from itertools import count

import numpy as np

from mentalize.deadline import Deadline, OutOfTime
from mentalize.networks.branching import BranchAndBound
from mentalize.networks.elimination import eliminate, extend, require_room, without_barren
from mentalize.networks.enumeration import enumerate_all
from mentalize.networks.factors import FactorGraph
from mentalize.networks.ordering import ENTRIES_PER_SECOND, Order, good_order, greedy_order
from mentalize.networks.outcome import TOLERANCE, Method, Outcome, Scored
from mentalize.networks.threshold import threshold_search

_FEW_ASSIGNMENTS = 4096
_LITTLE_WORK = 2_000_000
_SMALL_MESSAGE = 100_000


def maximise(
    graph: FactorGraph,
    deadline: Deadline,
    top: int = 1,
    floor: float = -np.inf,
    method: Method | None = None,
) -> Outcome:
    """The `top` best assignments among those that score above `floor`."""
    if method is None and graph.entries(graph.free) <= _FEW_ASSIGNMENTS:
        method = "enumeration"
    if method is None:
        return _by_best_means(graph, top, floor, deadline)
    if method == "branch-and-bound":
        return BranchAndBound(graph, top, floor).run(deadline)
    if method == "elimination":
        require_room(order := good_order(graph, graph.free, deadline))
        outcome = _by_elimination(graph, order, top, floor, deadline)
    else:
        solver = enumerate_all if method == "enumeration" else threshold_search
        outcome = solver(graph, top, floor, deadline)
    if outcome.proven:
        return outcome
    # Those solvers may have little to show when stopped, and one slice of search is quick.
    glance = BranchAndBound(graph, top, floor).run(deadline)
    best = max(outcome.best, glance.best, key=lambda found: [scored.score for scored in found])
    return replace(outcome, best=best, bound=min(outcome.bound, glance.bound))


def _by_best_means(graph: FactorGraph, top: int, floor: float, deadline: Deadline) -> Outcome:
    """Elimination has a known cost. Where that is high, search gets a share of it to do better."""
    order = greedy_order(graph, graph.free, _SMALL_MESSAGE)
    if order.complete and order.work <= _LITTLE_WORK:
        return _by_elimination(graph, order, top, floor, Deadline())
    search = BranchAndBound(graph, top, floor)
    outcome = search.run(deadline.within(0.1))
    if outcome.proven or deadline.passed:
        return outcome
    order = good_order(graph, graph.free, deadline)
    seconds = order.work / ENTRIES_PER_SECOND if order.fits else np.inf
    outcome = search.run(deadline.within(seconds / 3 if seconds < deadline.left else np.inf))
    if outcome.proven or deadline.passed:
        return outcome
    eliminated = _by_elimination(graph, order, top, floor, deadline)
    return eliminated if eliminated.proven else outcome


def _by_elimination(
    graph: FactorGraph, order: Order, top: int, floor: float, deadline: Deadline
) -> Outcome:
    try:
        rest, buckets = eliminate(graph, order.variables, deadline)
    except OutOfTime:
        return Outcome([], np.inf, False, "elimination", 0)
    peak = rest.score([])
    found = extend(buckets, [Scored(peak, [0] * len(graph.sizes))], top) if peak > floor else []
    found = [scored for scored in found if scored.score > floor + TOLERANCE]
    return Outcome(found, max(peak, floor), True, "elimination", order.work)


def maximise_marginal(
    graph: FactorGraph,
    asked: Collection[int],
    deadline: Deadline,
    top: int = 1,
    floor: float = -np.inf,
    method: Method | None = None,
) -> Outcome:
    """Marginal MAP: the best assignments to `asked`, with the other variables summed out."""
    summed = set(graph.free) - set(asked)
    if not summed:
        return maximise(graph, deadline, top, floor, method)
    graph = without_barren(graph, summed)
    summed &= set(graph.free)
    order = good_order(graph, summed, deadline)
    if order.fits and order.work <= max(ENTRIES_PER_SECOND * min(deadline.left, 5), _LITTLE_WORK):
        rest, _ = eliminate(graph, order.variables, Deadline(), summed)
        return maximise(rest, deadline, top, floor, method)
    return search_marginal(graph, summed, deadline, top, floor)


def search_marginal(
    graph: FactorGraph, summed: set[int], deadline: Deadline, top: int, floor: float
) -> Outcome:
    """Marginal MAP where summing first would link too many of the asked variables.

    Eliminating in any order bounds the answer from above (Park & Darwiche 2003), and gives it
    once every asked variable is set. The search dives from the most promising branch left.
    """
    require_room(order := good_order(graph, graph.free, deadline))
    asked = [variable for variable in reversed(order.variables) if variable not in summed]
    tie = count()

    def branch(
        values: tuple[int, ...], deadline: Deadline = deadline
    ) -> tuple[float, int, tuple[int, ...]]:
        given = dict(zip(asked, values, strict=False))
        left = [variable for variable in order.variables if variable not in given]
        rest, _ = eliminate(graph.given(given), left, deadline, summed)
        return -rest.score([]), next(tie), values

    best: list[Scored] = []
    heap: list[tuple[float, int, tuple[int, ...]]] = []
    node, cutoff = (-np.inf, -1, tuple[int, ...]()), floor + TOLERANCE
    try:
        node = branch(())
        while -node[0] > cutoff:
            while len(node[2]) < len(asked) and -node[0] > cutoff:
                size = graph.sizes[asked[len(node[2])]]
                node, *others = sorted(branch((*node[2], value)) for value in range(size))
                for other in others:
                    heapq.heappush(heap, other)
            if -node[0] > cutoff:
                given = dict(zip(asked, node[2], strict=True))
                best.append(Scored(-node[0], [given.get(v, 0) for v in range(len(graph.sizes))]))
                best = sorted(best, reverse=True)[:top]
                cutoff = best[-1].score + TOLERANCE if len(best) == top else cutoff
            node = heapq.heappop(heap) if heap else (np.inf, -1, ())
    except OutOfTime:
        if not best and (guess := maximise(graph, Deadline(0.2)).best):  # cut down to `asked`
            given = {variable: guess[0].values[variable] for variable in asked}
            score = -branch(tuple(given.values()), Deadline())[0]
            best = [Scored(score, [given.get(v, 0) for v in range(len(graph.sizes))])] * (
                score > cutoff
            )
        bound = max([-min([node, *heap])[0], *(scored.score for scored in best)])
        return Outcome(best, bound, False, "branch-and-bound", next(tie))
    return Outcome(best, best[0].score if best else floor, True, "branch-and-bound", next(tie))
