# Every target sets up what it needs in .venv. Needs Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-lowest check corpora weights check-weights

demo: .venv/installed
	$(BIN)/kaoiro demo $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest $(ARGS)

# Quick tests that between them use every dependency, on the lowest versions that we allow.
# Those versions were published for Python 3.11; a later Python may have no wheels of them.
LOWEST_TESTS := tests/config tests/mlask/lang tests/test_events.py tests/test_lenient_json.py \
	tests/pipeline/test_identify.py tests/protocols/test_compression.py tests/stores \
	tests/history tests/sinks/test_metrics.py tests/sinks/test_mqtt.py tests/sinks/otlp/test_sink.py \
	tests/server/test_transparency.py tests/server/test_websocket.py \
	tests/transcripts/test_files.py tests/transcripts/test_tables.py tests/evaluation/papers \
	tests/evaluation/report/test_html.py tests/cli/test_calibrate.py tests/cli/test_examples.py

test-lowest: .venv-lowest/installed
	.venv-lowest/bin/pytest $(or $(ARGS),$(LOWEST_TESTS))

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The corpora go to the folder that CORPORA names, or else to corpora/. See docs/guides/training.md.
corpora: | $(BIN)/pip
	$(BIN)/python -m training.corpora $(ARGS)

# The fits are small, so more BLAS threads only slow them on a busy machine.
weights check-weights: export OPENBLAS_NUM_THREADS = 1

weights: .venv/installed-dev
	$(BIN)/python -m training $(ARGS)

check-weights: .venv/installed-dev
	$(BIN)/python -m training --check $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "kaoiro needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/installed

# The vendors' libraries stay out, because they would ask for later versions.
.venv-lowest/installed: pyproject.toml .ci/lowest.py
	$(PYTHON) -m venv --clear .venv-lowest
	$(PYTHON) .ci/lowest.py > .venv-lowest/pins.txt
	.venv-lowest/bin/pip install --quiet --no-compile --constraint .venv-lowest/pins.txt \
		--editable '.[evaluation,otlp]' hypothesis openpyxl pytest pytest-asyncio pytest-timeout trustme wsproto
	@touch $@
