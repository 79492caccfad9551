/* The precision in which matrix products and convolutions run. */
#pragma once

#include "advise/review.h"

/* ROLE_16_BIT, ROLE_32_BIT, or 0 if neither the site's kernel nor its types tell. */
unsigned precision_of(const struct review *r, uint32_t site);
