libopscope_a_SOURCES += \
	src/advise/advise.c \
	src/advise/advise.h \
	src/advise/breakdown.c \
	src/advise/breakdown.h \
	src/advise/checkers.h \
	src/advise/checkers/costliest.c \
	src/advise/findings.c \
	src/advise/ledger.c \
	src/advise/ledger.h \
	src/advise/review.c \
	src/advise/review.h \
	src/advise/roles.c \
	src/advise/roles.h \
	src/advise/tally.c \
	src/advise/tally.h \
	src/advise/words.c \
	src/report/advice.c \
	src/report/advice.h
