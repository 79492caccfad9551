#include "model/memory.h"

#include "model/builder.h"

void pool_free(struct pool *pool)
{
    vec_free(&pool->allocations);
    vec_free(&pool->blocks);
    vec_free(&pool->refusals);
    vec_free(&pool->step_ends);
}

void pairing_allocate(struct pairing *pairing, struct pool *pool, uint64_t key, struct block block)
{
    block.until = MOMENT_NEVER;
    vec_push(&pool->blocks, block);
    uint32_t *latest = map_at(&pairing->latest, key);
    vec_extend(&pairing->earlier, pool->blocks.n);
    vec_last(&pairing->earlier) = *latest;
    *latest = pool->blocks.n;
}

struct block *pairing_release(struct pairing *pairing, struct pool *pool, uint64_t key,
                              uint32_t moment)
{
    uint32_t *latest = map_at(&pairing->latest, key);
    if (!*latest)
        return NULL;
    struct block *block = &pool->blocks.v[*latest - 1];
    *latest = pairing->earlier.v[*latest - 1];
    block->until = moment;
    return block;
}

void pairing_free(struct pairing *pairing)
{
    map_free(&pairing->latest);
    vec_free(&pairing->earlier);
}

/* It fills no view that would otherwise be empty. */
static uint32_t add_site(struct builder *b, uint32_t device, const char *label,
                         const char *code_label)
{
    const struct profile *p = b->profile;
    struct site site = {.type = builder_text(b, label), .device = device, .flags = SITE_MEMORY};
    site.flags |= p->views & BIT(VIEW_OP) ? SITE_OP : 0;
    if (p->views & BIT(VIEW_SCOPE))
        site.place[VIEW_SCOPE] = builder_scope(b, 0, site.type);
    if (p->views & BIT(VIEW_CODE))
        site.place[VIEW_CODE] = builder_stack(b, 0, builder_text(b, code_label), NULL);
    return builder_site(b, &site);
}

void builder_complete_pools(struct builder *b)
{
    static const char before[] = "(before recording)", scratch[] = "(reserved by programs)";
    vec_each(pool, &b->profile->pools) {
        uint32_t no_op = 0;
        vec_each(block, &pool->blocks) {
            if (!block->site && !no_op)
                no_op = add_site(b, pool->device, "(no op)", "(no stack)");
            block->site = block->site ? block->site : no_op;
        }
        pool->before_site = add_site(b, pool->device, before, before);
        if (pool->reserves_scratch)
            pool->scratch_site = add_site(b, pool->device, scratch, scratch);
        b->profile->metrics |= BIT(METRIC_LIVE_BYTES);
    }
}
