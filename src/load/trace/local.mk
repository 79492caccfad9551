libopscope_a_SOURCES += \
	src/load/trace/args.c \
	src/load/trace/args.h \
	src/load/trace/chrome.c \
	src/load/trace/chrome.h \
	src/load/trace/chrome_events.c \
	src/load/trace/frames.c \
	src/load/trace/frames.h \
	src/load/trace/json.c \
	src/load/trace/json.h \
	src/load/trace/json_bytes.h \
	src/load/trace/json_keys.c \
	src/load/trace/json_keys.h \
	src/load/trace/json_stream.c \
	src/load/trace/json_text.c \
	src/load/trace/kineto.c \
	src/load/trace/kineto.h \
	src/load/trace/kineto_host.c \
	src/load/trace/kineto_shapes.c \
	src/load/trace/launches.c \
	src/load/trace/launches.h \
	src/load/trace/memory.c \
	src/load/trace/nest.h \
	src/load/trace/piece.h \
	src/load/trace/recording.c \
	src/load/trace/recording.h \
	src/load/trace/settle.c \
	src/load/trace/steps.c \
	src/load/trace/tf_timeline.c \
	src/load/trace/tf_timeline.h

check_PROGRAMS += tests/unit/json_test
tests_unit_json_test_LDADD = $(TEST_LIBS)
script_tests += tests/cli/kineto_test.py tests/cli/trace_damage_test.py
EXTRA_DIST += tests/fixtures/kineto.py tests/fixtures/recordings.py
