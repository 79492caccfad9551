#include "load/load.h"

#include <stdio.h>

#include "base/text.h"
#include "load/plan.h"

#pragma weak tf_finish

static str_id make_title(struct builder *b, const struct load_request *request,
                         const plan_vec *plan)
{
    char *path = xstrdup(request->path_count ? request->paths[0] : plan->v->path);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    struct buf title = {0};
    buf_puts(&title, strcmp(path, "-") ? text_basename(path) : "standard input");
    if (request->path_count > 1)
        buf_printf(&title, " +%zu", request->path_count - 1);
    str_id id = builder_bytes(b, title.v, title.n);
    buf_free(&title);
    free(path);
    return id;
}

static bool read_file(struct load *load, struct planned *file, struct progress *progress,
                      struct error *error)
{
    if (!file->input.source && !input_open(&file->input, file->path, progress, error))
        return false;
    bool ok = file->reader->read(load, &file->input, error);
    input_close(&file->input);
    if (progress && progress->cancel)
        return error_set(error, "cancelled");
    return ok;
}

/* Files that claim one rank are recordings of different times. --rank must still tell them apart.
 */
static void number_ranks(struct builder *b)
{
    struct profile *p = b->profile;
    struct map seen = {0};
    bool clash = false;
    vec_each(rank, &p->ranks)
        clash |= (*map_at(&seen, rank->number))++ > 0;
    map_free(&seen);
    if (!clash)
        return;
    builder_warn(b, "several files have the same rank; they are added up, and numbered in order");
    for (size_t i = 0; i < p->ranks.n; i++) {
        char name[32];
        snprintf(name, sizeof name, "file%zu", i);
        p->ranks.v[i].number = (int64_t)i;
        p->ranks.v[i].name = builder_text(b, name);
    }
}

struct profile *load_profile(const struct load_request *request, struct error *error)
{
    struct load load = {0};
    plan_vec plan = {0};
    builder_init(&load.builder);
    bool ok = plan_make(&plan, request, &load.builder, error);
    if (ok)
        load.builder.profile->title = make_title(&load.builder, request, &plan);
    for (size_t i = 0; ok && i < plan.n; i++) {
        load.recordings += plan.v[i].reader->stage == STAGE_TRACE;
        if (request->progress)
            request->progress->total += plan.v[i].info.st_size;
    }
    for (size_t i = 0; ok && i < plan.n; i++)
        ok = read_file(&load, &plan.v[i], request->progress, error);
    plan_free(&plan);
    if (tf_finish)
        tf_finish(&load);
    if (!ok) {
        builder_discard(&load.builder);
        return NULL;
    }
    number_ranks(&load.builder);
    return builder_finish(&load.builder, error);
}
