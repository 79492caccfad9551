#include "load/load.h"

#include <stdio.h>

#include "base/text.h"
#include "load/plan.h"

static str_id make_title(struct builder *b, const struct load_request *request,
                         const plan_vec *plan)
{
    const char *given = request->path_count ? request->paths[0] : plan->v->path;
    char *path = *given == '.' && !given[strspn(given, "./")] ? realpath(given, NULL) : NULL;
    path = path ? path : xstrdup(given);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    struct buf title = {0};
    buf_puts(&title, !strcmp(path, "-")              ? "standard input"
                     : text_starts(path, "/dev/fd/") ? path
                                                     : text_basename(path));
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

/* A folder's recording that adds nothing, such as an idle host's, does not spoil the others. */
static bool read_files(struct load *load, plan_vec *plan, struct progress *progress,
                       struct error *error)
{
    const struct profile *p = load->builder.profile;
    bool any = false;
    vec_each(file, plan) {
        size_t sites = p->sites.n, windows = p->windows.n;
        if (read_file(load, file, progress, error))
            any = true;
        else if (file->found && file->reader->stage == STAGE_TRACE && p->sites.n == sites &&
                 p->windows.n == windows && !(progress && progress->cancel))
            builder_warn(&load->builder, "passed over %s", error->text);
        else
            return false;
    }
    return any;
}

static bool is_unnamed(const struct profile *p, const struct rank *rank)
{
    int64_t index;
    const char *name = profile_text(p, rank->name);
    return text_starts(name, "file") && text_to_int(name + strlen("file"), &index);
}

/* Whether two files hold the same step of one rank, or of no known rank. */
static bool repeats_step(const struct profile *p, bool unnamed)
{
    struct map holders = {0};
    bool repeats = false;
    vec_each(window, &p->windows) {
        const struct rank *rank = &p->ranks.v[window->rank];
        if (is_unnamed(p, rank) != unnamed)
            continue;
        uint32_t *holder = map_at(&holders, map_pair(unnamed ? 0 : rank->number, window->step));
        repeats |= *holder && *holder != window->rank + 1;
        *holder = window->rank + 1;
    }
    map_free(&holders);
    return repeats;
}

/* Files of one rank, or of no known rank, share a number if they are recordings of different steps.
 * Otherwise they are different runs, and --rank must still tell them apart. */
static void number_ranks(struct builder *b)
{
    struct profile *p = b->profile;
    size_t unnamed = 0;
    vec_each(rank, &p->ranks)
        unnamed += is_unnamed(p, rank);
    bool repeats = repeats_step(p, true) || repeats_step(p, false);
    if (repeats)
        builder_warn(b, "several files hold the same steps and are not known to be different "
                        "ranks; they are added up (--rank=N picks one, and diff compares two)");
    for (size_t i = 0; (repeats || unnamed) && i < p->ranks.n; i++) {
        char name[32];
        snprintf(name, sizeof name, "file%zu", i);
        p->ranks.v[i].number = !repeats && unnamed == p->ranks.n ? 0 : (int64_t)i;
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
    ok = ok && read_files(&load, &plan, request->progress, error);
    plan_free(&plan);
    tf_finish(&load);
    if (!ok) {
        builder_discard(&load.builder);
        return NULL;
    }
    number_ranks(&load.builder);
    struct profile *p = load.builder.profile;
    bool kineto = !strcmp(p->format, "kineto");
    p->conventions.framework = kineto ? FRAMEWORK_TORCH : FRAMEWORK_ANY;
    p->conventions.trace_style = !strcmp(p->format, "tf_timeline")        ? TRACE_STYLE_TF1
                                 : kineto || !strcmp(p->format, "chrome") ? TRACE_STYLE_TORCH
                                                                          : TRACE_STYLE_XLA;
    if (p->is_static_graph)
        p->conventions = (struct conventions){FRAMEWORK_TF1, TRACE_STYLE_TF1, true, true, true};
    return builder_finish(&load.builder, error);
}
