libopscope_a_SOURCES += \
	src/advise/advise.c \
	src/advise/advise.h \
	src/advise/advisor.c \
	src/advise/advisor.h \
	src/advise/cause.c \
	src/advise/cause.h \
	src/advise/checkers.h \
	src/advise/checkers/attention.c \
	src/advise/checkers/communication.c \
	src/advise/checkers/costliest.c \
	src/advise/checkers/dispatch.c \
	src/advise/checkers/graph.c \
	src/advise/checkers/host_stalls.c \
	src/advise/checkers/host_work.c \
	src/advise/checkers/kernels.c \
	src/advise/checkers/memory.c \
	src/advise/checkers/slow_steps.c \
	src/advise/checkers/straggler.c \
	src/advise/checkers/synchronization.c \
	src/advise/checkers/torch_habits.c \
	src/advise/findings.c \
	src/advise/growth.c \
	src/advise/job.c \
	src/advise/job.h \
	src/advise/path.c \
	src/advise/verdict.c \
	src/advise/words.c
