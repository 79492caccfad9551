libopscope_a_SOURCES += \
	src/analysis/breakdown.c \
	src/analysis/breakdown.h \
	src/analysis/cache.c \
	src/analysis/cache.h \
	src/analysis/coverage.c \
	src/analysis/coverage.h \
	src/analysis/critical.h \
	src/analysis/critical/causes.c \
	src/analysis/critical/charges.c \
	src/analysis/critical/graph.c \
	src/analysis/critical/host.c \
	src/analysis/critical/path.h \
	src/analysis/critical/schedule.c \
	src/analysis/critical/waits.c \
	src/analysis/critical/walk.c \
	src/analysis/device_time.c \
	src/analysis/device_time.h \
	src/analysis/kernels.c \
	src/analysis/kernels.h \
	src/analysis/memory.c \
	src/analysis/memory.h \
	src/analysis/occurrences.c \
	src/analysis/occurrences.h \
	src/analysis/op_class.c \
	src/analysis/op_class.h \
	src/analysis/outside.c \
	src/analysis/outside.h \
	src/analysis/peaks.c \
	src/analysis/peaks.h \
	src/analysis/stragglers.c \
	src/analysis/stragglers.h

# The table is compiled in, and installed for people to read.
dist_pkgdata_DATA = src/analysis/peaks.txt
embedded += src/analysis/peaks.embed.c
src/analysis/peaks.embed.c: src/analysis/peaks.txt build-aux/embed
	$(EMBED) peak_files $(srcdir)/src/analysis/peaks.txt
