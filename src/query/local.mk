libopscope_a_SOURCES += \
	src/query/arrange.c \
	src/query/columns.c \
	src/query/columns.h \
	src/query/engine.c \
	src/query/engine.h \
	src/query/filter.c \
	src/query/filter.h \
	src/query/graph_walk.c \
	src/query/join.c \
	src/query/language.c \
	src/query/language.h \
	src/query/matcher.c \
	src/query/matcher.h \
	src/query/noise.c \
	src/query/noise.h \
	src/query/option_values.c \
	src/query/options.c \
	src/query/options.h \
	src/query/outline.c \
	src/query/outline.h \
	src/query/pattern.c \
	src/query/pattern.h \
	src/query/query.h \
	src/query/result.c \
	src/query/result.h \
	src/query/slice.c \
	src/query/slice.h \
	src/query/sums.c \
	src/query/sums.h \
	src/query/tree.c \
	src/query/tree.h

check_PROGRAMS += tests/unit/query_test
tests_unit_query_test_LDADD = $(TEST_LIBS)
script_tests += \
	tests/cli/command_line_test.py \
	tests/cli/compare_test.py \
	tests/cli/export_test.py \
	tests/cli/folder_test.py \
	tests/cli/property_test.py
EXTRA_DIST += tests/fixtures/random_profiles.py
include build-aux/bench.mk
