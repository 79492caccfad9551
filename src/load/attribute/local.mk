libopscope_a_SOURCES += \
	src/load/attribute/args.c \
	src/load/attribute/args.h \
	src/load/attribute/clock.c \
	src/load/attribute/launches.c \
	src/load/attribute/launches.h \
	src/load/attribute/memory.c \
	src/load/attribute/nest.h \
	src/load/attribute/recording.c \
	src/load/attribute/recording.h \
	src/load/attribute/steps.c
