# make bench TOOLS=DIR [ONLY=NAME,...] [BENCH_DIR=DIR] [TF_PYTHON=...] [ORJSON_PYTHON=...]
# build-aux/bench.py --help says what each is. A peer whose Python is not given is left out.
BENCH_DIR = bench-inputs
EXTRA_DIST += build-aux/bench.py build-aux/bench_inputs.py build-aux/bench_terminal.py

.PHONY: bench
bench: opscope$(EXEEXT)
	@$(PYTHON) -B $(srcdir)/build-aux/bench.py ./opscope$(EXEEXT) --tools='$(TOOLS)' \
		--work='$(BENCH_DIR)' --only='$(ONLY)' --tf-python='$(TF_PYTHON)' \
		--orjson-python='$(ORJSON_PYTHON)'
