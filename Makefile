PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
LIVE := node_modules/.live
PYTEST := $(BIN)/pytest --numprocesses=logical --maxprocesses=4 --dist=worksteal

.PHONY: book serve pdf slides edit lab lint quick test test-book test-code bench

book: $(LIVE)
	$(BIN)/course build

serve pdf: $(LIVE)
	$(BIN)/course $@

slides edit: $(READY)
	$(BIN)/course $@

lab: $(READY)
	$(BIN)/course start workbook
	$(BIN)/jupyter lab workbook/START-HERE.ipynb

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# All that starts no kernel and no browser.
quick: lint
	$(PYTEST) -q helpers tests/helpers tests/book/test_chapters.py \
		tests/coursekit/test_markdown.py tests/coursekit/test_prose.py

# The check runs each chapter, once. The two halves then fill each other's waits.
test: lint $(LIVE)
	$(BIN)/course check
	$(MAKE) --no-print-directory --jobs=2 test-book test-code

# `course pdf` is the strict build, and then prints it. Without a browser the site is only built,
# and its tests are skipped or, in CI, fail.
test-book: $(LIVE)
	$(BIN)/course pdf || $(BIN)/course build
	$(BIN)/course slides
	$(PYTEST) -q tests/book

test-code: $(LIVE)
	$(PYTEST) -q --ignore=tests/book

bench: $(READY)
	$(BIN)/python -m pip install --quiet -r requirements.txt -e ".[bench]"
	$(BIN)/python -m benchmarks

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	touch $@

# Without npm the site still builds, and its exercises say how to get the live version.
$(LIVE): package.json coursekit/site/editor.js coursekit/site/live.py $(READY)
	-$(BIN)/course live
