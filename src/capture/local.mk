protos += proto/profiler_service.proto
libopscope_a_SOURCES += \
	src/capture/capture.h \
	src/cli/capture_command.h
