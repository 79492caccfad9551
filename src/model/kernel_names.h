/* What a kernel is called for short, and what kind of work its name says that it does. */
#pragma once

#include "base/buf.h"
#include "model/profile.h"

/* In the order in which their words are tried. */
enum category {
    CATEGORY_NONE,
    CATEGORY_COLLECTIVE,
    CATEGORY_ATTENTION,
    CATEGORY_CONVOLUTION,
    CATEGORY_MATMUL,
    CATEGORY_NORMALIZATION,
    CATEGORY_COPY,
    CATEGORY_REDUCTION,
    CATEGORY_ELEMENTWISE,
    CATEGORY_OTHER,
    CATEGORY_COUNT
};

const char *category_name(enum category category);

/* Whether the work is matrix products, which a device's peak FLOP rate bounds. */
static inline bool category_multiplies(enum category category)
{
    return category >= CATEGORY_ATTENTION && category <= CATEGORY_MATMUL;
}

/* Categories of one family stand for each other: attention may be run as matrix products. */
static inline enum category category_family(enum category category)
{
    return category_multiplies(category) ? CATEGORY_MATMUL : category;
}

/* Appends a kernel's name without its signature, namespaces and template arguments. */
void kernel_short_name(const char *name, struct buf *out);
/* Of a short name, by its words alone. */
enum category category_of_name(const char *name);
/* Of an op's type: that of its formula, or else by its words. */
enum category category_of_op(const char *type);
/* Of a kernel, given the category of its short name and that of the op that gets its time. */
enum category category_under(enum category kernel, enum category op);
/* Whether a copy with this name goes to or comes from the host. */
bool kernel_crosses_to_host(const char *name);
