#include "load/attribute/launches.h"

enum { PAGE = 32 };

uint32_t *launches_at(struct launches *launches, uint32_t correlation)
{
    if (!launches->page || launches->page_key != correlation / PAGE) {
        launches->page_key = correlation / PAGE;
        uint32_t *page = map_at(&launches->pages, launches->page_key);
        if (!*page) {
            *page = launches->pages.entries.n;
            vec_extend(&launches->slots, (size_t)*page * PAGE);
        }
        launches->page = *page;
    }
    return &launches->slots.v[(size_t)(launches->page - 1) * PAGE + correlation % PAGE];
}

void launches_free(struct launches *launches)
{
    map_free(&launches->pages);
    vec_free(&launches->slots);
}

void launches_join(struct event *work, uint32_t id, struct event *call, uint32_t call_id)
{
    work->link = call_id;
    work->step = call->step;
    if (!call->link)
        call->link = id;
}

uint32_t launches_part(struct builder *b, uint32_t op, str_id kernel, uint32_t device)
{
    struct site part = b->profile->sites.v[op];
    part.flags = SITE_OP | SITE_PART;
    part.parent = op;
    part.kernel = kernel;
    part.device = device;
    return builder_site(b, &part);
}
