demo_torch = src/demo/torch/demo.trace.json.gz src/demo/torch/demo.et.json.gz
demo_tfprof = src/demo/tfprof/demo.profile.gz src/demo/tfprof/train.py
EXTRA_DIST += $(demo_torch) src/demo/torch/transformer.py src/demo/torch/record_torch.py \
	$(demo_tfprof) src/demo/tfprof/record_tfprof.py

embedded += src/demo/torch.embed.c src/demo/tfprof.embed.c
src/demo/torch.embed.c: $(demo_torch)
	$(EMBED) demo_torch $(addprefix $(srcdir)/,$(demo_torch))
src/demo/tfprof.embed.c: $(demo_tfprof)
	$(EMBED) demo_tfprof $(addprefix $(srcdir)/,$(demo_tfprof))
