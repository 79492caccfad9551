# `make install pythondir=FOLDER` puts the module elsewhere, such as in a virtual environment.
pythondir = $(or $(shell $(PYTHON) $(srcdir)/src/python/site_folder.py '$(prefix)' 2>/dev/null),$(pkgdatadir))
dist_python_DATA = src/python/opscope.py
EXTRA_DIST += src/python/site_folder.py
