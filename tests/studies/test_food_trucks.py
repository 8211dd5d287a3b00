import hashlib
import json
import socket
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import loadmat

from mentalize import InputError, infer_all
from mentalize.scenarios.scenario import PRESET
from mentalize.studies.food_trucks import load_ratings, ratings, replication, trials
from tests.support import data


def test_the_stimuli_are_the_authors():
    theirs = [
        json.loads(line) for line in data("food-trucks/trials.jsonl").read_text().splitlines()
    ]
    assert len(trials()) == len(theirs) == 78
    for ours, trial in zip(trials(), theirs, strict=True):
        assert (ours.number, ours.irrational) == (trial["trial"], trial["irrational"])
        written = ours.scenario.model_dump(mode="json")
        assert {key: written[key] for key in trial["scenario"]} == trial["scenario"]


@pytest.mark.parametrize(
    ("model", "name"), [("btom", "btom"), ("truebel", "truebelief"), ("nocost", "nocost")]
)
def test_every_trial_matches_the_authors_predictions(model, name):
    theirs = loadmat(data(f"food-trucks/authors/{name}_results_complete.mat"))
    for index, ours in enumerate(replication.predict((model, "grid", 0.0))):
        assert_allclose(ours.desires, theirs["desire_model"][..., index].T, atol=2e-3)
        assert_allclose(ours.beliefs, theirs["belief_model"][..., index].T, atol=2e-3)


def test_the_exact_planner_matches_the_reference():
    reference = pd.read_csv(data("food-trucks/exact_planner.csv"), index_col="trial")
    posteriors = infer_all(trial.scenario for trial in trials())
    ours = [[*p.expected_rewards, *p.expected_belief, p.log_evidence] for p in posteriors]
    assert_allclose(ours, reference, atol=1e-5)


def test_the_published_correlations_come_out(run):
    result = run("replicate", "food-trucks", "--data", data("food-trucks"), "--json").json
    fits = {(fit["model"], fit["trials"]): fit for fit in result["fits"]}
    for key, expected in {
        ("btom-grid", 73): (0.908, 0.783),
        ("truebel", 73): (0.719, -0.022),
        ("nocost", 73): (0.751, 0.103),
        ("btom-grid", 54): (0.869, 0.737),
        ("truebel", 54): (0.730, 0.088),
        ("nocost", 54): (0.873, 0.126),
        ("btom-exact", 73): (0.909, 0.773),
    }.items():
        assert_allclose([fits[key]["desire_r"], fits[key]["belief_r"]], expected, atol=0.002)
    assert [fits["btom-grid", n]["rationality"] for n in (73, 54)] == [2.5, 1.5]
    sizes = {subset["name"]: subset["trials"] for subset in result["subsets"]}
    assert (sizes["irrational"], sizes["stops midway"]) == (5, 24)


def test_noobs_matches_an_independent_implementation():
    people = load_ratings(data("food-trucks"))
    rational = [not trial.irrational for trial in trials()]
    model = next(p for p in replication.predict(("noobs", "exact", 0.0)) if p.rationality == 2.5)
    pairs = [(model.desires, people.mean_desires), (model.beliefs, people.mean_beliefs)]
    found = [np.corrcoef(a[rational].ravel(), b[rational].ravel())[0, 1] for a, b in pairs]
    assert_allclose(found, [0.542, 0.402], atol=0.002)


def test_the_hash_is_that_of_the_published_file():
    content = data("food-trucks/authors/human_data.mat").read_bytes()
    assert hashlib.sha256(content).hexdigest() == ratings.SHA256


@pytest.fixture
def served(tmp_path, write, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    write("ratings", "content")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/ratings"
        server.shutdown()


def test_a_download_is_kept(served, tmp_path):
    fetched = ratings.download(served, hashlib.sha256(b"content").hexdigest(), tmp_path / "cache")
    assert fetched.read_text() == "content"


def test_a_download_with_the_wrong_hash_is_dropped(served, tmp_path):
    with pytest.raises(InputError, match="hash differs"):
        ratings.download(served, "0" * 64, tmp_path / "cache")
    assert not list((tmp_path / "cache").iterdir())


def test_no_server_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"cannot download.*--data"):
            ratings.download(f"http://127.0.0.1:{deaf.getsockname()[1]}/", "0" * 64, tmp_path)


def test_the_preset_predicts_held_out_ratings_better_than_the_published_model(run):
    arguments = "--data", data("food-trucks"), "--cross-validate", "--json"
    result = run("replicate", "food-trucks", *arguments).json
    held = {
        fit["model"]: (fit["desire_r"], fit["belief_r"])
        for fit in result["fits"]
        if fit["held_out"]
    }
    assert_allclose(held["btom-exact"], [0.902, 0.763], atol=0.002)
    assert held["preset"][0] >= 0.91
    assert held["preset"][1] >= 0.85
    assert all(own["interval"][0] > 0 for own in result["held_out"]["differences"])
    preset = result["held_out"]["fits"][0]
    assert len(preset["folds"]) == 7
    for name, fitted in preset["parameters"].items():
        assert PRESET[name] == pytest.approx(fitted["value"], rel=0.1)
