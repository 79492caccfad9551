demo_inputs = src/demo/demo.profile.gz src/demo/train.py
EXTRA_DIST += $(demo_inputs) src/demo/record.py

embedded += src/demo/demo.embed.c
src/demo/demo.embed.c: $(demo_inputs)
	$(EMBED) demo_files $(addprefix $(srcdir)/,$(demo_inputs))
