from itertools import combinations

import networkx as nx
import pytest

from mentalize import reduce_clique
from mentalize.formats.dimacs import read_graph
from tests.support import data

PUBLISHED = {
    **{"johnson8-2-4": 4, "hamming6-4": 4, "c-fat200-1": 12},
    **{"brock200_2": 12, "keller4": 11, "MANN_a9": 16},
}
FIGURE_4 = "c the paper's graph\np edge 5 6\ne 1 2\ne 1 3\ne 2 3\ne 2 4\ne 3 5\ne 4 5\n"


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(("n", "p"), [(1, 0), (3, 0), (5, 1), (9, 0.3), (20, 0.7), (70, 0.4)])
def test_both_reductions_agree_with_networkx(n, p, binary):
    graph = nx.gnp_random_graph(n, p, seed=n)
    size, joined = max(map(len, nx.find_cliques(graph))), nx.to_numpy_array(graph)
    found = reduce_clique(joined, size, binary=binary).solve().clique
    assert len(set(found)) == size
    assert all(graph.has_edge(u - 1, v - 1) for u, v in combinations(found, 2))
    assert set(found) <= {vertex + 1 for vertex in graph}
    larger = reduce_clique(joined, size + 1, binary=binary)
    assert (larger.solve().clique, larger.solve().proven) == (None, True)
    assert larger.model.steps == size + (size + 1) * size // 2


@pytest.mark.parametrize(("name", "size"), PUBLISHED.items())
def test_the_published_cliques_are_found(run, name, size):
    path = data("graphs", f"{name}.clq")
    clique = run("reduce", "clique", path, "-k", size, "--solve", "--json").json["clique"]
    assert len(set(clique)) == size
    assert all(read_graph(path)[u - 1, v - 1] for u, v in combinations(clique, 2))


@pytest.mark.parametrize("name", ["model.yaml", "model.json"])
def test_a_saved_reduction_is_solved_by_explain(run, write, tmp_path, name):
    run("reduce", "clique", write("graph.clq", FIGURE_4), "-k", 3, "-o", tmp_path / name)
    found = run("explain", tmp_path / name, "--json").json
    assert found["assignment"] == {"G1": "1", "G2": "2", "G3": "3"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (FIGURE_4[:-6], ["cut short"]),
        (FIGURE_4.replace("4 5", "4 6"), ["line 8", "1 to 5"]),
        ("p edge 99999999999 0\n", ["line 1", "5,000"]),
        ("e 1 2\n", ["line 1", "`p`"]),
    ],
)
def test_a_bad_graph_is_refused(run, write, text, words):
    assert run("reduce", "clique", write("bad.clq", text), "-k", 2).refused("bad.clq", *words)
