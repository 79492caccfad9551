protos += proto/tf_bundle.proto proto/tf_graph.proto proto/tf_profile.proto proto/tf_run_meta.proto
libopscope_a_SOURCES += \
	src/load/formats/tf/attrs.c \
	src/load/formats/tf/bundle.c \
	src/load/formats/tf/bundle.h \
	src/load/formats/tf/checkpoint.c \
	src/load/formats/tf/checkpoint.h \
	src/load/formats/tf/crc32c.c \
	src/load/formats/tf/dtype.c \
	src/load/formats/tf/dtype.h \
	src/load/formats/tf/finish.c \
	src/load/formats/tf/graph_def.c \
	src/load/formats/tf/nodes.c \
	src/load/formats/tf/nodes.h \
	src/load/formats/tf/op_log.c \
	src/load/formats/tf/run_meta.c \
	src/load/formats/tf/saved_profile.c \
	src/load/formats/tf/steps.c \
	src/load/formats/tf/traces.c \
	src/load/formats/tf/walk.c \
	src/load/formats/tf/walk.h
