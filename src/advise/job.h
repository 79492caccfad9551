/* Advice on several recordings. Each is advised alone as it is loaded, while its events are at
 * hand, and the job's advice is put together from what they kept. */
#pragma once

#include "advise/advisor.h"
#include "analysis/stragglers.h"

/* Whether the advice is to come from job_advise, in place of the checkers that read events. */
bool job_has_advice(const struct advisor *a);
void job_advise(struct advisor *a);
/* The worst straggler of the steps under review, if there is one: checkers/straggler.c. */
bool straggler_find(struct advisor *a, struct standing *worst);
