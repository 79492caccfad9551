/* The open events of one thread. As each closes, its site is charged its own time: its length less
 * its children's, and never below 0. */
#pragma once

#include "model/builder.h"

/* An open event. Its fields from `scope` on are for the rules to hand down to its children. */
struct nested {
    picos end, self;
    uint32_t site, step;
    unsigned views; /* where its own time counts */

    uint32_t scope;  /* the path that its children's names extend */
    uint32_t layer;  /* that path down to its last annotation or module */
    uint32_t caller; /* the innermost site or path that is not a runtime call's */
    uint32_t stack;  /* its place in the code view */
    bool in_op, in_backward;
};

struct nest {
    struct builder *b;
    enum metric metric;
    VEC(struct nested) open; /* the first never closes, and stands for no event */
};

static inline struct nest nest_make(struct builder *b, enum metric metric)
{
    struct nest nest = {.b = b, .metric = metric};
    vec_push(&nest.open, (struct nested){.end = INT64_MAX});
    return nest;
}

static inline void nest_close(struct nest *nest)
{
    const struct nested *top = &vec_pop(&nest->open);
    if (top->self > 0 && top->views)
        builder_add_in(nest->b, top->views, top->site, top->step, nest->metric, top->self);
}

/* Closes what does not hold all of a stretch of time, and returns the innermost event that does.
 * Stretches must come in order of start. The result is valid until the next nest_open. */
static inline const struct nested *nest_around(struct nest *nest, picos start, picos length)
{
    picos last = start + MAX(length, 1);
    while (vec_last(&nest->open).end < last)
        nest_close(nest);
    return &vec_last(&nest->open);
}

/* Opens an event, which has its site and step, after nest_around. It starts as a copy of its
 * parent.
 */
static inline struct nested *nest_open(struct nest *nest, const struct event *event, unsigned views)
{
    vec_reserve(&nest->open, nest->open.n + 1);
    struct nested *parent = &vec_last(&nest->open), *child = parent + 1;
    nest->open.n++;
    parent->self = sat_sub(parent->self, event->length);
    *child = *parent;
    child->end = event->start + event->length;
    child->self = event->length;
    child->site = event->site;
    child->step = event->step;
    child->views = views;
    return child;
}

static inline void nest_finish(struct nest *nest)
{
    while (nest->open.n > 1)
        nest_close(nest);
    vec_free(&nest->open);
}
