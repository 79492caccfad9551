libopscope_a_SOURCES += \
	src/report/advice.c \
	src/report/cells.c \
	src/report/cells.h \
	src/report/collectives.c \
	src/report/collectives.h \
	src/report/data.c \
	src/report/folded.c \
	src/report/info.c \
	src/report/lines.c \
	src/report/pprof.c \
	src/report/pprof_file.c \
	src/report/pprof_file.h \
	src/report/report.c \
	src/report/report.h \
	src/report/sheet.c \
	src/report/sheet.h \
	src/report/steps.c \
	src/report/table.c \
	src/report/timeline.c
include src/report/tfprof/local.mk
