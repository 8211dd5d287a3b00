from tests.support import data


def test_people_are_predicted_with_one_stimulus_left_out(run):
    result = run("replicate", "doors-keys-gems", "--data", data("doors-keys-gems"), "--json").json
    r = {fit["model"]: fit["scores"]["goal"]["r"] for fit in result["fits"]}
    assert {len(fit["folds"]) for fit in result["fits"]} == {16}
    assert r["changing-goal"] >= 0.86
    assert r["changing-goal, myopic"] > 0.904
    assert round(result["authors_r"], 3) == 0.891


def test_a_damaged_stimulus_names_its_line(run, write, tmp_path):
    write("stimuli.jsonl", '\n{"stimulus": 1}\n')
    assert run("replicate", "doors-keys-gems", "--data", tmp_path).refused("line 2", "map")
