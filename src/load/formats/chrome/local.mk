libopscope_a_SOURCES += \
	src/load/formats/chrome/chrome.c \
	src/load/formats/chrome/chrome.h \
	src/load/formats/chrome/chrome_events.c \
	src/load/formats/chrome/kineto.c \
	src/load/formats/chrome/kineto.h \
	src/load/formats/chrome/kineto_shapes.c \
	src/load/formats/chrome/tf_timeline.c \
	src/load/formats/chrome/tf_timeline.h
