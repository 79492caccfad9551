libopscope_a_SOURCES += \
	src/syntax/database.c \
	src/syntax/database.h \
	src/syntax/fields.h \
	src/syntax/json.c \
	src/syntax/json.h \
	src/syntax/json_bytes.h \
	src/syntax/json_keys.c \
	src/syntax/json_stream.c \
	src/syntax/json_text.c \
	src/syntax/json_writer.c \
	src/syntax/json_writer.h \
	src/syntax/pickle.c \
	src/syntax/pickle.h \
	src/syntax/textproto.c \
	src/syntax/textproto.h \
	src/syntax/wire.c \
	src/syntax/wire.h
