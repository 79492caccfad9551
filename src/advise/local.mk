libopscope_a_SOURCES += \
	src/advise/advise.c \
	src/advise/advise.h \
	src/advise/breakdown.c \
	src/advise/breakdown.h \
	src/advise/checkers.h \
	src/advise/checkers/communication.c \
	src/advise/checkers/compilation.c \
	src/advise/checkers/costliest.c \
	src/advise/checkers/critical_path.c \
	src/advise/checkers/data_parallel.c \
	src/advise/checkers/data_shuffling.c \
	src/advise/checkers/debug_output.c \
	src/advise/checkers/graph_patterns.c \
	src/advise/checkers/host_copies.c \
	src/advise/checkers/idle_gaps.c \
	src/advise/checkers/indexing_loop.c \
	src/advise/checkers/input_wait.c \
	src/advise/checkers/layout_changes.c \
	src/advise/checkers/memory.c \
	src/advise/checkers/mixed_precision.c \
	src/advise/checkers/op_pairs.c \
	src/advise/checkers/optimizer.c \
	src/advise/checkers/regression.c \
	src/advise/checkers/roofline.c \
	src/advise/checkers/slow_launch.c \
	src/advise/checkers/slow_step.c \
	src/advise/checkers/straggler.c \
	src/advise/checkers/synchronization.c \
	src/advise/checkers/transfers.c \
	src/advise/checkers/unaligned_matmul.c \
	src/advise/checkers/utilization.c \
	src/advise/findings.c \
	src/advise/growth.c \
	src/advise/growth.h \
	src/advise/idle.c \
	src/advise/idle.h \
	src/advise/ledger.c \
	src/advise/ledger.h \
	src/advise/precision.c \
	src/advise/precision.h \
	src/advise/review.c \
	src/advise/review.h \
	src/advise/roles.c \
	src/advise/roles.h \
	src/advise/tally.c \
	src/advise/tally.h \
	src/advise/witness.c \
	src/advise/witness.h \
	src/advise/words.c

script_tests += \
	tests/cli/advise_devices_test.py \
	tests/cli/advise_report_test.py \
	tests/cli/advise_steps_test.py
EXTRA_DIST += tests/fixtures/advice.py

check_PROGRAMS += tests/unit/advise_test
tests_unit_advise_test_LDADD = $(TEST_LIBS)
