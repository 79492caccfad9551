#include "load/job.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"

static int64_t micros_at(const struct rank *rank, picos time)
{
    return sat_add(rank->origin_micros, time / PICOS_PER_MICRO);
}

/* Whether they are recordings of one process at different times. */
static bool are_successive(const struct rank *a, const struct rank *b)
{
    return a->is_numbered && b->is_numbered && a->number == b->number && a->process == b->process &&
           (micros_at(a, a->end) <= micros_at(b, b->start) ||
            micros_at(b, b->end) <= micros_at(a, a->start));
}

void job_follow_on(struct builder *whole, struct profile *next)
{
    const struct profile *p = whole->profile;
    bool follows = false;
    vec_each(rank, &p->ranks)
        follows |= are_successive(rank, next->ranks.v);
    if (!follows || (!next->has_markers && !p->has_markers))
        return;
    int64_t last = INT64_MIN;
    bool repeats = false;
    vec_each(window, &p->windows) {
        if (!are_successive(&p->ranks.v[window->rank], next->ranks.v))
            continue;
        last = MAX(last, p->steps.v[window->step].number);
        repeats |= profile_find_step(next, p->steps.v[window->step].number) != 0;
    }
    if (!repeats)
        return;
    int64_t shift = sat_add(sat_sub(last, next->steps.v[1].number), 1);
    for (size_t step = 1; step < next->steps.n; step++)
        next->steps.v[step].number = sat_add(next->steps.v[step].number, shift);
    if (next->has_markers && !next->counts_steps)
        builder_warn(whole, "a process recorded the same step numbers more than once; the later "
                            "steps are numbered on from the earlier");
}

static bool is_unnamed(const struct profile *p, const struct rank *rank)
{
    int64_t index;
    const char *name = profile_text(p, rank->name);
    return text_starts(name, "file") && text_to_int(name + strlen("file"), &index);
}

/* Whether two files hold the same step of one rank, or of no known rank. With no markers, a step is
 * merely all of a file, and one process may record several. */
static bool repeats_step(const struct profile *p, bool unnamed)
{
    struct map holders = {0};
    bool repeats = false;
    vec_each(window, &p->windows) {
        const struct rank *rank = &p->ranks.v[window->rank];
        if (is_unnamed(p, rank) != unnamed)
            continue;
        uint32_t *holder = map_at(&holders, map_pair(unnamed ? 0 : rank->number, window->step));
        repeats |= *holder && *holder != window->rank + 1 &&
                   !are_successive(&p->ranks.v[*holder - 1], rank);
        *holder = window->rank + 1;
    }
    map_free(&holders);
    return repeats;
}

static void name_by_file(struct builder *b, struct rank *rank, int64_t number)
{
    char name[32];
    snprintf(name, sizeof name, "file%td", rank - b->profile->ranks.v);
    rank->name = builder_text(b, name);
    rank->number = number;
}

/* With no steps to tell a process's recordings apart, each is a stage, such as a server's prefill.
 * They are numbered as on the rank with the most, where each is the one nearest in time. */
static uint32_t find_stages(struct profile *p)
{
    struct map counts = {0};
    uint32_t most = 1;
    int64_t reference = -1;
    vec_each(rank, &p->ranks) {
        uint32_t count = rank->is_numbered ? ++*map_at(&counts, rank->number) : 0;
        reference = count > most ? rank->number : reference;
        most = MAX(most, count);
    }
    VEC(int64_t) starts = {0};
    vec_each(rank, &p->ranks)
        if (rank->is_numbered && rank->number == reference)
            vec_push(&starts, micros_at(rank, rank->start));
    vec_each(rank, &p->ranks) {
        double start = (double)micros_at(rank, rank->start);
        for (uint32_t i = 1; i < starts.n; i++)
            if (fabs(start - (double)starts.v[i]) < fabs(start - (double)starts.v[rank->cohort]))
                rank->cohort = i;
    }
    vec_free(&starts);
    map_free(&counts);
    return most;
}

/* A process that names no rank, beside some that do, is a front end or the like. */
static void set_outsiders_apart(struct builder *b)
{
    struct profile *p = b->profile;
    int64_t number = 0;
    vec_each(rank, &p->ranks)
        if (rank->is_numbered)
            number = MAX(number, MAX(rank->world_size, sat_add(rank->number, 1)));
    uint32_t cohort = p->has_markers ? 1 : find_stages(p);
    vec_each(rank, &p->ranks) {
        if (rank->is_numbered)
            continue;
        rank->number = number;
        rank->cohort = cohort++;
        number = sat_add(number, 1);
        if (is_unnamed(p, rank))
            name_by_file(b, rank, rank->number);
    }
}

/* Files of one rank, or of no known rank, share a number if they are recordings of different steps.
 * Otherwise they are different runs, and --rank must still tell them apart. */
void job_number_ranks(struct builder *b)
{
    struct profile *p = b->profile;
    size_t unnamed = 0, numbered = 0;
    vec_each(rank, &p->ranks) {
        unnamed += is_unnamed(p, rank);
        numbered += rank->is_numbered;
    }
    if (numbered)
        set_outsiders_apart(b);
    bool repeats = (!numbered && repeats_step(p, true)) || repeats_step(p, false);
    if (repeats)
        builder_warn(b, "several files hold the same steps and are not known to be different "
                        "ranks; they are added up (--rank=N picks one, and diff compares two)");
    repeats |= p->conventions.only_memory; /* such files have no steps, and are never added up */
    for (size_t i = 0; (repeats || (unnamed && !numbered)) && i < p->ranks.n; i++) {
        name_by_file(b, &p->ranks.v[i], !repeats && unnamed == p->ranks.n ? 0 : (int64_t)i);
        p->ranks.v[i].world_size = p->ranks.v[i].cohort = 0;
    }
}

void job_warn_of_missing(struct builder *b)
{
    const struct profile *p = b->profile;
    struct buf missing = {0};
    int64_t world_size = profile_world_size(p), count = profile_missing_ranks(p, NULL, &missing);
    if (count)
        builder_warn(b, "%s: holds %" PRId64 " of %" PRId64 " ranks; it lacks %s",
                     profile_text(p, p->title), world_size - count, world_size, buf_text(&missing));
    buf_free(&missing);
}
