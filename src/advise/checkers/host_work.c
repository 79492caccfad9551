/* Long stretches in which the host runs no op or, beside an accelerator, launches nothing. No rule
 * knows what they are for, so they go by the function or annotation that fills them. */
#include "advise/checkers.h"

static const struct rule RULE = {.limit = 0.1, .high = 0.25};
static const double FILLED = 0.8, MOST = 0.5, NEARLY_ALL = 0.9;
/* Anything shorter is what a framework needs between two ops, or between two launches. */
static const picos LONG = 500 * PICOS_PER_MICRO;

struct stretch {
    picos start, end;
    double before; /* the time of the thread's earlier stretches */
};

typedef VEC(struct stretch) stretch_vec;

/* Part of a thread's time, and the event that answers for it. */
struct piece {
    const struct track *track;
    struct interval when;
    const struct event *owner, *caller; /* either may be NULL */
    bool is_whole;                      /* all of the owner, with what it calls */
};

struct search {
    struct advisor *a;
    stretch_vec *stretches; /* for each track */
    VEC(struct piece) pieces;
    struct tally *owners; /* by name, with the largest piece as the site */
};

static class_set stretch_classes(const struct advisor *a)
{
    return a->accelerators.n ? CLASSES_HOST : CLASS(NO_OP);
}

static bool is_quiet(const struct advisor *a, const struct stint *stint)
{
    return a->site_classes[stint->site] & stretch_classes(a) && !stint->launches;
}

static void add_stretch(struct search *s, const struct stint *first, const struct stint *end)
{
    for (const struct stint *stint = first; stint < end; stint++) {
        stretch_vec *all = &s->stretches[stint->track];
        if (stint->left < MOST || !slice_has_step(&s->a->slices[SIDE_MAIN], stint->step))
            continue;
        const struct stretch *last = all->n ? &vec_last(all) : NULL;
        double before = last ? last->before + (double)(last->end - last->start) : 0;
        if (last && last->end == stint->start)
            vec_last(all).end = stint->end;
        else
            vec_push(all, (struct stretch){stint->start, stint->end, before});
    }
}

static void find_stretches(struct search *s)
{
    const struct advisor *a = s->a;
    const struct stint *last = a->path.v + a->path.n;
    for (const struct stint *first = a->path.v, *end; first < last; first = MAX(end, first + 1)) {
        double time = 0;
        for (end = first;
             end < last && is_quiet(a, end) && (end == first || end[-1].end == end->start); end++)
            time += stint_left(end);
        if (time >= (double)LONG)
            add_stretch(s, first, end);
    }
}

/* The first stretch that ends after `time`. */
static const struct stretch *stretch_from(const stretch_vec *all, picos time)
{
    size_t at;
    BISECT(at, all->n, all->v[at].end <= time);
    return all->v + at;
}

static double time_before(const stretch_vec *all, picos time)
{
    const struct stretch *at = MIN(stretch_from(all, time), &vec_last(all));
    return at->before + (double)CLAMP(sat_sub(time, at->start), 0, at->end - at->start);
}

static double time_within(const struct search *s, const struct track *track, picos start, picos end)
{
    const stretch_vec *all = &s->stretches[track - s->a->profile->tracks.v];
    return time_before(all, end) - time_before(all, start);
}

static void add_piece(struct search *s, struct piece piece)
{
    double time = time_within(s, piece.track, piece.when.start, piece.when.end);
    if (time <= 0)
        return;
    tally_add(s->owners, piece.owner ? piece.owner->name : 0, s->pieces.n,
              advisor_per_step(s->a, time));
    vec_push(&s->pieces, piece);
}

static bool is_users(struct advisor *a, const struct event *event)
{
    return event->kind == EVENT_ANNOTATION
               ? !(op_class_of_text(a->classes, event->name) & CLASS(COMPILED_GRAPH))
               : advisor_is_user_frame(a, event);
}

/* A marker, or an annotation whose runs are the steps. */
static bool is_step(const struct profile *p, uint32_t rank, const struct event *event)
{
    const struct window *windows = p->windows.v;
    size_t at;
    BISECT(at, p->windows.n,
           windows[at].rank != rank ? windows[at].rank < rank : windows[at].start < event->start);
    return event->kind == EVENT_STEP ||
           (p->has_markers && event->kind == EVENT_ANNOTATION && at < p->windows.n &&
            windows[at].start == event->start && windows[at].end == event_end(event));
}

/* Time goes to the outermost event that stretches fill, or else to the innermost around it. */
static void divide_track(struct search *s, const struct track *track, const stretch_vec *stretches)
{
    VEC(struct piece) open = {0};
    vec_push(&open, (struct piece){track, {0, INT64_MAX}, .owner = NULL});
    picos now = stretches->v->start, last = vec_last(stretches).end;
    const struct stretch *next = stretches->v;
    for (size_t i = 0; i <= track->events.n && now < last; i++) {
        const struct event *event = i < track->events.n ? &track->events.v[i] : NULL;
        picos start = event ? MIN(event->start, last) : last;
        while (start < last && next->end <= start)
            next++;
        if (start < last &&
            (event_end(event) <= MAX(now, next->start) || event->length < LONG / 2 ||
             is_step(s->a->profile, track->rank, event)))
            continue;
        for (bool closes = true; closes;) {
            struct piece piece = vec_last(&open);
            closes = piece.when.end <= start;
            piece.when = (struct interval){now, MAX(now, MIN(piece.when.end, start))};
            add_piece(s, piece);
            now = piece.when.end;
            open.n -= closes;
        }
        if (start == last)
            break;
        const struct piece *around = &vec_last(&open);
        struct piece piece = {track,
                              {now, event_end(event)},
                              event,
                              .caller = around->owner && is_users(s->a, around->owner)
                                            ? around->owner
                                            : around->caller};
        piece.is_whole =
            (double)event->length <= 2 * s->a->longest_step &&
            time_within(s, track, start, piece.when.end) >= FILLED * (double)event->length;
        if (piece.is_whole) {
            add_piece(s, piece);
            now = piece.when.end;
        } else {
            vec_push(&open, piece);
        }
    }
    vec_free(&open);
}

static bool is_owned_by(const struct piece *piece, str_id name)
{
    return (piece->owner ? piece->owner->name : 0) == name;
}

static void take_pieces(struct search *s, struct cause *c, str_id name)
{
    vec_each(piece, &s->pieces) {
        const stretch_vec *all = &s->stretches[piece->track - s->a->profile->tracks.v];
        if (!is_owned_by(piece, name))
            continue;
        for (const struct stretch *at = stretch_from(all, piece->when.start);
             at < all->v + all->n && at->start < piece->when.end; at++)
            cause_take_between(
                s->a, c, piece->track->rank,
                (struct interval){MAX(at->start, piece->when.start), MIN(at->end, piece->when.end)},
                stretch_classes(s->a));
    }
}

/* The events that say what a part is. */
struct culprit {
    const struct event
        *own; /* the deepest of the user's that is nearly all of it, or else its owner */
    const struct event *deepest; /* that is most of it */
};

static struct culprit find_culprit(struct search *s, const struct tally_entry *part)
{
    struct tally *names = advisor_tally(s->a);
    vec_each(piece, &s->pieces) {
        const struct track *track = piece->track;
        if (!piece->is_whole || !is_owned_by(piece, part->key))
            continue;
        for (const struct event *e = piece->owner + 1;
             e < track->events.v + track->events.n && e->start < piece->when.end; e++)
            if (e->kind != EVENT_STEP)
                tally_add(names, e->name, track->first_id + (e - track->events.v),
                          advisor_per_step(s->a, time_within(s, track, e->start,
                                                             MIN(event_end(e), piece->when.end))));
    }
    const struct event *owner = s->pieces.v[part->site].owner;
    struct culprit culprit = {owner, owner};
    vec_keep(name, &names->entries, name->sum > MOST * part->sum);
    vec_each(name, &names->entries) { /* in the order of their first calls, so outermost first */
        culprit.deepest = profile_event(s->a->profile, name->site, NULL);
        if (name->sum > NEARLY_ALL * part->sum && is_users(s->a, culprit.deepest))
            culprit.own = culprit.deepest;
    }
    return culprit;
}

static const char *choose_cure(const struct advisor *a, const struct culprit *culprit)
{
    static const struct {
        const char *word, *cure;
    } cures[] = {
        {"Malloc", "Keep shapes steady, so that the allocator can reuse its memory."},
        {"empty_cache", "Do not empty the allocator's cache in the loop."},
        {"emptyCache", "Do not empty the allocator's cache in the loop."},
        {"sleep", "Take the wait out of the loop."},
        {"checkpoint", "Save less often, or from another thread."},
        {"save", "Save less often, or from another thread."},
    };
    const char *deepest = profile_text(a->profile, culprit->deepest->name);
    for (size_t i = 0; i < COUNT_OF(cures); i++)
        if (strstr(deepest, cures[i].word))
            return cures[i].cure;
    return a->accelerators.n ? "Make it faster, do it less often, or do it ahead in a worker while "
                               "the device is busy."
                             : "Make it faster, do it less often, or move it to a worker process.";
}

/* The nearest op on the path in one direction, or 0. */
static uint32_t find_neighbour(const struct advisor *a, const struct stint *from, uint32_t rank,
                               int direction)
{
    const struct stint *first = advisor_stint_at(a, rank, INT64_MIN),
                       *end = advisor_stint_at(a, rank, INT64_MAX);
    for (ptrdiff_t at = advisor_stint_at(a, rank, from->start) - first; at >= 0 && at < end - first;
         at += direction)
        if (!(a->site_classes[first[at].site] & CLASS(NO_OP)))
            return advisor_called_op(a, first[at].site);
    return 0;
}

/* With no name for a stretch, the ops on either side of it say where it is. */
static const char *describe_neighbours(struct advisor *a, const struct cause *c, uint32_t rank)
{
    uint32_t before = find_neighbour(a, &c->longest, rank, -1),
             after = find_neighbour(a, &c->longest, rank, 1);
    if (before && after)
        return advisor_text(a, ", at its longest between %s and %s", advisor_type(a, before),
                            advisor_type(a, after));
    return before || after ? advisor_text(a, ", at its longest %s %s", before ? "after" : "before",
                                          advisor_type(a, before + after))
                           : "";
}

static struct finding *report_unnamed(struct advisor *a, const struct cause *c,
                                      const struct piece *largest)
{
    bool is_torch = a->profile->conventions.framework == FRAMEWORK_TORCH;
    return cause_report(a, c, &RULE, "Python code between ops takes",
                        describe_neighbours(a, c, largest->track->rank),
                        is_torch ? "To see which, record with with_stack=True."
                                 : "To see which, record with python_tracer_level=1.");
}

static struct finding *report_named(struct search *s, const struct cause *c,
                                    const struct tally_entry *part)
{
    struct advisor *a = s->a;
    const struct piece *largest = &s->pieces.v[part->site];
    struct culprit culprit = find_culprit(s, part);
    const struct event *caller = culprit.own != largest->owner ? largest->owner : largest->caller;
    const char *detail = "", *name = advisor_event(a, culprit.own);
    bool is_own = advisor_is_user_frame(a, culprit.own) || culprit.own->kind != EVENT_FRAME ||
                  !largest->caller;
    if (!is_own) {
        name = advisor_text(a, "%s, called from %s,", name, advisor_event(a, largest->caller));
        caller = NULL;
    }
    if (caller)
        detail = advisor_text(a, "%s. It runs under %s", detail, advisor_event(a, caller));
    if (culprit.deepest != culprit.own)
        detail = advisor_text(a, "%s%s %s", detail, caller ? ", and is mostly" : ". It is mostly",
                              advisor_event(a, culprit.deepest));
    bool is_python = culprit.own->kind == EVENT_FRAME || !a->accelerators.n;
    struct finding *finding = cause_report(
        a, c, &RULE,
        advisor_text(a, "%s in %s takes", is_python ? "Python code" : "Host work", name), detail,
        choose_cure(a, &culprit));
    if (finding)
        advisor_point_at_owner(a, finding, is_own ? culprit.own : largest->caller);
    return finding;
}

/* Parts that are each small may together be large. */
static void report_together(struct search *s, const struct tally_entry *first,
                            const struct tally_entry *end)
{
    struct advisor *a = s->a;
    struct cause c = cause_new(a, LIMIT_HOST);
    const char *list = "";
    for (const struct tally_entry *part = first; part < end; part++) {
        const struct event *owner = s->pieces.v[part->site].owner;
        take_pieces(s, &c, part->key);
        if (part < first + LISTED)
            list = advisor_join(a, list,
                                advisor_text(a, "%s (%s)",
                                             owner ? advisor_event(a, owner) : "between ops",
                                             advisor_percent(a, advisor_share(a, part->sum))));
    }
    const struct rule rule = {.limit = 2 * RULE.limit, .high = 2 * RULE.high};
    cause_report(a, &c, &rule,
                 a->accelerators.n ? "Host work in several places takes"
                                   : "Python code in several places takes",
                 advisor_text(a, ": %s", list), "Start with the first.");
}

static bool is_outlier(const struct advisor *a, uint32_t step)
{
    vec_each(row, a->steps)
        if (row->step == step && row->outlier)
            return true;
    return false;
}

static void report_parts(struct search *s)
{
    enum { MOST_PARTS = 20 };
    struct advisor *a = s->a;
    tally_rank(s->owners, MOST_PARTS);
    const struct tally_entry *part = s->owners->entries.v, *end = part + s->owners->entries.n;
    for (; part < end && advisor_share(a, part->sum) > RULE.limit; part++) {
        struct cause c = cause_new(a, LIMIT_HOST);
        take_pieces(s, &c, part->key);
        struct finding *finding =
            part->key ? report_named(s, &c, part) : report_unnamed(a, &c, &s->pieces.v[part->site]);
        uint32_t step = cause_step(a, &c);
        if (finding && step && is_outlier(a, step)) {
            finding->checker = "slow_step";
            finding->versus_median = finding->target == TARGET_ROW;
        }
    }
    double rest = 0;
    for (const struct tally_entry *small = part; small < end; small++)
        rest += small->sum;
    if (advisor_share(a, rest) > 2 * RULE.limit)
        report_together(s, part, end);
}

static void check_stretches(struct advisor *a)
{
    const struct profile *p = a->profile;
    struct search s = {a, advisor_array(a, p->tracks.n, sizeof *s.stretches),
                       .owners = advisor_tally(a)};
    if (p->tracks.n && !p->conventions.flat_ops)
        find_stretches(&s);
    for (size_t track = 0; track < p->tracks.n && !advisor_cancelled(a); track++)
        if (s.stretches[track].n)
            divide_track(&s, &p->tracks.v[track], &s.stretches[track]);
    if (s.pieces.v)
        report_parts(&s);
    for (size_t track = 0; track < p->tracks.n; track++)
        vec_free(&s.stretches[track]);
    vec_free(&s.pieces);
}

void check_python_time(struct advisor *a)
{
    if (a->accelerators.n)
        return;
    /* Between the ops of a thread pool, the host only waits for the runtime. */
    struct cause executing = cause_new(a, LIMIT_COMPUTE);
    cause_take_during(a, &executing, CLASS(EXECUTING), CLASS(NO_OP));
    check_stretches(a);
}

void check_idle_gaps(struct advisor *a)
{
    check_stretches(a);
}
