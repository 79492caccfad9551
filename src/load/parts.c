#include "load/parts.h"

#include <unistd.h>

#include "base/parallel.h"
#include "base/sort.h"

static bool is_cancelled(const struct load_request *request)
{
    return request->progress && request->progress->cancel;
}

static bool open_file(const struct load_request *request, struct planned *file, struct error *error)
{
    return file->input.source || input_open(&file->input, file->path, request->progress, error);
}

static bool make_one(const struct load_request *request, const struct recordings *several,
                     size_t index, struct builder *b, struct error *error)
{
    b->is_step_marker = request->is_step_marker;
    b->marker_context = request->context;
    b->unwanted = request->unwanted;
    if (is_cancelled(request))
        return error_set(error, "cancelled");
    if (!several->make(several->context, index, b, error))
        return false;
    b->profile->ranks.v->place = index + 1;
    return true;
}

bool parts_read_file(const struct load_request *request, struct load *load, struct planned *file,
                     struct error *error)
{
    struct planned *flow = file->execution_trace;
    if (!open_file(request, file, error) || (flow && !open_file(request, flow, error)))
        return false;
    load->execution_trace = flow ? &flow->input : NULL;
    load->builder.is_step_marker = request->is_step_marker;
    load->builder.marker_context = request->context;
    load->builder.unwanted = request->unwanted;
    bool ok = file->reader->read(load, &file->input, error);
    input_close(&file->input);
    if (flow)
        input_close(&flow->input);
    ok = is_cancelled(request) ? error_set(error, "cancelled") : ok;
    struct recordings *several = &load->several;
    if (several->count && (!ok || request->only_place)) {
        ok = ok && make_one(request, several, MIN(request->only_place, several->count) - 1,
                            &load->builder, error);
        several->release(several->context);
        several->count = 0;
    }
    return ok;
}

bool parts_prepare(const struct load_request *request, struct builder *b, struct error *error)
{
    return builder_complete(b, error) &&
           (!request->prepare || request->prepare(b, request->context, error));
}

static char *full_path(const struct planned *file)
{
    char *path = file && S_ISREG(file->info.st_mode) ? realpath(file->path, NULL) : NULL;
    return path ? path : xstrdup("");
}

static int64_t rank_of(const struct part *part)
{
    return part->block ? part->block->rank : part->file->claim.rank;
}

/* A trace goes where its block would. */
static struct summary_block heading_of(const struct part *part)
{
    const struct claim *claim = &part->file->claim;
    return part->block
               ? *part->block
               : (struct summary_block){.rank = claim->rank,
                                        .start_micros = claim->rank < 0 ? 0 : claim_time(claim),
                                        .files = {part->files[0]}};
}

static int in_order(const void *context, uint32_t left, uint32_t right)
{
    const struct part *parts = context;
    struct summary_block a = heading_of(&parts[left]), b = heading_of(&parts[right]);
    return summary_block_order(&a, &b);
}

static bool list_plan(struct parts *parts, struct error *error)
{
    id_vec owners = {0};
    vec_reserve(&owners, 1);
    bool ok = true;
    vec_each(file, &parts->plan) {
        if (file->reader != &reader_summary) {
            vec_push(&parts->all, (struct part){file, .files = {full_path(file),
                                                                full_path(file->execution_trace)}});
            continue;
        }
        ok = ok && open_file(parts->request, file, error) &&
             summary_read(&file->input, &parts->blocks, error);
        input_close(&file->input);
        while (owners.n < parts->blocks.n)
            vec_push(&owners, file - parts->plan.v);
    }
    vec_each(block, &parts->blocks)
        vec_push(&parts->all,
                 (struct part){&parts->plan.v[owners.v[block - parts->blocks.v]], block,
                               .files = {xstrdup(block->files[0]), xstrdup(block->files[1])}});
    vec_free(&owners);
    parts->has_summaries |= parts->blocks.n > 0;
    if (parts->has_summaries || parts->request->is_for_summary)
        vec_sort_stable(&parts->all, in_order);
    return ok;
}

static void part_free(struct part *part)
{
    free(part->files[0]);
    free(part->files[1]);
    summary_block_free(&part->made);
}

static bool needs_sources(const struct load_request *request)
{
    return request->events == EVENTS_ALL || request->is_step_marker;
}

/* Only if the files' starts tell for sure which are that rank's. A summary's blocks are cheap
 * to read, unless their traces must be. */
static void keep_one_rank(struct parts *parts, int64_t rank)
{
    struct map firsts = {0};
    bool is_sure = !parts->has_summaries || needs_sources(parts->request), is_there = false;
    vec_each(part, &parts->all) {
        const struct claim *claim = &part->file->claim;
        uint32_t *first = map_at(&firsts, claim->rank);
        const struct claim *other = *first ? &parts->all.v[*first - 1].file->claim : NULL;
        is_sure &=
            !claim->is_merged && (!other || claim->rank < 0 ||
                                  (other->process == claim->process && other->ts != claim->ts));
        *first = part - parts->all.v + 1;
        is_there |= rank_of(part) == rank;
    }
    map_free(&firsts);
    vec_each(part, &parts->all) {
        if (is_sure && is_there && rank_of(part) != rank) {
            part_free(part);
            part->file = NULL;
            parts->is_partial = true;
        }
    }
    vec_keep(part, &parts->all, part->file);
}

static void empty(struct parts *parts)
{
    vec_each(part, &parts->all)
        part_free(part);
    vec_each(block, &parts->blocks)
        summary_block_free(block);
    vec_free(&parts->all);
    vec_free(&parts->blocks);
    plan_free(&parts->plan);
}

/* With an identity of 0 it stands for the file alone. */
static uint64_t source_key(const struct part *part, uint64_t identity)
{
    return hash_bytes(part->files[0], strlen(part->files[0])) ^ identity;
}

/* Plans the load again, with the files that the summaries came from. */
static bool reopen_sources(struct parts *parts, struct error *error)
{
    text_vec paths = {0};
    bool ok = true;
    vec_each(part, &parts->all) {
        for (int i = 0; ok && i < 2 && (!i || *part->files[i]); i++) {
            vec_push(&paths, xstrdup(part->files[i]));
            ok = !access(part->files[i], R_OK) ||
                 error_set(error, "%s: a summary holds no events, and this needs them; %s%s",
                           part->file->path,
                           *part->files[i] ? "cannot read " : "its trace came from a pipe",
                           part->files[i]);
        }
        if (part->block) {
            *map_at(&parts->summarized, source_key(part, 0)) = 1;
            *map_at(&parts->summarized, source_key(part, part->block->identity)) = 1;
        }
    }
    struct load_request request = {(const char *const *)paths.v, .path_count = paths.n};
    empty(parts);
    ok = ok && plan_make(&parts->plan, &request, parts->whole, error) && list_plan(parts, error);
    text_vec_free(&paths);
    return ok && (!parts->blocks.n ||
                  error_set(error, "%s: was a trace when it was summarized", parts->plan.v->path));
}

bool parts_list(struct parts *parts, struct error *error)
{
    const struct load_request *request = parts->request;
    if (!list_plan(parts, error))
        return false;
    if (request->has_only_rank)
        keep_one_rank(parts, request->only_rank);
    if (parts->has_summaries && needs_sources(request) && !reopen_sources(parts, error))
        return false;
    vec_each(part, &parts->all) {
        const struct planned *file = part->file;
        if (request->progress && !part->block)
            request->progress->total +=
                file->info.st_size +
                (file->execution_trace ? file->execution_trace->info.st_size : 0);
    }
    return true;
}

void parts_free(struct parts *parts)
{
    empty(parts);
    map_free(&parts->summarized);
    spill_stop_trimming();
}

struct reading {
    struct parts *parts;
    const struct part_handler *handler;
    struct map seen;
    size_t repeats;
    const char *repeated;
    bool any_read, failed;
    struct error *error;
};

static bool is_as_summarized(const struct parts *parts, const struct part *part,
                             const struct profile *p)
{
    bool is_left_out = parts->is_partial && p->ranks.v->place;
    return is_left_out || !map_get(&parts->summarized, source_key(part, 0)) ||
           map_get(&parts->summarized, source_key(part, summary_identity(p))) ||
           error_set(part->error, "%s: has changed since it was summarized", part->files[0]);
}

static bool complete(const struct reading *r, struct part *part, struct builder *b)
{
    const struct load_request *request = r->parts->request;
    return parts_prepare(request, b, part->error) && is_as_summarized(r->parts, part, b->profile) &&
           (!request->digest ||
            request->digest(b, request->progress ? &request->progress->cancel : NULL, part->error));
}

static void finish_part(const struct reading *r, struct part *part, struct builder *b, bool ok)
{
    if (ok)
        part->profile = builder_finish(b, part->error);
    builder_discard(b);
    if (part->profile)
        part->identity = part->block ? part->block->identity : summary_identity(part->profile);
    if (part->profile && !part->is_idle && r->handler->finish)
        r->handler->finish(r->handler->context, part);
}

struct splitting {
    const struct reading *reading;
    struct part *outer;
    const struct profile *notes; /* what the reader said of the whole file */
};

static void read_inner(void *context, size_t index)
{
    const struct splitting *s = context;
    struct part *outer = s->outer, *part = &outer->inner[index];
    *part =
        (struct part){outer->file, .files = {xstrdup(outer->files[0]), xstrdup(outer->files[1])},
                      .error = xmalloc(1, sizeof *part->error)};
    struct builder b;
    builder_init(&b);
    b.profile->title = builder_text(&b, part->file->path);
    vec_each(warning, &s->notes->warnings)
        builder_warn(&b, "%s", profile_text(s->notes, *warning));
    vec_each(lack, &s->notes->lacks)
        builder_lacks(&b, profile_text(s->notes, *lack));
    finish_part(s->reading, part, &b,
                make_one(s->reading->parts->request, &outer->several, index, &b, part->error) &&
                    complete(s->reading, part, &b));
}

/* Where files are read side by side, the cores are taken already. */
static void split(const struct reading *r, struct part *part, const struct profile *notes)
{
    struct splitting s = {r, part, notes};
    part->inner = xcalloc(part->several.count, sizeof *part->inner);
    if (r->parts->all.n == 1)
        parallel_run(&(struct parallel_job){part->several.count, read_inner, NULL, &s});
    else
        for (size_t i = 0; i < part->several.count; i++)
            read_inner(&s, i);
    part->several.release(part->several.context);
}

/* Whether the load holds a profile to finish. */
static bool read_recording(const struct reading *r, struct part *part, struct load *load)
{
    const struct load_request *request = r->parts->request;
    struct builder *b = &load->builder;
    b->profile->title = builder_text(b, part->file->path);
    if (part->several.count || parts_read_file(request, load, part->file, part->error)) {
        part->several = part->several.count ? part->several : load->several;
        if (!part->several.count)
            return complete(r, part, b);
        split(r, part, b->profile);
        return false;
    }
    part->is_idle = part->file->found && b->profile->sites.n == 1 && !b->profile->windows.n &&
                    !is_cancelled(request);
    if (part->is_idle)
        builder_warn(b, "passed over %s", part->error->text);
    return part->is_idle;
}

static void read_part(void *context, size_t index)
{
    const struct reading *r = context;
    struct part *part = &r->parts->all.v[index];
    struct load load = {0};
    builder_init(&load.builder);
    part->error = xmalloc(1, sizeof *part->error);
    finish_part(r, part, &load.builder,
                part->block
                    ? summary_decode(part->block, part->file->path, &load.builder, part->error)
                    : read_recording(r, part, &load));
}

/* Traces that are named together are added up, however alike they are. */
static bool is_repeat(struct reading *r, const struct part *part)
{
    bool counts_once = r->parts->has_summaries || r->parts->request->is_for_summary;
    if (!counts_once || !(*map_at(&r->seen, part->identity))++)
        return false;
    if (!r->repeats++)
        r->repeated = *part->files[0] ? part->files[0] : part->file->path;
    return true;
}

static void take(struct reading *r, struct part *part)
{
    if (!r->failed && (!part->profile || part->is_idle))
        *r->error = *part->error;
    r->failed |= !part->profile;
    r->any_read |= !part->is_idle;
    for (size_t i = 0; !r->failed && part->is_idle && i < part->profile->warnings.n; i++)
        builder_warn(r->parts->whole, "%s",
                     profile_text(part->profile, part->profile->warnings.v[i]));
    if (r->failed || part->is_idle || is_repeat(r, part))
        profile_free(part->profile);
    else
        r->handler->take(r->handler->context, part);
}

static bool take_part(void *context, size_t index)
{
    struct reading *r = context;
    struct part *part = &r->parts->all.v[index];
    if (!part->inner)
        take(r, part);
    for (size_t i = 0; part->inner && i < part->several.count; i++) {
        take(r, &part->inner[i]);
        free(part->inner[i].error);
        part_free(&part->inner[i]);
    }
    free(part->inner);
    free(part->error);
    return !r->failed;
}

bool parts_read(struct parts *parts, const struct part_handler *handler, struct error *error)
{
    struct reading r = {parts, handler, .error = error};
    if (parts->drops_events && parts->all.n > parallel_threads())
        alloc_keep_freed();
    parallel_run(&(struct parallel_job){parts->all.n, read_part, take_part, &r});
    map_free(&r.seen);
    if (r.repeats == 1)
        builder_warn(parts->whole, "%s was given twice, and counts once", r.repeated);
    else if (r.repeats)
        builder_warn(parts->whole, "%s and %zu more were given twice, and count once", r.repeated,
                     r.repeats - 1);
    return r.any_read && !r.failed;
}
