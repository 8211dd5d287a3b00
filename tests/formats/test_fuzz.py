"""Damaged files either load and answer, or raise the one error for bad input."""

import re
from contextlib import suppress
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import mentalize
from mentalize.formats.dimacs import read_graph
from mentalize.formats.loading import load_evidence
from mentalize.formats.moving_ai import read_map
from tests.formats.test_network_files import BIF, UAI, XML
from tests.support import EXAMPLES

ODD = [
    *["", " ", "\n", "0", "1", "-1", "2.5", "1e999", "nan", "9" * 30, "9" * 5000, "null", "true"],
    *[
        "[]",
        "{}",
        "[[1]]",
        "{a: b}",
        "*",
        "any",
        "é",
        "²",
        "\0",
        '"',
        ":",
        ",",
        ";",
        "#",
        "uniform",
    ],
]


def infer(path):
    mentalize.infer(mentalize.load(path)).to_dict()


def explain(path):
    mentalize.explain(mentalize.load(path)).to_dict()


def example(name):
    return re.sub(r"# .*", "", (EXAMPLES / name).read_text())


def rate(path):
    mentalize.Study(
        mentalize.load(EXAMPLES / "study.yaml").scenarios, mentalize.load_ratings(path)
    ).means()


def follow(path):
    mentalize.infer_tracks(mentalize.load(EXAMPLES / "corridor.yaml"), mentalize.load_tracks(path))


CASES = {
    "a.bif": (BIF, explain),
    "a.uai": (UAI, explain),
    "a.xml": (XML, explain),
    "a.evid": (
        "2 0 1 1 0",
        lambda path: load_evidence(path, mentalize.Network.markov({"a": "xy", "b": "xy"}, [])),
    ),
    "a.pomdp": (
        example("library.pomdp"),
        lambda path: mentalize.plan(mentalize.load(path), time_limit=0),
    ),
    "a.clq": ("p edge 3 2\ne 1 2\ne 2 3\n", read_graph),
    "a.map": ("type octile\nheight 2\nwidth 2\nmap\n.@\n..\n", read_map),
    "bip.yaml": (example("mother_and_son.yaml"), explain),
    "lunch.yaml": (
        example("lunch.yaml")
        + "parameters: {rewards: [0, 9], miss: 0.1}\npriors: {worlds: {L: 1, M: 1, N: 0}}",
        infer,
    ),
    "errand.yaml": (
        example("errand.yaml") + "vias: [[0, 1], A]\npriors: {goals: {A: 1, B: 2}}",
        infer,
    ),
    "corridor.yaml": (
        example("corridor.yaml") + "parameters: {noise: 0.5}\nmodel: subgoals",
        infer,
    ),
    "library.yaml": (
        example("library.yaml").replace("library.pomdp", str(EXAMPLES / "library.pomdp")),
        infer,
    ),
    "study.yaml": (
        example("study.yaml").replace("ratings: ratings.csv", "folds: {a: [north]}"),
        mentalize.load,
    ),
    "ratings.csv": ("id,trial,step,A,B\n1,north,1,2,3\n2,north,,4,NA\n", rate),
    "tracks.csv": (example("walks.csv"), follow),
}


@pytest.mark.parametrize("name", CASES)
@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 2**32).map(Random))
def test_damage_raises_nothing_but_an_input_error(write, name, random):
    text, use = CASES[name]
    pieces = re.findall(
        r"\[[^\[\]\n]*\]|\{[^{}\n]*\}|[\w.]+|\W" if random.random() < 0.5 else r"[\w.]+|\W", text
    )
    solid = [index for index, piece in enumerate(pieces) if piece != " "]
    for _ in range(random.randint(1, 2)):
        pieces[random.choice(solid)] = random.choice(ODD if random.random() < 0.7 else pieces)
    with suppress(mentalize.InputError):
        use(write(name, "".join(pieces)))
