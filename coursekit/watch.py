"""Run as a kernel starts, to list the files and folders that a chapter opens as it runs."""

RARELY = 50_000  # Looking for garbage after this many new objects, not 700, saves a tenth of a run.


def _watch() -> None:
    import gc
    import os
    import sys
    from importlib.util import source_from_cache

    log = os.open(os.environ["COURSE_OPENED"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    root = os.environ["COURSE_ROOT"] + os.sep

    def note(event: str, arguments: tuple) -> None:
        if event not in ("open", "os.listdir", "os.scandir") or isinstance(arguments[0], int):
            return
        path = os.path.abspath(os.fsdecode(arguments[0] or "."))
        if not (path + os.sep).startswith(root) or path.startswith(sys.prefix + os.sep):
            return
        if event != "open" and "importlib" in sys._getframe(1).f_code.co_filename:
            return  # Python lists the chapter's folder for every import.
        if path.endswith(".pyc") and "__pycache__" in path:
            path = source_from_cache(path)
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        os.write(log, (b"w" if writes else b"r") + os.fsencode(path) + b"\0")

    sys.addaudithook(note)
    gc.set_threshold(RARELY)


if __name__ == "__main__":
    _watch()
    del _watch, RARELY
