libopscope_a_SOURCES += \
	src/load/xla/fields.h \
	src/load/xla/hlo.c \
	src/load/xla/hlo.h \
	src/load/xla/lines.c \
	src/load/xla/lines.h \
	src/load/xla/op_profile.c \
	src/load/xla/op_profile.h \
	src/load/xla/op_profile_json.c \
	src/load/xla/plane.c \
	src/load/xla/plane.h \
	src/load/xla/plane_events.c \
	src/load/xla/tpu_response.c \
	src/load/xla/tpu_trace.c \
	src/load/xla/tpu_trace.h \
	src/load/xla/xplane.c \
	src/load/xla/xspace.c \
	src/load/xla/xspace.h \
	src/load/xla/xspace_ops.c \
	src/load/xla/xspace_walk.c
protos += proto/hlo.proto proto/tpu_profile.proto proto/xplane.proto

script_tests += tests/cli/tpu_test.py tests/cli/xspace_test.py
EXTRA_DIST += tests/fixtures/tpu.py tests/fixtures/xspace.py
