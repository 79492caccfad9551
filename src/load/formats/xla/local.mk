libopscope_a_SOURCES += \
	src/load/formats/xla/hlo.c \
	src/load/formats/xla/hlo.h \
	src/load/formats/xla/op_profile.c \
	src/load/formats/xla/op_profile.h \
	src/load/formats/xla/plane.c \
	src/load/formats/xla/plane.h \
	src/load/formats/xla/tpu.c \
	src/load/formats/xla/xplane.c \
	src/load/formats/xla/xspace.c \
	src/load/formats/xla/xspace.h \
	src/load/formats/xla/xspace_ops.c
protos += proto/hlo.proto proto/tpu_profile.proto proto/xplane.proto
