libopscope_a_SOURCES += \
	src/load/xla/fields.h \
	src/load/xla/hlo.c \
	src/load/xla/hlo.h \
	src/load/xla/plane.c \
	src/load/xla/plane.h \
	src/load/xla/xplane.c \
	src/load/xla/xspace.c \
	src/load/xla/xspace.h \
	src/load/xla/xspace_ops.c \
	src/load/xla/xspace_walk.c
protos += proto/hlo.proto proto/tpu_profile.proto proto/xplane.proto
