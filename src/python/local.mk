# `make install pythondir=FOLDER` puts the module elsewhere, such as in a virtual environment.
pythondir = $(or $(shell $(PYTHON) $(srcdir)/src/python/site_folder.py '$(prefix)' 2>/dev/null),$(pkgdatadir))
dist_python_DATA = src/python/opscope.py
EXTRA_DIST += src/python/site_folder.py

script_tests += tests/cli/python_module_test.py
# These need the real frameworks, so `make check` leaves them to tests/frameworks/run.
EXTRA_DIST += tests/frameworks/run tests/frameworks/against_tfprof.py \
	tests/frameworks/explore_torch.py tests/frameworks/live_capture.py
