libopscope_a_SOURCES += \
	src/load/claim.c \
	src/load/claim.h \
	src/load/folder.c \
	src/load/formats/args.c \
	src/load/formats/args.h \
	src/load/formats/collective_args.c \
	src/load/formats/collective_args.h \
	src/load/formats/frames.c \
	src/load/formats/memory/jax.c \
	src/load/formats/memory/snapshot.c \
	src/load/job.c \
	src/load/job.h \
	src/load/load.c \
	src/load/load.h \
	src/load/newest.c \
	src/load/plan.c \
	src/load/plan.h \
	src/load/reader.h \
	src/load/readers.c \
	src/load/runs.c
include src/load/attribute/local.mk
include src/load/formats/tf/local.mk
include src/load/formats/chrome/local.mk
include src/load/formats/xla/local.mk
include src/load/formats/vendor/local.mk
