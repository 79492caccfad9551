#include "model/profile.h"

#include <inttypes.h>

#include "base/text.h"

const char *const view_names[] = {"scope", "code", "graph", "op", NULL};
const char *const device_kind_names[] = {"cpu", "gpu", "tpu"};

void profile_free(struct profile *p)
{
    if (!p)
        return;
    if (p->analyses)
        p->release_analyses(p->analyses);
    if (p->checkpoint)
        p->close_checkpoint(p->checkpoint);
    vec_each(set, &p->sample_sets)
        for (int metric = 0; metric < METRIC_COUNT; metric++)
            vec_free(&set->samples[metric]);
    profile_drop_events(p);
    vec_each(pool, &p->pools)
        pool_free(pool);
    vec_each(member, &p->members) {
        vec_free(&member->calls);
        vec_free(&member->sequences);
        vec_free(&member->ends);
    }
    vec_each(origin, &p->origins) {
        vec_free(&origin->sites);
        vec_free(&origin->steps);
    }
    vec_free(&p->origins);
    vec_free(&p->kept_steps);
    vec_free(&p->kept_advice);
    vec_free(&p->members);
    vec_free(&p->exchanges);
    vec_free(&p->awaits);
    void *tables[] = {p->sites.v,   p->sample_sets.v, p->steps.v,     p->windows.v,  p->ranks.v,
                      p->devices.v, p->frames.v,      p->nodes.v,     p->edges.v,    p->tracks.v,
                      p->pools.v,   p->holdings.v,    p->transfers.v, p->warnings.v, p->lacks.v};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        free(tables[i]);
    vec_free(&p->rated);
    trie_free(&p->scopes);
    trie_free(&p->stacks);
    trie_free(&p->lists);
    memo_free(&p->shapes);
    groups_free(&p->inputs);
    vec_each(source, &p->sources)
        free(source->text);
    vec_free(&p->sources);
    strtab_free(&p->strings);
    free(p);
}

void profile_drop_events(struct profile *p)
{
    vec_each(track, &p->tracks)
        vec_free(&track->events);
    vec_free(&p->tracks);
    vec_free(&p->awaits);
}

uint32_t profile_find_step(const struct profile *profile, int64_t number)
{
    const struct step *steps = profile->steps.v + 1;
    size_t i, count = profile_step_count(profile);
    BISECT(i, count, steps[i].number < number);
    return i < count && steps[i].number == number ? i + 1 : 0;
}

const struct event *profile_event(const struct profile *profile, uint32_t id,
                                  const struct track **track)
{
    size_t after;
    BISECT(after, profile->tracks.n, profile->tracks.v[after].first_id <= id);
    const struct track *found = &profile->tracks.v[after - 1];
    if (track)
        *track = found;
    return &found->events.v[id - found->first_id];
}

const char *profile_attr(const struct profile *profile, const struct site *site, const char *key)
{
    size_t length = strlen(key);
    for (uint32_t at = site->attrs; at; at = profile->lists.nodes.v[at].parent) {
        const char *text = profile_text(profile, profile->lists.nodes.v[at].label);
        if (!strncmp(text, key, length) && text[length] == '=')
            return text + length + 1;
    }
    return NULL;
}

void profile_site_types(const struct profile *profile, const struct site *site, id_vec *types)
{
    vec_push(types, site->type);
    for (uint32_t at = site->tags; at; at = profile->lists.nodes.v[at].parent)
        vec_push(types, profile->lists.nodes.v[at].label);
    if (site->device)
        vec_push(types, profile->devices.v[site->device].name);
}

char *profile_device_name(const struct profile *profile, uint32_t device)
{
    const struct device *d = &profile->devices.v[device];
    const char *name = profile_text(profile, d->name);
    if (!profile_names_ranks(profile))
        return xstrdup(name);
    return xasprintf("%s/%s", profile_text(profile, profile->ranks.v[d->rank].name), name);
}

/* Profilers shorten paths: PyTorch's start at the package, and TensorFlow's Python tracer keeps the
 * base name alone. So libraries are known by folder, by package and by standard module. */
bool profile_is_library_file(const char *file)
{
    static const char *const folders[] = {
        "site-packages",          "dist-packages",       "/lib/python",
        "/third_party/py/",       "/tensorflow/python/", "torchinductor_",
        "__autograph_generated_", "/opscope_recorder/"};
    static const char *const starts[] = {"<",
                                         "torch/",
                                         "torchvision/",
                                         "tensorflow/",
                                         "keras/",
                                         "jax/",
                                         "jaxlib/",
                                         "flax/",
                                         "optax/",
                                         "numpy/",
                                         "absl/",
                                         "importlib/",
                                         "collections/",
                                         "logging/",
                                         "json/",
                                         "re/",
                                         "asyncio/",
                                         "http/",
                                         "urllib/",
                                         "pandas/",
                                         "scipy/",
                                         "PIL/",
                                         "multiprocessing/",
                                         "concurrent/",
                                         "threading.py",
                                         "copy.py",
                                         "pickle.py",
                                         "subprocess.py",
                                         "statistics.py",
                                         "gzip.py",
                                         "contextlib.py",
                                         "functools.py",
                                         "runpy.py",
                                         "typing.py",
                                         "queue.py",
                                         "selectors.py",
                                         "enum.py",
                                         "abc.py",
                                         "inspect.py",
                                         "weakref.py",
                                         "warnings.py",
                                         "traceback.py",
                                         "_collections_abc.py",
                                         "_weakrefset.py",
                                         "traceback_utils.py",
                                         "dispatch.py",
                                         "execute.py",
                                         "polymorphic_function.py",
                                         "profiler_v2.py"};
    if (!strcmp(file, "<stdin>") || text_starts(file, "<ipython"))
        return false;
    if (!strchr(file, '/') && text_ends(file, "_ops.py")) /* TensorFlow's gen_math_ops.py and kin */
        return text_starts(file, "gen_") || text_starts(file, "math_") ||
               text_starts(file, "array_") || text_starts(file, "nn_") ||
               text_starts(file, "weak_");
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (strstr(file, folders[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts(file, starts[i]))
            return true;
    return false;
}

bool profile_is_library(const struct profile *profile, const struct frame *frame)
{
    const char *file = profile_text(profile, frame->file);
    if (!*file)
        return profile_text(profile, frame->function)[0] == '<'; /* <built-in ...> */
    return !(*file == '<' && profile->has_exact_lines) && profile_is_library_file(file);
}

int64_t profile_world_size(const struct profile *profile)
{
    int64_t size = 0;
    vec_each(rank, &profile->ranks)
        size = MAX(size, rank->world_size);
    return size;
}

static bool *ranks_present(const struct profile *profile, int64_t world_size)
{
    bool *present = xcalloc(world_size, sizeof *present);
    vec_each(rank, &profile->ranks)
        if (rank->world_size && rank->number < world_size && rank->start < rank->end)
            present[rank->number] = true;
    return present;
}

int64_t profile_missing_ranks(const struct profile *profile, const struct profile *other,
                              struct buf *out)
{
    enum { MOST_RANGES = 8 };
    int64_t size = profile_world_size(profile), count = 0, ranges = 0;
    bool *present = ranks_present(profile, size),
         *wanted = other ? ranks_present(other, size) : NULL;
    struct buf list = {0};
    for (int64_t first = 0, end; first < size; first = end + 1) {
        for (end = first; end < size && !present[end] && (!wanted || wanted[end]);)
            end++;
        if (end > first && ranges++ < MOST_RANGES)
            buf_printf(&list, "%s%" PRId64, count ? ", " : "", first);
        if (end > first + 1 && ranges <= MOST_RANGES)
            buf_printf(&list, "-%" PRId64, end - 1);
        count += end - first;
    }
    buf_printf(out, "rank%s %s%s", count == 1 ? "" : "s", buf_text(&list),
               ranges > MOST_RANGES ? ", ..." : "");
    buf_free(&list);
    free(present);
    free(wanted);
    return count;
}
