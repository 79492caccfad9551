/* A Python loop that indexes a tensor: the same few ops, over and over. */
#include "advise/checkers.h"
#include "advise/tally.h"

enum { LEAST_TURNS = 10, LONGEST_BODY = 12 };

/* How many ops back the loop that holds the latest op began, or 0 if it is in none. repeats[n]
 * counts the ops running that had the same name as the op n before. */
static size_t loop_length(const size_t *repeats)
{
    for (size_t body = 1; body <= LONGEST_BODY; body++)
        if (repeats[body] + body >= LEAST_TURNS * body)
            return repeats[body] + body;
    return 0;
}

static void scan_track(struct review *r, const struct track *track, struct tally *loops)
{
    id_vec ops = {0};
    review_outer_ops(r, track, &ops);
    const struct event *events = track->events.v, *indexing = NULL;
    size_t repeats[LONGEST_BODY + 1] = {0};
    picos counted = INT64_MIN;
    for (size_t i = 0; i < ops.n && !review_cancelled(r); i++) {
        const struct event *op = &events[ops.v[i]];
        for (size_t body = 1; body <= MIN(i, LONGEST_BODY); body++) {
            const struct event *earlier = &events[ops.v[i - body]];
            bool same = earlier->name == op->name && earlier->step == op->step;
            repeats[body] = same ? repeats[body] + 1 : 0;
        }
        indexing = r->ledger.site_roles[op->site] & ROLE_INDEX ? op : indexing;
        size_t length = indexing ? loop_length(repeats) : 0;
        const struct event *first = length ? &events[ops.v[i + 1 - length]] : NULL;
        if (!first || indexing < first || r->ledger.site_roles[op->site] & ROLE_INPUT)
            continue;
        const struct site *site = &r->profile->sites.v[indexing->site];
        tally_add(loops, map_pair(site->place[VIEW_CODE], site->parent), indexing->site,
                  review_per_step(r, (double)sat_sub(event_end(op), MAX(counted, first->start))));
        counted = event_end(op);
    }
    vec_free(&ops);
}

void check_indexing_loop(struct review *r)
{
    struct tally loops = {0};
    vec_each(track, &r->profile->tracks)
        if (review_has_track(r, track, ROLE_INDEX))
            scan_track(r, track, &loops);
    tally_rank(&loops, 1);
    vec_each(loop, &loops.entries) {
        struct finding *finding = review_add(
            r, review_grade_pattern(r, loops.sum), loops.sum,
            "Indexing in a Python loop (%d or more turns) takes %s, most%s%s. Index the whole "
            "tensor at once.",
            LEAST_TURNS, review_portion(r, loops.sum), review_where(r, loop->site),
            *review_where(r, loop->site)
                ? ""
                : review_text(r, " around %s", review_type(r, loop->site)));
        review_point_at_site(r, finding, loop->site);
    }
    tally_free(&loops);
}
