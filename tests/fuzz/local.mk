fuzz_sources = \
	tests/fuzz/config.c \
	tests/fuzz/exercise.c \
	tests/fuzz/files.c \
	tests/fuzz/fuzz.h \
	tests/fuzz/grpc.c \
	tests/fuzz/language.c \
	tests/fuzz/schedule.c \
	tests/fuzz/summary.c \
	tests/fuzz/targets.c
EXTRA_PROGRAMS = tests/fuzz/fuzzer tests/fuzz/replay
tests_fuzz_fuzzer_SOURCES = $(fuzz_sources) tests/fuzz/libfuzzer.c tests/fuzz/mutate.c
tests_fuzz_fuzzer_LDFLAGS = $(AM_LDFLAGS) -fsanitize=fuzzer
tests_fuzz_replay_SOURCES = $(fuzz_sources) tests/fuzz/replay.c
$(tests_fuzz_fuzzer_OBJECTS) $(tests_fuzz_replay_OBJECTS): | $(generated_h)
CLEANFILES += $(EXTRA_PROGRAMS)

check_DATA = tests/fuzz/replay$(EXEEXT)
script_tests += tests/fuzz/replay_test.py
EXTRA_DIST += tests/fuzz/campaign.py tests/fuzz/found tests/fuzz/seeds.py tests/fuzz/unguided

# make fuzz [FUZZ_EXECUTIONS=N] [FUZZ_SECONDS=CPU_TIME] [FUZZ_TARGETS='trace text']
# Each target runs until it reaches either limit.
FUZZ_EXECUTIONS = 10000000
FUZZ_SECONDS = 1200
fuzz: configure-fuzz configure-quick
	$(MAKE) -C _build/fuzz tests/fuzz/fuzzer
	$(MAKE) -C _build/quick tests/fuzz/fuzzer
	$(MKDIR_P) _build/corpora
	cd _build/corpora && PYTHONPATH='$(abs_srcdir)/tests' $(SANITIZED) $(PYTHON) -B \
		'$(abs_srcdir)/tests/fuzz/campaign.py' .. $(FUZZ_EXECUTIONS) $(FUZZ_SECONDS) $(FUZZ_TARGETS)
