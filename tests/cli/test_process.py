"""What only a process of its own can show."""

import gzip
import io
import signal
import subprocess
import sys
import time
import zipfile

import pytest

from tests.support import EXAMPLES

COMMAND = [sys.executable, "-m", "mentalize"]
posix_only = pytest.mark.skipif(
    sys.platform != "linux", reason="it uses Linux's limits and signals"
)


def workbook_bomb():
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", b" " * 60_000_000)
    return content.getvalue()


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
ENTITIES = "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};">' for n in range(40))
TRACKS = ["tracks", EXAMPLES / "corridor.yaml"]
BOMBS = {
    "aliases.yaml": (["infer"], lambda: ALIASES, "aliases repeat"),
    "nested.yaml": (["infer"], lambda: "a: " + "[" * 100_000, "nested"),
    "nested.json": (["infer"], lambda: "[" * 500_000, "nested"),
    "spaces.bif.gz": (["explain"], lambda: gzip.compress(b" " * 10**6) * 5000, "limit"),
    "spaces.csv.gz": (TRACKS, lambda: gzip.compress(b" " * 10**6) * 5000, "limit"),
    "spaces.xlsx": (TRACKS, workbook_bomb, "limit"),
    "entities.xml": (
        ["explain"],
        lambda: f'<!DOCTYPE BIF [<!ENTITY e0 "x">{ENTITIES}]><BIF>&e40;</BIF>',
        "entities",
    ),
    "nested.xml": (["explain"], lambda: "<BIF>" * 100_000, "nested"),
    "header.uai": (["explain"], lambda: "MARKOV 2 900000 900000 1 2 0 1 810000000000", "GB"),
    "header.pomdp": (["plan"], lambda: "discount: 0.9 states: 99999999999", "limit"),
    "header.clq": (["reduce", "clique", "-k", "3"], lambda: "p edge 999999999 1", "5,000"),
}


@posix_only
@pytest.mark.parametrize("name", BOMBS)
def test_bombs_are_refused_within_2_gb_and_10_seconds_of_work(write, name):
    arguments, content, cause = BOMBS[name]
    capped = ["sh", "-c", 'ulimit -v 2000000; ulimit -t 10; OPENBLAS_NUM_THREADS=1 exec "$@"', "sh"]
    process = subprocess.run(
        [*capped, *COMMAND, *arguments, write(name, content())], capture_output=True, text=True
    )
    assert process.returncode == 2, process.stderr
    assert name in process.stderr
    assert cause in process.stderr


ENDLESS_KERNEL = """
import sys, numba, mentalize.cli
@numba.njit("f8(f8)", nogil=True)
def forever(x):
    while x > 0:
        x = x / 2 + 1
    return x
mentalize.cli.run = lambda arguments: (print("in", flush=True), forever(1.0))
mentalize.cli.main()
"""


@posix_only
def test_ctrl_c_stops_a_kernel_that_would_never_return():
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", ENDLESS_KERNEL], **options) as process:
        try:
            process.stdout.readline()
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1].strip() == "Stopped."
        finally:
            process.kill()
    assert process.returncode == 130


@posix_only
def test_ctrl_c_leaves_no_traceback_and_no_part_of_a_result(tmp_path):
    kept, result = tmp_path / "kept.jsonl", tmp_path / "fit.json"
    arguments = [
        "fit",
        EXAMPLES / "study.yaml",
        "--grid",
        "100000",
        "--checkpoint",
        kept,
        "-o",
        result,
    ]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not kept.exists():
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert list(tmp_path.iterdir()) == [kept]
