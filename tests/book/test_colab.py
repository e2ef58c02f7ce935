"""The Colab cell, in a kernel that has Colab's versions of the libraries and has loaded some."""

import json
import os
import subprocess
import sys

import nbformat
import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

from coursekit.editions import Repository, for_colab
from tests import ROOT
from tests.book import BOOK, git

# From pip-freeze.txt in the repository googlecolab/backend-info, as of August 2026.
COLAB = """beautifulsoup4==4.13.5 ipykernel==6.17.1 ipython==7.34.0 joblib==1.5.3
jupyter_client==7.4.9 matplotlib==3.10.0 numpy==2.1.3 opencv-python-headless==5.0.0.93
pandas==2.2.3 pillow==11.3.0 PyWavelets==1.9.0 pyzmq==26.2.1 scikit-image==0.25.2
scikit-learn==1.6.1 scipy==1.16.3 seaborn==0.13.2 setuptools==75.2.0 traitlets==5.7.1"""
LOADED = "import matplotlib.pyplot, numpy, pandas, PIL.Image"


@pytest.mark.slow
def test_the_first_cell_installs_the_course_and_the_chapter_runs_without_a_restart(tmp_path):
    python, published = str(tmp_path / "env" / "bin" / "python"), tmp_path / "published"
    for command in (
        ["uv", "venv", "--quiet", f"--python={sys.executable}", tmp_path / "env"],
        ["uv", "pip", "install", "--quiet", f"--python={python}", "pip", *COLAB.split()],
        ["coursekit", "start", "--instructor", published],
    ):
        subprocess.run([sys.executable, "-m", *command], cwd=ROOT, check=True)
    for step in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Publish"]):
        git(published, *step)
    (tmp_path / "colab").mkdir()
    kernel = {"argv": [python, "-m", "ipykernel", "-f", "{connection_file}"], "language": "python"}
    (tmp_path / "colab" / "kernel.json").write_text(json.dumps(kernel))
    specs = KernelSpecManager(kernel_dirs=[str(tmp_path)])

    page = ROOT / "book" / "images" / "your_images.ipynb"
    notebook = for_colab(BOOK, page, Repository(published.as_uri(), "main"))
    notebook.cells.insert(0, nbformat.v4.new_code_cell(LOADED))
    notebook.cells.append(nbformat.v4.new_code_cell("!{sys.executable} -m pip freeze"))
    manager = AsyncKernelManager(kernel_name="colab", kernel_spec_manager=specs)
    NotebookClient(notebook, km=manager).execute(
        cwd=tmp_path, env=os.environ | {"PYTHONPATH": ""}, cleanup_kc=True
    )
    *outputs, installed = (json.dumps(cell.get("outputs")) for cell in notebook.cells)
    assert "<course-slider" in "".join(outputs) and "Warning" not in "".join(outputs)
    assert "pillow==11.3.0" in installed and "numpy==2.1.3" in installed
