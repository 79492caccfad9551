/* Turns the time that the path charges into samples and step times, of a recording or a replay. */
#include "analysis/cache.h"
#include "analysis/critical/path.h"

const char *const stand_in_names[STAND_IN_COUNT] = {
    [STAND_IN_OVERHEAD] = "(Python and framework overhead)",
    [STAND_IN_UNRECORDED] = "(device work that was not recorded)",
    [STAND_IN_NO_HOST] = "(gaps: the host was not recorded)",
    [STAND_IN_PROGRAM_GAPS] = "(gaps inside a device program)",
    [STAND_IN_UNPLACED] = "(no place in this view)",
};

static void add_stand_ins(struct builder *b)
{
    struct profile *p = b->profile;
    uint32_t host = 0, accelerator = 0;
    for (uint32_t id = p->devices.n; id-- > 1;)
        *(p->devices.v[id].kind == DEVICE_CPU ? &host : &accelerator) = id;
    for (enum stand_in i = 0; i < STAND_IN_COUNT; i++) {
        str_id name = builder_text(b, stand_in_names[i]);
        struct site site = {
            .name = name,
            .type = name,
            .device = i == STAND_IN_OVERHEAD || i == STAND_IN_UNPLACED ? host : accelerator,
            .flags = SITE_OP | SITE_PART | SITE_CRITICAL_ONLY};
        site.place[VIEW_SCOPE] = builder_scope(b, 0, name);
        if (p->views & BIT(VIEW_CODE))
            site.place[VIEW_CODE] = builder_stack(b, 0, name, NULL);
        if (p->views & BIT(VIEW_GRAPH))
            site.place[VIEW_GRAPH] = builder_node(b, name);
        builder_site(b, &site);
    }
    groups_free(&p->inputs);
    vec_reserve(&p->edges, 1);
    p->inputs = groups_make(&p->edges.v->consumer, sizeof *p->edges.v, p->edges.n, p->nodes.n);
}

void stand_ins_find(const struct profile *p, uint32_t *sites)
{
    memset(sites, 0, STAND_IN_COUNT * sizeof *sites);
    vec_each(site, &p->sites)
        for (int i = 0; site->flags & SITE_CRITICAL_ONLY && i < STAND_IN_COUNT; i++)
            if (!sites[i] && !strcmp(profile_text(p, site->type), stand_in_names[i]))
                sites[i] = site - p->sites.v;
}

/* So that every view adds up to the step, a stand-in takes a site's time where that has no place.
 */
static void add_sample(struct charges *c, sample_vec *samples, uint32_t id, picos time,
                       picos *unplaced)
{
    unsigned views = ALL_VIEWS;
    for (enum view view = 0; view < VIEW_COUNT; view++) {
        if (c->profile->views & BIT(view) && !site_in_view(&c->profile->sites.v[id], view)) {
            views &= ~BIT(view);
            unplaced[view] = sat_add(unplaced[view], time);
        }
    }
    vec_push(samples, (struct sample){id, views, time});
}

static void end_step(struct charges *c)
{
    if (!c->charged.n)
        return;
    sample_vec *samples = &c->samples[c->step];
    picos unplaced[VIEW_COUNT] = {0};
    vec_reserve(samples, samples->n + c->charged.n + VIEW_COUNT);
    vec_each(site, &c->charged) {
        add_sample(c, samples, *site, c->sums.v[*site], unplaced);
        c->sums.v[*site] = 0;
    }
    for (enum view view = 0; view < VIEW_COUNT; view++)
        if (unplaced[view])
            vec_push(samples, (struct sample){c->unplaced, BIT(view), unplaced[view]});
    c->charged.n = 0;
}

void charge(struct charges *c, uint32_t site, uint32_t step, picos time, picos end,
            const struct event *event)
{
    if (time <= 0)
        return;
    if (c->builder && event)
        ((struct event *)event)->is_critical = true;
    if (c->visit)
        c->visit(c->context, &(struct critical_segment){end - time, end, site, step, event});
    if (c->onsets && (!c->times[step] || end - time < c->onsets[step]))
        c->onsets[step] = end - time;
    c->times[step] = sat_add(c->times[step], time);
    if (!c->samples)
        return;
    if (step != c->step)
        end_step(c);
    c->step = step;
    vec_extend(&c->sums, (size_t)site + 1);
    if (!c->sums.v[site])
        vec_push(&c->charged, site);
    c->sums.v[site] = sat_add(c->sums.v[site], time);
}

uint32_t charges_step_at(const struct charges *c, picos time)
{
    size_t i;
    BISECT(i, c->steps.n - 1, c->steps.v[i].end <= time);
    return c->steps.v[i].step;
}

picos charges_pause(const struct charges *c, picos start, picos end)
{
    size_t i;
    picos time = 0;
    BISECT(i, c->steps.n - 1, c->steps.v[i].end <= start);
    for (i = MAX(i, 1); i + 1 < c->steps.n && c->steps.v[i - 1].end < end; i++)
        if (!c->steps.v[i].step)
            time += MIN(end, c->steps.v[i].end) - MAX(start, c->steps.v[i - 1].end);
    return time;
}

static struct window *windows_of(const struct profile *p, uint32_t rank, size_t *count)
{
    size_t first, end;
    BISECT(first, p->windows.n, p->windows.v[first].rank < rank);
    BISECT(end, p->windows.n, p->windows.v[end].rank <= rank);
    *count = end - first;
    return *count ? p->windows.v + first : NULL;
}

/* With no markers, the one step is the whole recording. */
static void divide_time(struct charges *c, uint32_t rank)
{
    size_t count;
    const struct window *windows = windows_of(c->profile, rank, &count);
    if (!c->profile->has_markers) {
        vec_push(&c->steps,
                 (struct step_end){INT64_MAX, count ? windows->step : c->profile->steps.n > 1});
        return;
    }
    picos *reach = windows_reach(c->profile, windows, count), time = INT64_MIN;
    for (size_t i = 0; i < count; time = reach[i++]) {
        if (time < windows[i].start)
            vec_push(&c->steps, (struct step_end){windows[i].start, 0});
        vec_push(&c->steps, (struct step_end){reach[i], windows[i].step});
    }
    vec_push(&c->steps, (struct step_end){INT64_MAX, 0});
    free(reach);
}

static void *make_schedule(const struct profile *p, uint64_t rank)
{
    return schedule_make(p, rank);
}

/* Whether the rank's figures are totals, of no particular time. */
static bool has_only_totals(const struct profile *p, uint32_t rank)
{
    return p->conventions.totals_only || p->ranks.v[rank].start == p->ranks.v[rank].end;
}

static void charge_totals(struct charges *c, uint32_t rank)
{
    static const enum metric times[] = {METRIC_CPU_MICROS, METRIC_ACCELERATOR_MICROS};
    vec_each(set, &c->profile->sample_sets) {
        for (size_t i = 0; set->rank == rank && set->step != STEP_FIXED && i < COUNT_OF(times);
             i++) {
            vec_each(sample, &set->samples[times[i]]) {
                picos time = scaled(c, sample->site, sample->value);
                if (c->samples)
                    vec_push(&c->samples[set->step],
                             (struct sample){sample->site, sample->views, time});
                if (sample->views & BIT(VIEW_OP))
                    c->times[set->step] = sat_add(c->times[set->step], time);
            }
        }
    }
}

/* `c` says how. The caller frees the times and the samples. */
static struct charges charge_rank(struct charges c, uint32_t rank, bool with_samples)
{
    static const struct analysis schedules = {make_schedule, schedule_free};
    const struct profile *p = c.profile;
    uint32_t stand_ins[STAND_IN_COUNT];
    stand_ins_find(p, stand_ins);
    c.unplaced = stand_ins[STAND_IN_UNPLACED];
    c.times = xcalloc(p->steps.n, sizeof *c.times);
    c.onsets = c.builder ? xcalloc(p->steps.n, sizeof *c.onsets) : NULL;
    c.samples = with_samples ? xcalloc(p->steps.n, sizeof *c.samples) : NULL;
    divide_time(&c, rank);
    if (has_only_totals(p, rank)) {
        charge_totals(&c, rank);
    } else if (p->conventions.trace_style == TRACE_STYLE_TF1) {
        walk_graph(rank, &c);
    } else if (c.builder) {
        struct schedule *s = schedule_make(p, rank);
        walk_schedule(s, &c);
        schedule_free(s);
    } else {
        walk_schedule(analysis_get(p, &schedules, rank), &c);
    }
    end_step(&c);
    vec_free(&c.sums);
    vec_free(&c.charged);
    vec_free(&c.steps);
    vec_free(&c.on_host);
    return c;
}

/* Of several windows of one step, the first takes the time. This uses `times` up. */
static void time_windows(struct profile *p, uint32_t rank, picos *times, const picos *onsets)
{
    size_t count;
    struct window *windows = windows_of(p, rank, &count);
    for (size_t i = 0; i < count; i++) {
        windows[i].time = times[windows[i].step];
        windows[i].onset = onsets ? onsets[windows[i].step] : windows[i].onset;
        times[windows[i].step] = 0;
    }
    free(times);
}

void critical_add(struct builder *b)
{
    struct profile *p = b->profile;
    if (!(p->metrics & BIT(METRIC_MICROS)))
        return;
    add_stand_ins(b);
    p->metrics |= BIT(METRIC_CRITICAL_MICROS);
    for (b->rank = 0; b->rank < p->ranks.n; b->rank++) {
        struct charges c = charge_rank((struct charges){.profile = p, .builder = b}, b->rank, true);
        for (uint32_t step = 0; step < p->steps.n; step++)
            if (c.samples[step].v)
                *builder_samples(b, step, METRIC_CRITICAL_MICROS) = c.samples[step];
        time_windows(p, b->rank, c.times, c.onsets);
        free(c.onsets);
        free(c.samples);
    }
    b->rank--;
}

bool critical_can_replay(const struct profile *p, uint32_t rank)
{
    bool has_events = has_only_totals(p, rank);
    vec_each(track, &p->tracks)
        has_events |= track->rank == rank && track->events.n;
    return has_events && p->metrics & BIT(METRIC_CRITICAL_MICROS);
}

picos *critical_replay(const struct profile *p, uint32_t rank, const float *scales)
{
    return charge_rank((struct charges){.profile = p, .scales = scales}, rank, false).times;
}

void critical_walk(const struct profile *p, uint32_t rank, critical_visitor *visit, void *context)
{
    free(
        charge_rank((struct charges){.profile = p, .visit = visit, .context = context}, rank, false)
            .times);
}

static const enum metric predicted[] = {METRIC_CRITICAL_MICROS, METRIC_CPU_MICROS,
                                        METRIC_ACCELERATOR_MICROS};

static struct sample_set predict_set(struct sample_set set, sample_vec critical,
                                     const float *scales)
{
    set.samples[METRIC_CRITICAL_MICROS] = critical;
    for (size_t i = 1; i < COUNT_OF(predicted); i++) {
        sample_vec recorded = set.samples[predicted[i]], *own = &set.samples[predicted[i]];
        *own = (sample_vec){0};
        vec_reserve(own, recorded.n);
        vec_each(sample, &recorded)
            vec_push(own, (struct sample){
                              sample->site, sample->views,
                              scales[sample->site] == 1
                                  ? sample->value
                                  : sat_round((double)sample->value * scales[sample->site])});
    }
    return set;
}

struct profile *critical_predict(const struct profile *p, const float *scales)
{
    struct profile *own = xmalloc(1, sizeof *own);
    memcpy(own, p, offsetof(struct profile, analyses)); /* another thread may be adding to those */
    own->analyses = NULL;
    own->is_prediction = true;
    memset(&own->sample_sets, 0, sizeof own->sample_sets);
    memset(&own->windows, 0, sizeof own->windows);
    vec_each(window, &p->windows)
        vec_push(&own->windows, *window);
    for (size_t rank = 0, next = 0; rank < p->ranks.n; rank++) {
        struct charges c =
            charge_rank((struct charges){.profile = p, .scales = scales}, rank, true);
        for (size_t step = 0; step <= p->steps.n; step++) {
            struct sample_set set = {.rank = rank, .step = step < p->steps.n ? step : STEP_FIXED};
            sample_vec critical = step < p->steps.n ? c.samples[step] : (sample_vec){0};
            bool exists = next < p->sample_sets.n && p->sample_sets.v[next].rank == rank &&
                          p->sample_sets.v[next].step == set.step;
            if (exists || critical.v)
                vec_push(&own->sample_sets,
                         predict_set(exists ? p->sample_sets.v[next++] : set, critical, scales));
        }
        time_windows(own, rank, c.times, NULL);
        free(c.samples);
    }
    return own;
}

void critical_free_prediction(struct profile *own)
{
    if (own->analyses)
        own->release_analyses(own->analyses);
    vec_each(set, &own->sample_sets)
        for (size_t i = 0; i < COUNT_OF(predicted); i++)
            vec_free(&set->samples[predicted[i]]);
    vec_free(&own->sample_sets);
    vec_free(&own->windows);
    free(own);
}
