libopscope_a_SOURCES += \
	src/load/formats/chrome/ascend.c \
	src/load/formats/chrome/chrome.c \
	src/load/formats/chrome/chrome.h \
	src/load/formats/chrome/chrome_split.c \
	src/load/formats/chrome/execution_trace.c \
	src/load/formats/chrome/kineto.c \
	src/load/formats/chrome/kineto_shapes.c \
	src/load/formats/chrome/merged.c \
	src/load/formats/chrome/onnx.c \
	src/load/formats/chrome/profilers.c \
	src/load/formats/chrome/profilers.h \
	src/load/formats/chrome/tf_timeline.c
