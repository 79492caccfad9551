protos += proto/pprof.proto
libopscope_a_SOURCES += \
	src/report/tfprof/advice.c \
	src/report/tfprof/dialect.c \
	src/report/tfprof/dialect.h \
	src/report/tfprof/pprof.c \
	src/report/tfprof/text.c \
	src/report/tfprof/timeline.c
