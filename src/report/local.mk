include src/report/tfprof/local.mk
