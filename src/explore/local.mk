libopscope_a_SOURCES += \
	src/explore/actions.c \
	src/explore/actions.h \
	src/explore/bindings.c \
	src/explore/bindings.h \
	src/explore/command_line.c \
	src/explore/complete.c \
	src/explore/details.c \
	src/explore/details.h \
	src/explore/dialogs.h \
	src/explore/editor.c \
	src/explore/editor.h \
	src/explore/explorer.c \
	src/explore/explorer.h \
	src/explore/export.c \
	src/explore/export.h \
	src/explore/jobs.c \
	src/explore/jobs.h \
	src/explore/key.h \
	src/explore/lanes.c \
	src/explore/lanes.h \
	src/explore/loading.c \
	src/explore/menu.c \
	src/explore/motions.c \
	src/explore/page.c \
	src/explore/page.h \
	src/explore/prompt.c \
	src/explore/querying.c \
	src/explore/row_details.c \
	src/explore/search.c \
	src/explore/search.h \
	src/explore/settings.c \
	src/explore/sidebar.c \
	src/explore/sidebar.h \
	src/explore/source.c \
	src/explore/source.h \
	src/explore/themes.h \
	src/explore/timeline.c \
	src/explore/timeline.h \
	src/explore/travel.c \
	src/explore/travel.h \
	src/explore/tree_adopt.c \
	src/explore/tree_pane.c \
	src/explore/tree_pane.h

themes = themes/dark themes/light themes/high-contrast themes/colour-blind-safe themes/mono
themesdir = $(pkgdatadir)/themes
dist_themes_DATA = $(themes)
embedded += src/explore/themes.embed.c
src/explore/themes.embed.c: $(themes) build-aux/embed
	$(EMBED) theme_files $(themes:%=$(srcdir)/%)
