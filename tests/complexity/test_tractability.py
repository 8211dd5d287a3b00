import numpy as np
import pytest

from mentalize import Network, tractability
from mentalize.complexity.decomposition import is_decomposition
from mentalize.complexity.families import random_model
from tests.support import EXAMPLES


def test_the_papers_example(run):
    report = run("tractability", EXAMPLES / "mother_and_son.yaml", "--json").json
    assert [report[key] for key in ("actions", "goals", "values")] == [3, 2, 3]  # its Table 2
    assert (report["decomposition_width"], report["decomposition_valid"]) == (4, True)
    assert report["log_joint"] == pytest.approx([np.log(0.4 * 0.5 * 0.7 * 0.9 * 0.8 * 0.95)] * 2)
    assert report["posterior"][0] > 0.5
    assert (report["result_4"], report["result_5"]) == (True, False)
    for solver in report["solvers"]:
        assert 0 < solver["work"] <= round(10 ** solver["log10_needed"])


def test_result_5_goes_by_the_joint():
    names = [f"v{n}" for n in range(40)]
    network = Network.bayesian(dict.fromkeys(names, "ab"), dict.fromkeys(names, ([], [0.01, 0.99])))
    report = tractability(network)
    assert (report.result_4, report.result_5) == (False, True)
    work = {solver.method: solver for solver in report.solvers}
    assert work["enumeration"].outcome.startswith("skipped")
    assert work["threshold"].work <= 2 * len(names) + 1


def test_a_hard_instance_gets_bounds():
    report = tractability(random_model(90, 4, 270, reach=90, n_states=2, seed=0), time_limit=0.2)
    assert report.log_joint[0] < report.log_joint[1]
    assert report.induced_width > 20
    assert "memory" in report.solvers[1].outcome


def test_what_is_no_decomposition_is_told_from_one():
    edges = [set("ab"), set("bc"), set("cd")]
    assert is_decomposition(edges, edges)
    assert not is_decomposition(edges, [*edges, set("ac")])
    assert not is_decomposition(edges, [set("e")])
    assert not is_decomposition([set("ab"), set("cd"), set("bc")], edges)


def test_the_replication(run):
    result = run("replicate", "tractability", "--json").json
    assert [example["cliques"] for example in result["examples"]] == [["ABC"], ["ABC"]]
    assert [[cell.split()[0] for cell in row.values()] for row in result["table_3"].values()] == [
        ["NP-hard", "intractable", "intractable", "tractable"],
        ["intractable", "intractable", "intractable", "tractable"],
        ["open", "tractable", "open", "tractable"],
        ["open", "tractable", "open", "tractable"],
    ]
    assert result["table_4"]["2ⁿ"]["50"] / (365 * 86400) == pytest.approx(85_684 / 24, rel=1e-3)
    assert result["table_4"]["g=2, p=0.6"]["500"] * 500 == pytest.approx(37, abs=0.5)
    by_length = [m["work"] for m in result["measurements"] if m["varied"] == "|A|"]
    assert len({work["enumeration"] for work in by_length}) == 1
