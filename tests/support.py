"""Paths and helpers that tests in several rooms use."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
DATA = ROOT.parent / "shared" / "data"


def data(*parts):
    """A file of the reference data, which is other people's and lies beside the repository."""
    if not DATA.is_dir():
        pytest.skip("the reference data is not in ../shared/data")
    return DATA.joinpath(*parts)
