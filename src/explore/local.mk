libopscope_a_SOURCES += \
	src/explore/actions.c \
	src/explore/actions.h \
	src/explore/blocks.c \
	src/explore/blocks.h \
	src/explore/compare.c \
	src/explore/config.c \
	src/explore/critical.c \
	src/explore/editor.c \
	src/explore/editor.h \
	src/explore/explorer.c \
	src/explore/explorer.h \
	src/explore/export.c \
	src/explore/export.h \
	src/explore/history.c \
	src/explore/history.h \
	src/explore/jobs.c \
	src/explore/jobs.h \
	src/explore/key.h \
	src/explore/keys.c \
	src/explore/lanes.c \
	src/explore/lanes.h \
	src/explore/loading.c \
	src/explore/navigate.c \
	src/explore/navigate.h \
	src/explore/page.c \
	src/explore/page.h \
	src/explore/panes.h \
	src/explore/panes/advisor.c \
	src/explore/panes/advisor.h \
	src/explore/panes/collectives.c \
	src/explore/panes/collectives.h \
	src/explore/panes/details.c \
	src/explore/panes/memory.c \
	src/explore/panes/memory.h \
	src/explore/panes/meters.c \
	src/explore/panes/meters.h \
	src/explore/panes/ranks.c \
	src/explore/panes/ranks.h \
	src/explore/panes/roofline.c \
	src/explore/panes/roofline.h \
	src/explore/panes/sidebar.c \
	src/explore/panes/sidebar.h \
	src/explore/panes/steps.c \
	src/explore/panes/steps.h \
	src/explore/panes/timeline.c \
	src/explore/panes/timeline.h \
	src/explore/panes/timeline_cursor.c \
	src/explore/panes/timeline_ranks.c \
	src/explore/panes/tree.c \
	src/explore/search.c \
	src/explore/search.h \
	src/explore/settings.c \
	src/explore/source.c \
	src/explore/source.h \
	src/explore/startup.c \
	src/explore/tree_pane.c \
	src/explore/tree_pane.h

themes = themes/dark themes/light themes/high-contrast themes/colour-blind-safe themes/mono
themesdir = $(pkgdatadir)/themes
dist_themes_DATA = $(themes)
embedded += src/explore/themes.embed.c
src/explore/themes.embed.c: $(themes) build-aux/embed
	$(EMBED) theme_files $(themes:%=$(srcdir)/%)
