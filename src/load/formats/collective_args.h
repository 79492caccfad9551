/* What formats say about a collective. Each gives the meaning a note if there is anything to say.
 */
#pragma once

#include "load/formats/args.h"

/* The number of one of PyTorch's keys within ARG_COLLECTIVE, or -1. */
int collective_args_key(struct text_span name);
/* From the arguments of an NCCL kernel or of record_param_comms. */
void collective_args_read(struct recording *r, const struct args *args, struct meaning *m);
/* From the text of an XLA instruction of this type. */
void collective_args_read_hlo(struct recording *r, const char *type, struct text_span text,
                              struct meaning *m);
