"""Our bounds after 10 s, beside those that SARSOP reached in 10 s on this kind of machine.

python -m benchmarks.pomdp
"""

import mentalize
from benchmarks.measure import DATA
from tests.planning.test_point_based import REFERENCE

if __name__ == "__main__":
    for name, (low, high) in REFERENCE.items():
        found = mentalize.plan(mentalize.load(DATA / "pomdp" / name), time_limit=10)
        print(
            f"{name}: {found.lower:.6g} to {found.upper:.6g} in {found.seconds:.1f} s; "
            f"reference {low:g} to {high:g}",
            flush=True,
        )
