"""Files as the first release saved them. Never remake them: every release must open them."""

import json
from pathlib import Path

import pytest

import mentalize

SAVED = Path(__file__).with_name("version_1")


def test_scenarios_and_models_keep_their_meaning():
    lunch, errand, story = (
        mentalize.load(SAVED / f"{name}.yaml") for name in ("lunch", "errand", "mother_and_son")
    )
    assert mentalize.infer(lunch).log_evidence == pytest.approx(-7.181509)
    assert list(mentalize.infer(errand).marginals) == ["goal", "cost of m", "reward of c"]
    assert mentalize.explain(story).log_joint == pytest.approx(-2.345910)


def test_a_result_opens_whole():
    path = SAVED / "comparison.json"
    assert json.loads(path.read_text()).items() <= mentalize.load(path).to_dict().items()
