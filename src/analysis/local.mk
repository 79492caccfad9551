libopscope_a_SOURCES += \
	src/analysis/breakdown.c \
	src/analysis/breakdown.h \
	src/analysis/cache.c \
	src/analysis/cache.h \
	src/analysis/coverage.c \
	src/analysis/coverage.h \
	src/analysis/device_time.c \
	src/analysis/device_time.h \
	src/analysis/memory.c \
	src/analysis/memory.h \
	src/analysis/op_class.c \
	src/analysis/op_class.h
