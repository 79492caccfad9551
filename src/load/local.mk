include src/load/tf/local.mk
include src/load/trace/local.mk
include src/load/xla/local.mk
