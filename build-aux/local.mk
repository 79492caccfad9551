# Shell completion, linting, builds with other flags, the Debian package and the benchmark.
EXTRA_DIST += build-aux/deb build-aux/embed build-aux/install-packages build-aux/lint \
	build-aux/packages $(wildcard $(srcdir)/build-aux/*.awk $(srcdir)/build-aux/*.py)

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
fishcompletiondir = $(datadir)/fish/vendor_completions.d
bashcompletion_DATA = completion/bash/opscope
zshcompletion_DATA = completion/zsh/_opscope
fishcompletion_DATA = completion/fish/opscope.fish
completions = $(bashcompletion_DATA) $(zshcompletion_DATA) $(fishcompletion_DATA)
CLEANFILES += $(completions)

$(completions): opscope$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && ./opscope --completion=$(notdir $(@D)) >$@.tmp && mv $@.tmp $@

# clang-tidy is slow, so it looks again only at a file whose object has changed.
tidy_stamps = $(patsubst %.c,%.tidy,$(sort $(filter-out proto/% %.embed.c,$(filter %.c,$(SOURCES)))))
CLEANFILES += $(tidy_stamps)
EXTRA_DIST += .clang-format .clang-tidy .flake8

%.tidy: %.$(OBJEXT) .clang-tidy
	@clang-tidy --quiet $(srcdir)/$*.c -- -std=c11 -fno-caret-diagnostics $(DEFS) \
		$(DEFAULT_INCLUDES) $(AM_CPPFLAGS) -Xclang -analyzer-config -Xclang max-nodes=75000
	@touch $@

lint-quick:
	@cd $(srcdir) && build-aux/lint

lint: $(generated_h)
	@$(MAKE) -s -k -O $(if $(findstring -j,$(MAKEFLAGS)),,-j$$(nproc)) lint-quick $(tidy_stamps)

format:
	cd $(srcdir) && git ls-files --cached --others --exclude-standard '*.[ch]' | xargs clang-format -i

# Each variant is configured in _build/NAME, from a copy of the sources in _build/source.
variants = warnings asan tsan fuzz quick deb
ASAN = -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
variant_warnings = CFLAGS='-O2 -Werror'
variant_asan = CC=clang CFLAGS='$(ASAN)'
variant_tsan = CC=clang CFLAGS='-O1 -g -fsanitize=thread' --without-isal # so that zlib's path is tested too
variant_fuzz = CC=clang CFLAGS='$(ASAN) -fsanitize=fuzzer-no-link \
	-fprofile-instr-generate -fcoverage-mapping'
variant_quick = CC=clang CFLAGS='-O2 -gline-tables-only -D_FORTIFY_SOURCE=2 \
	-fsanitize=signed-integer-overflow,integer-divide-by-zero,shift,bounds,float-cast-overflow \
	-fsanitize-trap=all -fsanitize-coverage=inline-8bit-counters,pc-table \
	-fsanitize-coverage-ignorelist=$(abs_srcdir)/tests/fuzz/unguided'
variant_deb = --prefix=/usr $(shell dpkg-buildflags --export=cmdline)

copy-source:
	@$(MKDIR_P) _build
	@$(MAKE) -s distdir distdir=_build/source

$(variants:%=configure-%): configure-%: copy-source
	@$(MKDIR_P) _build/$*
	@cd _build/$* && { test -f Makefile || ../source/configure -q $(variant_$*); }

all-programs: $(bin_PROGRAMS) $(check_PROGRAMS) $(check_DATA)

check-warnings: configure-warnings
	$(MAKE) -C _build/warnings all-programs

# A report must not pass for the status of bad input. The sanitizers' runtimes can fail to start
# where addresses are very random, which setarch prevents.
SANITIZED = ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
	TSAN_OPTIONS=exitcode=99:halt_on_error=1 setarch -R

check-asan check-tsan: check-%: configure-%
	$(SANITIZED) $(MAKE) -C _build/$* check VERBOSE=1

deb: configure-deb
	rm -rf _build/deb/stage
	$(MAKE) -C _build/deb install-strip DESTDIR='$(abs_builddir)/_build/deb/stage' \
		pythondir=/usr/lib/python3/dist-packages zshcompletiondir=/usr/share/zsh/vendor-completions
	$(srcdir)/build-aux/deb $(VERSION) _build/deb/stage

# make bench [ONLY=NAME,...] [BENCH_DIR=DIR] [TF_PYTHON=...] [ORJSON_PYTHON=...] [TOOLS=DIR]
#            [BASELINE=AN_EARLIER_OPSCOPE]
# build-aux/bench.py --help says what each is. A peer that is not installed is left out.
BENCH_DIR = bench-inputs
bench: opscope$(EXEEXT)
	@$(PYTHON) -B $(srcdir)/build-aux/bench.py ./opscope$(EXEEXT) --tools='$(TOOLS)' \
		--work='$(BENCH_DIR)' --only='$(ONLY)' --tf-python='$(TF_PYTHON)' \
		--orjson-python='$(ORJSON_PYTHON)' --baseline='$(BASELINE)'

screenshot: opscope$(EXEEXT)
	$(PYTHON) $(srcdir)/build-aux/screenshot.py --size=110x34 --keys=2 \
		$(srcdir)/docs/explorer.png $(abs_builddir)/opscope --demo

distclean-local:
	rm -rf _build quickstart.log

.PHONY: lint lint-quick format copy-source $(variants:%=configure-%) check-warnings \
	all-programs check-asan check-tsan deb fuzz bench screenshot
EXTRA_DIST += build-aux/try-slurm
