libopscope_a_SOURCES += \
	src/load/folder.c \
	src/load/load.c \
	src/load/load.h \
	src/load/plan.c \
	src/load/plan.h \
	src/load/reader.h \
	src/load/readers.c \
	src/load/readers.h \
	src/load/runs.c
include src/load/tf/local.mk
include src/load/trace/local.mk
include src/load/xla/local.mk
