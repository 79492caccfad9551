libopscope_a_SOURCES += \
	src/load/attribute/attribute.c \
	src/load/attribute/awaits.c \
	src/load/attribute/clock.c \
	src/load/attribute/collectives.c \
	src/load/attribute/dataflow.c \
	src/load/attribute/dataflow.h \
	src/load/attribute/edges.c \
	src/load/attribute/links.c \
	src/load/attribute/lost.c \
	src/load/attribute/markers.c \
	src/load/attribute/memory.c \
	src/load/attribute/pass.h \
	src/load/attribute/recording.c \
	src/load/attribute/recording.h \
	src/load/attribute/repeats.c \
	src/load/attribute/steps.c \
	src/load/attribute/walk.c \
	src/load/attribute/work.c
