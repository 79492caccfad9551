libopscope_a_SOURCES += \
	src/cli/args.c \
	src/cli/args.h \
	src/cli/capture_command.c \
	src/cli/capture_command.h \
	src/cli/completion.c \
	src/cli/help.c \
	src/cli/help.h \
	src/cli/meter.c \
	src/cli/meter.h \
	src/cli/print.c \
	src/cli/print.h \
	src/cli/shell.c \
	src/cli/shell.h
