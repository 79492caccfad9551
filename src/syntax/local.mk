libopscope_a_SOURCES += \
	src/syntax/fields.h \
	src/syntax/json.c \
	src/syntax/json.h \
	src/syntax/json_bytes.h \
	src/syntax/json_keys.c \
	src/syntax/json_keys.h \
	src/syntax/json_stream.c \
	src/syntax/json_text.c \
	src/syntax/textproto.c \
	src/syntax/textproto.h \
	src/syntax/wire.c \
	src/syntax/wire.h

check_PROGRAMS += tests/unit/json_test tests/unit/textproto_test
tests_unit_json_test_LDADD = $(TEST_LIBS)
tests_unit_textproto_test_LDADD = $(TEST_LIBS)
