import subprocess
import sys

from nbformat.v4 import new_code_cell, new_notebook

from coursekit.outputs import merge_streams, text_outputs
from coursekit.run import execute, side_by_side
from tests import ROOT

LONG_WORK = """
import time, ipykernel
from helpers.progress import progress
for _ in progress(range(3), "Waiting"):
    time.sleep(0.55)
"""


def test_a_script_whose_output_is_kept_shows_no_bar_whatever_it_imports():
    run = subprocess.run([sys.executable, "-c", LONG_WORK], capture_output=True, check=True)
    assert run.stdout == run.stderr == b""


def test_a_notebook_shows_a_bar_and_stores_nothing_of_it(tmp_path):
    notebook = new_notebook(cells=[new_code_cell(LONG_WORK)])
    [ran] = side_by_side(lambda *where: execute(notebook, *where), [tmp_path / "a.ipynb"], ROOT)
    assert [output.output_type for output in ran.cells[0].outputs] == ["display_data"]
    assert text_outputs(ran.cells[0]) == merge_streams(ran.cells[0].outputs) == []
