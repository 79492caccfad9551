protos += proto/tf_bundle.proto proto/tf_graph.proto proto/tf_profile.proto proto/tf_run_meta.proto
libopscope_a_SOURCES += \
	src/load/tf/attrs.c \
	src/load/tf/attrs.h \
	src/load/tf/bundle.c \
	src/load/tf/bundle.h \
	src/load/tf/checkpoint.c \
	src/load/tf/checkpoint.h \
	src/load/tf/crc32c.c \
	src/load/tf/crc32c.h \
	src/load/tf/dtype.c \
	src/load/tf/dtype.h \
	src/load/tf/finish.c \
	src/load/tf/graph_def.c \
	src/load/tf/lanes.c \
	src/load/tf/lanes.h \
	src/load/tf/nodes.c \
	src/load/tf/nodes.h \
	src/load/tf/op_log.c \
	src/load/tf/run_meta.c \
	src/load/tf/saved_profile.c \
	src/load/tf/schema.c \
	src/load/tf/schema.h \
	src/load/tf/steps.c \
	src/load/tf/steps.h \
	src/load/tf/table.c \
	src/load/tf/table.h \
	src/load/tf/tensor.c \
	src/load/tf/tensor.h \
	src/load/tf/tensor_names.c \
	src/load/tf/tensor_names.h \
	src/load/tf/textproto.c \
	src/load/tf/textproto.h \
	src/load/tf/traces.c \
	src/load/tf/traces.h \
	src/load/tf/walk.c \
	src/load/tf/walk.h

check_PROGRAMS += tests/unit/textproto_test tests/unit/tf_model_test
tests_unit_tf_model_test_LDADD = $(TEST_LIBS)
tests_unit_textproto_test_LDADD = $(TEST_LIBS)
script_tests += tests/cli/checkpoint_test.py tests/cli/tf_readers_test.py
EXTRA_DIST += tests/fixtures/tf_checkpoint.py tests/fixtures/tf_files.py
