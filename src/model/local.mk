libopscope_a_SOURCES += \
	src/model/builder.c \
	src/model/builder.h \
	src/model/collectives.c \
	src/model/collectives.h \
	src/model/digest.h \
	src/model/events.c \
	src/model/events.h \
	src/model/formulas.c \
	src/model/formulas.h \
	src/model/freeze.c \
	src/model/kernel_names.c \
	src/model/kernel_names.h \
	src/model/memory.c \
	src/model/memory.h \
	src/model/merge.c \
	src/model/metrics.h \
	src/model/profile.c \
	src/model/profile.h \
	src/model/shapes.c \
	src/model/shapes.h
