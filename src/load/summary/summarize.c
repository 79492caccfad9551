/* Makes a summary of recordings and of other summaries. */
#include "load/parts.h"

struct summarizing {
    struct builder *whole;
    block_vec blocks;
};

/* A block of another summary is passed on as it is, with any columns that are unknown here. */
static void encode(void *context, struct part *part)
{
    (void)context;
    if (part->block) {
        part->made = *part->block;
        *part->block = (struct summary_block){0};
    } else {
        part->made = summary_encode(part->profile, part->files);
    }
}

static void take(void *context, struct part *part)
{
    struct summarizing *s = context;
    vec_each(warning, &part->profile->warnings)
        builder_warn(s->whole, "%s", profile_text(part->profile, *warning));
    vec_push(&s->blocks, part->made);
    part->made = (struct summary_block){0};
    profile_free(part->profile);
}

/* A trace may tell its rank and time only once it is read. */
static int in_order(const void *a, const void *b)
{
    return summary_block_order(a, b);
}

bool load_summarize(const struct load_request *given, struct buf *out, text_vec *warnings,
                    struct error *error)
{
    struct load_request request = *given;
    request.is_for_summary = true;
    struct builder b;
    builder_init(&b);
    struct parts parts = {&request, .whole = &b};
    struct summarizing s = {.whole = &b};
    bool ok =
        plan_make(&parts.plan, &request, &b, error) &&
        (parts.plan.v->reader->stage == STAGE_TRACE ||
         error_usage(error, "%s: is one of tfprof's files; summarize takes traces and summaries",
                     parts.plan.v->path)) &&
        parts_list(&parts, error) &&
        parts_read(&parts, &(struct part_handler){encode, take, &s}, error);
    vec_sort(&s.blocks, in_order);
    if (ok)
        summary_write(&s.blocks, out);
    vec_each(warning, &b.profile->warnings)
        vec_push(warnings, xstrdup(profile_text(b.profile, *warning)));
    vec_each(block, &s.blocks)
        summary_block_free(block);
    vec_free(&s.blocks);
    parts_free(&parts);
    builder_discard(&b);
    return ok;
}
