libopscope_a_SOURCES += \
	src/tui/advisor.c \
	src/tui/app.c \
	src/tui/app.h \
	src/tui/canvas.c \
	src/tui/canvas.h \
	src/tui/collectives.c \
	src/tui/flame.c \
	src/tui/header.c \
	src/tui/keyboard.c \
	src/tui/keyboard.h \
	src/tui/memory.c \
	src/tui/meters.c \
	src/tui/page.c \
	src/tui/ranks.c \
	src/tui/readline.c \
	src/tui/roofline.c \
	src/tui/screen.c \
	src/tui/screen.h \
	src/tui/sidebar.c \
	src/tui/status.c \
	src/tui/steps.c \
	src/tui/terminal.c \
	src/tui/terminal.h \
	src/tui/theme.c \
	src/tui/theme.h \
	src/tui/timeline.c \
	src/tui/tree.c
