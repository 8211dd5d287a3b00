import numpy as np
import pandas as pd
import pytest

from mentalize import load
from tests.support import EXAMPLES

STUDY, RATINGS = ((EXAMPLES / name).read_text() for name in ("study.yaml", "ratings.csv"))
LONG = pd.read_csv(EXAMPLES / "ratings.csv").drop(index=[4, 30])


def wide(rows, columns, separator=": "):
    table = LONG.pivot(index=rows, columns=columns, values="rating")
    table.columns = [separator.join(map(str, np.atleast_1d(name))) for name in table.columns]
    return table.reset_index()


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "table",
    [
        LONG[::-1]
        .rename(columns={"participant": "Subject ID", "rating": "Response"})
        .assign(age=20),
        LONG.drop(columns="question").assign(trial=LONG["trial"].str.upper()),
        wide(["participant", "trial"], ["item"]),
        wide(["participant", "trial"], ["question", "item"], "_"),
        wide(["participant"], ["trial", "item"]),
        wide(["trial", "item"], ["participant"]),
    ],
)
def test_long_and_wide_tables_give_the_same_study(write, tmp_path, table, ending):
    LONG.to_csv(tmp_path / "ratings.csv", index=False)
    if ending == "csv":
        write(
            "other.csv",
            "Pilot ratings\n\n" + table.to_csv(index=False, sep=";", decimal=",", na_rep="NA"),
        )
    else:
        table.to_excel(tmp_path / "other.xlsx", index=False, startrow=2, startcol=1)
    clean = load(write("a.yaml", STUDY))
    other = load(write("b.yaml", STUDY.replace(": ratings.csv", f": other.{ending}")))
    assert other.cells == clean.cells
    assert np.isnan(clean.ratings).sum() == 2
    np.testing.assert_array_equal(other.ratings, clean.ratings)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("9,nroth,goal,A,3", ["unknown trial 'nroth'"]),
        ("1,north,goal,B,3", ["row 3 too"]),
        ("9,north,goal,A,8", ["off the `scale`", "1 to 7"]),
        ("9,north,goal,Z,3", ["unknown item 'Z'"]),
        ("9,north,goal,A,high", ["'high'"]),
    ],
)
def test_a_fault_names_its_row(run, write, row, words):
    write("ratings.csv", RATINGS + row + "\n")
    line = RATINGS.count("\n") + 1
    assert run("fit", write("study.yaml", STUDY)).refused(f"ratings.csv, line {line}", *words)


def test_trials_may_be_files(write):
    for name in ("one", "two"):
        write(f"trial {name}.yaml", (EXAMPLES / "lunch.yaml").read_text())
    assert load(write("study.yaml", "trials: trial *.yaml")).trials == ["trial one", "trial two"]


def test_simulated_ratings_never_replace_a_file(run, write):
    path = write("real.csv", "precious")
    assert run("rate", EXAMPLES / "study.yaml", "-o", path).refused("exists")
    assert path.read_text() == "precious"
