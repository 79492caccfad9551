# A unit test is a cmocka program; a script test is a Python unittest file that drives ./opscope.
TESTS = $(check_PROGRAMS) $(script_tests)
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(PYTHON) -B
AM_TESTS_ENVIRONMENT = OPSCOPE='$(abs_builddir)/opscope' PYTHONPATH='$(abs_srcdir)/tests'; \
	export OPSCOPE PYTHONPATH;
AM_CPPFLAGS += $(CMOCKA_CFLAGS)
TEST_LIBS = $(LDADD) $(CMOCKA_LIBS)
EXTRA_DIST += tests/harness.py tests/fixtures/wire.py tests/unit/unit.h

check_PROGRAMS += tests/unit/base_test
tests_unit_base_test_LDADD = $(TEST_LIBS)
script_tests += tests/completion_test.py tests/layers_test.py tests/limits_test.py

include tests/fuzz/local.mk
