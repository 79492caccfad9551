protos += proto/profiler_service.proto
libopscope_a_SOURCES += \
	src/capture/capture.c \
	src/capture/capture.h \
	src/capture/grpc.c \
	src/capture/grpc.h \
	src/capture/response.c \
	src/capture/response.h
