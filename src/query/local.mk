libopscope_a_SOURCES += \
	src/query/columns.c \
	src/query/engine.c \
	src/query/engine.h \
	src/query/filter.c \
	src/query/filter.h \
	src/query/graph_walk.c \
	src/query/join.c \
	src/query/language.c \
	src/query/matcher.c \
	src/query/noise.c \
	src/query/options.c \
	src/query/options.h \
	src/query/outline.c \
	src/query/outline.h \
	src/query/pattern.c \
	src/query/pattern.h \
	src/query/query.h \
	src/query/result.c \
	src/query/result.h \
	src/query/slice.c \
	src/query/slice.h \
	src/query/sums.c \
	src/query/sums.h \
	src/query/tree.c \
	src/query/tree.h
