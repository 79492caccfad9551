# Each folder lists its own files in a local.mk, which adds to these variables.
bin_PROGRAMS = opscope
noinst_LIBRARIES = libopscope.a
libopscope_a_SOURCES =
check_PROGRAMS =
protos =
embedded =
script_tests =
dist_man_MANS = man/opscope.1 man/opscope.5 man/opscope-critical.7 man/opscope-guide.7
EXTRA_DIST = README.md docs quickstart $(protos) $(script_tests)
CLEANFILES = $(embedded) $(protos:.proto=.fields.h)

ARFLAGS = cr
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src $(NCURSES_CFLAGS) $(PROTOBUF_C_CFLAGS) \
	$(PCRE2_CFLAGS) $(TERMKEY_CFLAGS) $(ZLIB_CFLAGS) $(NGHTTP2_CFLAGS) $(SQLITE_CFLAGS) \
	$(ISAL_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -pthread
LDADD = libopscope.a $(NCURSES_LIBS) $(PROTOBUF_C_LIBS) $(PCRE2_LIBS) $(TERMKEY_LIBS) \
	$(ZLIB_LIBS) $(NGHTTP2_LIBS) $(SQLITE_LIBS) $(ISAL_LIBS) -lm
opscope_SOURCES = src/cli/main.c

include src/base/local.mk
include src/syntax/local.mk
include src/model/local.mk
include src/load/local.mk
include src/analysis/local.mk
include src/query/local.mk
include src/advise/local.mk
include src/report/local.mk
include src/capture/local.mk
include src/explore/local.mk
include src/tui/local.mk
include src/cli/local.mk
include src/demo/local.mk
include src/python/local.mk
include tests/local.mk
include build-aux/local.mk

# What protoc-c makes goes into the tarball, which then builds without it.
libopscope_a_SOURCES += $(protos:.proto=.pb-c.c) $(protos:.proto=.pb-c.h)
MAINTAINERCLEANFILES = $(protos:.proto=.pb-c.c) $(protos:.proto=.pb-c.h)
nodist_libopscope_a_SOURCES = $(embedded)
generated_h = $(protos:.proto=.pb-c.h) $(protos:.proto=.fields.h)
BUILT_SOURCES = $(generated_h)
$(opscope_OBJECTS) $(libopscope_a_OBJECTS): | $(generated_h)

proto/%.pb-c.c proto/%.pb-c.h: proto/%.proto
	@$(MKDIR_P) proto
	$(AM_V_GEN)$(or $(PROTOC_C),protoc-c) -I$(srcdir) --c_out=. $(srcdir)/proto/$*.proto

proto/%.fields.h: proto/%.proto build-aux/proto-fields.awk
	@$(MKDIR_P) proto
	$(AM_V_GEN)$(AWK) -f $(srcdir)/build-aux/proto-fields.awk $< >$@

# The recipe for a FILE.embed.c, given its inputs as prerequisites and an array name after it.
EMBED = $(AM_V_GEN)$(MKDIR_P) $(@D) && $(SHELL) $(srcdir)/build-aux/embed $@
