libopscope_a_SOURCES += \
	src/cli/args.c \
	src/cli/capture_command.c \
	src/cli/child.c \
	src/cli/child.h \
	src/cli/collectives_command.c \
	src/cli/command.h \
	src/cli/commands.c \
	src/cli/completion.c \
	src/cli/help.c \
	src/cli/meter.c \
	src/cli/meter.h \
	src/cli/print.c \
	src/cli/run_command.c \
	src/cli/shell.c \
	src/cli/summarize_command.c
