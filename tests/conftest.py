import gc
import os
import zipfile

import nbformat
import pytest
from bs4 import BeautifulSoup
from hypothesis import HealthCheck, settings

from coursekit.cli import main
from coursekit.project import read_text
from coursekit.public import Book
from tests import ROOT, notebook

pytest_plugins = ["tests.browsing", "tests.firefox"]
settings.register_profile(
    "course",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("course")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """The workers fill the cores already, and a library's idle threads would spin on them."""
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")


def pytest_collection_finish():
    gc.freeze()  # Every full collection would otherwise walk through all the libraries.


class Course:
    """A course of one chapter, in the current folder."""

    def __init__(self, root, capture):
        self.root, self.capture = root, capture
        self.chapter = root / "book" / "part" / "one.ipynb"
        self.chapter.parent.mkdir(parents=True)
        self.put("_config.yml", read_text(ROOT / "_config.yml"))
        self.list("one")
        self.put("index.md", "# Front\n")

    def put(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, encoding="utf-8")

    def list(self, *names):
        """List chapters of book/part. A name that starts with # is dropped."""
        lines = (f"  {'# ' * (n[0] == '#')}- file: book/part/{n.lstrip('#')}\n" for n in names)
        self.put("_toc.yml", "format: jb-book\nroot: index\nchapters:\n" + "".join(lines))

    def write(self, *cells, name="one", title="# One", house=False):
        title += "\n\n<!-- house rules -->" * house
        path = self.chapter.with_name(f"{name}.ipynb")
        nbformat.write(notebook(f"md:{title}", *cells), path)
        return path

    def book(self):
        return Book(self.root)

    def everything_in(self, folder):
        """Return the names and contents of a folder's files, zipped ones too, as one text."""
        text = ""
        for path in (path for path in (self.root / folder).rglob("*") if path.is_file()):
            contents = [path.read_bytes()]
            if path.suffix == ".zip":
                with zipfile.ZipFile(path) as archive:
                    contents += map(archive.read, archive.namelist())
            text += path.name + b"".join(contents).decode("latin1")
        return text

    def soup(self, name="book/part/one"):
        return BeautifulSoup(self.page(name), "html.parser").article

    def edit(self, old, new):
        text = read_text(self.chapter)
        assert old in text
        self.chapter.write_text(text.replace(old, new), encoding="utf-8")

    def cells(self):
        return nbformat.read(self.chapter, 4).cells

    def page(self, name="book/part/one"):
        return read_text(self.root / "_build" / "html" / f"{name}.html")

    def run(self, *arguments, fails=False):
        """Run the `course` command, and return all that it prints."""
        status = main([str(argument) for argument in arguments])
        output = "".join(self.capture.readouterr()) if self.capture else ""
        assert status == int(fails), output
        return output


@pytest.fixture
def course(tmp_path, monkeypatch, capfd):
    root = tmp_path.resolve() / "mój kurs"
    root.mkdir()
    monkeypatch.chdir(root)
    return Course(root, capfd)
