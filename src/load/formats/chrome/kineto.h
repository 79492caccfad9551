/* What the events of PyTorch's traces are, and those of any Chrome trace of no known profiler. */
#pragma once

#include "load/formats/args.h"

/* Whether only Kineto writes this category. */
bool kineto_owns(const char *category);
/* With `all_ops`, every event is an op, whatever its category. It frees the details. */
bool kineto_apply(struct recording *r, struct details *details, bool all_ops, struct error *error);
/* kineto_shapes.c: fills in what follows from an op's inputs. */
void kineto_read_shapes(struct recording *r, const struct args *args, struct meaning *op);
