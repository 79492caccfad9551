# `make install pythondir=FOLDER` puts the module elsewhere, such as in a virtual environment.
pythondir = $(or $(shell $(PYTHON) $(srcdir)/src/python/site_folder.py '$(prefix)' 2>/dev/null),$(pkgdatadir))
dist_python_DATA = src/python/opscope.py
EXTRA_DIST += src/python/site_folder.py

# The recorder is installed for opscope.record(), and built into the program for `opscope run`.
recorderdir = $(pythondir)/opscope_recorder
dist_recorder_DATA = \
	src/python/opscope_recorder/__init__.py \
	src/python/opscope_recorder/lines.py \
	src/python/opscope_recorder/memory.py \
	src/python/opscope_recorder/monitoring.py \
	src/python/opscope_recorder/process.py \
	src/python/opscope_recorder/pytorch.py \
	src/python/opscope_recorder/session.py \
	src/python/opscope_recorder/settrace.py \
	src/python/opscope_recorder/sitecustomize.py \
	src/python/opscope_recorder/steps.py \
	src/python/opscope_recorder/take.py \
	src/python/opscope_recorder/tracer.py \
	src/python/opscope_recorder/xla.py
embedded += src/python/recorder.embed.c
src/python/recorder.embed.c: $(dist_recorder_DATA)
	$(EMBED) recorder_files $(addprefix $(srcdir)/,$(dist_recorder_DATA))
