# A unit test is a cmocka program; a script test is a Python unittest file that drives ./opscope.
TESTS = $(check_PROGRAMS) $(script_tests)
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(PYTHON) -B
AM_TESTS_ENVIRONMENT = OPSCOPE='$(abs_builddir)/opscope' PYTHONPATH='$(abs_srcdir)/tests'; \
	export OPSCOPE PYTHONPATH;
AM_CPPFLAGS += $(CMOCKA_CFLAGS)
TEST_LIBS = $(LDADD) $(CMOCKA_LIBS)

# tests/frameworks needs the real frameworks, so `make check` leaves it to tests/frameworks/run.
EXTRA_DIST += tests/driver.py tests/harness.py tests/screens tests/unit/unit.h tests/frameworks/run \
	$(wildcard $(srcdir)/tests/fixtures/*.py $(srcdir)/tests/frameworks/*.py)

check_PROGRAMS += tests/unit/advise_test
tests_unit_advise_test_LDADD = $(TEST_LIBS)
check_PROGRAMS += tests/unit/base_test
tests_unit_base_test_LDADD = $(TEST_LIBS)
check_PROGRAMS += tests/unit/capture_test
tests_unit_capture_test_LDADD = $(TEST_LIBS)
check_PROGRAMS += tests/unit/json_test
tests_unit_json_test_LDADD = $(TEST_LIBS)
check_PROGRAMS += tests/unit/query_test
tests_unit_query_test_LDADD = $(TEST_LIBS)
check_PROGRAMS += tests/unit/textproto_test
tests_unit_textproto_test_LDADD = $(TEST_LIBS)
check_PROGRAMS += tests/unit/tf_model_test
tests_unit_tf_model_test_LDADD = $(TEST_LIBS)

script_tests += tests/cli/advise_devices_test.py
script_tests += tests/cli/advise_host_test.py
script_tests += tests/cli/advise_report_test.py
script_tests += tests/cli/advise_steps_test.py
script_tests += tests/cli/capture_test.py
script_tests += tests/cli/checkpoint_test.py
script_tests += tests/cli/command_line_test.py
script_tests += tests/cli/compare_test.py
script_tests += tests/cli/critical_test.py
script_tests += tests/cli/guide_test.py
script_tests += tests/cli/explorer_test.py
script_tests += tests/cli/first_screen_test.py
script_tests += tests/cli/large_inputs_test.py
script_tests += tests/cli/large_models_test.py
script_tests += tests/cli/memory_test.py
script_tests += tests/cli/moving_test.py
script_tests += tests/cli/export_test.py
script_tests += tests/cli/folder_test.py
script_tests += tests/cli/job_folder_test.py
script_tests += tests/cli/kernels_test.py
script_tests += tests/cli/kineto_test.py
script_tests += tests/cli/markers_test.py
script_tests += tests/cli/producers_test.py
script_tests += tests/cli/manual_test.py
script_tests += tests/cli/nsys_test.py
script_tests += tests/cli/perfetto_test.py
script_tests += tests/cli/property_test.py
script_tests += tests/cli/python_module_test.py
script_tests += tests/cli/random_walk_test.py
script_tests += tests/cli/rocpd_test.py
script_tests += tests/cli/screens_test.py
script_tests += tests/cli/snapshot_test.py
script_tests += tests/cli/split_test.py
script_tests += tests/cli/terminal_test.py
script_tests += tests/cli/tf_readers_test.py
script_tests += tests/cli/tfprof_exports_test.py
script_tests += tests/cli/tfprof_test.py
script_tests += tests/cli/tpu_test.py
script_tests += tests/cli/trace_damage_test.py
script_tests += tests/cli/xspace_test.py
script_tests += tests/completion_test.py
script_tests += tests/layers_test.py
script_tests += tests/limits_test.py
script_tests += tests/links_test.py

include tests/fuzz/local.mk
script_tests += tests/cli/merge_test.py
script_tests += tests/cli/run_test.py
script_tests += tests/cli/exact_lines_test.py
script_tests += tests/cli/ranks_test.py
script_tests += tests/cli/summary_test.py
EXTRA_DIST += tests/fixtures/version1.opscope
