/* Python frames, which make the code view. */
#pragma once

#include "load/attribute/nest.h"
#include "load/attribute/recording.h"

/* Goes through one thread's events of kind EVENT_FRAME, giving each its site and step and charging
 * it its calls and its own time. */
struct frame_walk {
    struct recording *r;
    struct map *sites; /* shared by the threads: the site of each name under each place */
    event_vec *events;
    size_t next;
    struct nest nest;
};

struct frame_walk frames_walk(struct recording *r, struct map *sites, event_vec *events);
/* The innermost frame at a time, whose `stack` is 0 if there is none. Times must not go back. */
const struct nested *frames_at(struct frame_walk *walk, picos time);
void frames_finish(struct frame_walk *walk);

/* The place under `parent` of PyTorch's "dir/file.py(44): f", of XSpace's "$file.py:44 f", or of
 * any other name. */
uint32_t frames_place(struct recording *r, uint32_t parent, struct text_span name);
/* The place of the ops that no frame holds. */
uint32_t frames_no_stack(struct recording *r);
