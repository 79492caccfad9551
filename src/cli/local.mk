libopscope_a_SOURCES += \
	src/cli/args.c \
	src/cli/args.h \
	src/cli/completion.c \
	src/cli/help.c \
	src/cli/help.h \
	src/cli/meter.c \
	src/cli/meter.h \
	src/cli/print.c \
	src/cli/print.h \
	src/cli/shell.c \
	src/cli/shell.h
AM_LDFLAGS = -Wl,-u,advice_free -Wl,-u,advise -Wl,-u,reader_checkpoint -Wl,-u,reader_graph -Wl,-u,reader_graph_text -Wl,-u,reader_meta_graph -Wl,-u,reader_op_log -Wl,-u,reader_op_profile_json -Wl,-u,reader_profile -Wl,-u,reader_run_meta -Wl,-u,reader_run_meta_text -Wl,-u,reader_tpu_response -Wl,-u,reader_tpu_trace -Wl,-u,reader_trace_json -Wl,-u,reader_xspace -Wl,-u,tf_finish -Wl,-u,write_advice -Wl,-u,write_pprof -Wl,-u,write_tfprof -Wl,-u,write_tfprof_advice -Wl,-u,write_tfprof_timeline 
