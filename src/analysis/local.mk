libopscope_a_SOURCES += \
	src/analysis/cache.c \
	src/analysis/cache.h
