import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from coursekit.project import write_whole
from tests import wait_until


def test_it_shows_what_changed_and_a_second_run_changes_no_byte(course):
    course.write(
        "print(1 / 4)",
        "md:It is 0.25.",
        ("import time\ntime.time()", "nbval-ignore-output"),
        house=True,
    )
    course.run("refresh")
    course.edit("1 / 4", "1 / 5")
    report = course.run("refresh")
    assert "- 0.25" in report and "+ 0.2\n" in report and "cell 3: the text says 0.25" in report
    stored = course.chapter.read_bytes()
    assert "unchanged" in course.run("refresh")
    assert course.chapter.read_bytes() == stored


@pytest.mark.parametrize(
    ("code", "cause"), [("1 / 0", "ZeroDivisionError"), ("import os; os._exit(1)", "killed Python")]
)
def test_a_failed_run_leaves_the_file(course, code, cause):
    course.write("print(1)", code)
    before = course.chapter.read_bytes()
    report = course.run("refresh", fails=True)
    assert "one.ipynb: cell 3" in report and cause in report
    assert course.chapter.read_bytes() == before


def test_an_edit_saved_during_the_run_is_kept(course):
    course.write("open('one.ipynb', 'w').write('my edit')")
    assert "was saved while it ran" in course.run("refresh", fails=True)
    assert course.chapter.read_text() == "my edit"


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
@pytest.mark.parametrize("cells_after", [(), ("print(2)",)])
def test_ctrl_c_leaves_the_file(course, cells_after):
    course.write("open('started', 'w').close()\nimport time\ntime.sleep(300)", *cells_after)
    before = course.chapter.read_bytes()
    command = [sys.executable, "-m", "coursekit", "refresh"]
    process = subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(course.chapter.with_name("started").exists)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert course.chapter.read_bytes() == before


def test_ctrl_c_in_the_middle_of_a_write_leaves_the_file(tmp_path, monkeypatch):
    def half_write(path, content):
        path.write_text("ne")
        raise KeyboardInterrupt

    (tmp_path / "a").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", half_write)
    with pytest.raises(KeyboardInterrupt):
        write_whole(tmp_path / "a", b"new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_notebook_as_an_editor_saves_it_is_put_right(course):
    course.write("x = 1\nx", house=True)
    course.run("refresh")
    clean = course.chapter.read_bytes()
    saved = json.loads(clean)
    saved["metadata"]["kernelspec"] = {"name": "conda-env-ml", "display_name": "ml"}
    saved["nbformat"] = 4.0
    saved["metadata"]["language_info"]["version"] = "3.12.1"
    cell = saved["cells"][1]
    cell.update(source=["x = 1\r\n", "x"], execution_count=17, metadata={"scrolled": True})
    cell["outputs"][0]["data"]["image/png"] = "AAAA"
    course.chapter.write_bytes(
        json.dumps(saved, indent=2).replace("\n", "\r\n").encode("utf-8-sig")
    )
    course.run("refresh")
    assert course.chapter.read_bytes() == clean


@pytest.mark.parametrize("command", ["check", "refresh", "build"])
@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("book/part/one.ipynb", "{\n<<<<<<< HEAD\n", "one.ipynb: line 2 is not valid JSON"),
        ("book/part/one.ipynb", "[]", "one.ipynb is not a notebook"),
        (
            "book/part/one.ipynb",
            '{"nbformat": 4, "metadata": {}, "cells": [{}]}',
            "cell 1 is not valid",
        ),
        ("_toc.yml", "root: index\nchapters:\n\t- file: a", "in _toc.yml, line 3"),
        ("_toc.yml", "root: index\nchapters:\n- file: book/typo", "line 3: book/typo is not"),
        ("_toc.yml", "format: jb-book", "needs a `root:` line"),
        ("_toc.yml", "", "_toc.yml should hold"),
    ],
)
def test_a_broken_file_is_named_with_its_place(course, command, file, text, message):
    course.write()
    course.put(file, text)
    assert message in course.run(command, fails=True)
