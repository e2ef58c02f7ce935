import gzip
import re
import subprocess
import sys
from urllib.request import ProxyHandler, Request, build_opener

from coursekit.project import read_text
from tests import wait_until


def test_a_page_is_compressed_with_the_script_that_reloads_it(course, tmp_path):
    course.list("#one")
    command = [sys.executable, "-m", "coursekit", "serve", "--port=0", "--no-browser"]
    log = tmp_path / "log"
    with log.open("w") as file:
        server = subprocess.Popen(command, stdout=file, stderr=file)
    try:
        address = wait_until(lambda: re.search(r"http://127.0.0.1:\d+/", read_text(log)))[0]
        request = Request(address, headers={"Accept-Encoding": "gzip"})
        with build_opener(ProxyHandler({})).open(request) as response:
            page = gzip.decompress(response.read())
        assert b"Front" in page and b"websocket-reload" in page
    finally:
        server.terminate()
        server.wait(60)
