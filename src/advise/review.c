#include "advise/review.h"

#include "base/text.h"

double *review_site_values(const struct slice *slice, enum metric metric)
{
    const struct profile *p = slice->profile;
    int64_t *sums = slice_site_values(slice, metric, VIEW_OP);
    double *values = xcalloc(p->sites.n, sizeof *values);
    double divisor = slice->mean ? (double)slice_divisor(slice) : (double)slice->steps;
    divisor *= slice->rank == RANK_ALL ? (double)p->ranks.n : 1;
    for (size_t id = 1; id < p->sites.n; id++) {
        const struct site *site = &p->sites.v[id];
        bool counts = (site->flags & (SITE_OP | SITE_HOST_SPAN)) == SITE_OP;
        if (sums[id] && counts && slice_has_rank(slice, site->rank))
            values[id] = (double)sums[id] / divisor;
    }
    free(sums);
    return values;
}

static void sum_sites(struct review *r)
{
    const struct profile *p = r->profile;
    r->host_time = review_site_values(&r->slices[SIDE_MAIN], METRIC_CPU_MICROS);
    r->device_time = review_site_values(&r->slices[SIDE_MAIN], METRIC_ACCELERATOR_MICROS);
    r->total_time = xcalloc(p->sites.n, sizeof *r->total_time);
    r->inner_roles = xcalloc(p->sites.n, sizeof *r->inner_roles);
    for (size_t id = p->sites.n; id-- > 1;) {
        uint32_t parent = p->sites.v[id].parent;
        r->total_time[id] += r->host_time[id] + r->device_time[id];
        r->inner_roles[id] |= r->ledger.site_roles[id] | (r->device_time[id] ? ROLE_ON_DEVICE : 0);
        if (parent) {
            r->total_time[parent] += r->total_time[id];
            r->inner_roles[parent] |= r->inner_roles[id];
        }
    }
}

static bool has_device_work(const struct ledger *l, uint32_t device)
{
    for (uint32_t i = 0; i < groups_size(&l->device_tracks, device); i++)
        if (l->track_roles[groups_items(&l->device_tracks, device)[i]] & ROLE_ON_DEVICE)
            return true;
    return false;
}

static struct accelerator measure_accelerator(const struct review *r, uint32_t device, picos *busy)
{
    const struct ledger *l = &r->ledger;
    uint32_t rank = r->profile->devices.v[device].rank;
    struct accelerator sum = {.device = device};
    double count = 0;
    ledger_busy(l, device, busy);
    for (uint32_t i = 0; i < groups_size(&l->rank_rows, rank); i++) {
        uint32_t row = groups_items(&l->rank_rows, rank)[i];
        if (!slice_has_step(&r->slices[SIDE_MAIN], l->rows.v[row].step))
            continue;
        sum.busy += (double)busy[row];
        sum.wall += (double)l->rows.v[row].wall;
        count++;
    }
    return (struct accelerator){device, ratio(sum.busy, count), ratio(sum.wall, count)};
}

static int by_busy_share(const void *left, const void *right)
{
    const struct accelerator *a = left, *b = right;
    int order = COMPARE(a->busy * b->wall, b->busy * a->wall);
    return order ? order : COMPARE(a->device, b->device);
}

/* A device that is hardly touched while others work is no part of the job. */
static void drop_bystanders(struct review *r)
{
    const double least_share = 0.01;
    double busiest = 0;
    vec_each(accelerator, &r->accelerators)
        busiest = MAX(busiest, accelerator->busy);
    size_t kept = 0;
    vec_each(accelerator, &r->accelerators)
        if (accelerator->busy >= least_share * busiest)
            r->accelerators.v[kept++] = *accelerator;
    r->accelerators.n = kept;
}

static void find_accelerators(struct review *r)
{
    const struct profile *p = r->profile;
    picos *busy = xcalloc(r->ledger.rows.n, sizeof *busy);
    for (uint32_t device = 1; device < p->devices.n && !review_cancelled(r); device++) {
        if (!slice_has_rank(&r->slices[SIDE_MAIN], p->devices.v[device].rank) ||
            !has_device_work(&r->ledger, device))
            continue;
        struct accelerator accelerator = measure_accelerator(r, device, busy);
        if (accelerator.wall > 0)
            vec_push(&r->accelerators, accelerator);
    }
    drop_bystanders(r);
    vec_sort(&r->accelerators, by_busy_share);
    size_t ranks = r->slices[SIDE_MAIN].rank == RANK_ALL ? p->ranks.n : 1;
    r->accelerators_per_rank = (double)MAX(r->accelerators.n / ranks, 1);
    free(busy);
}

void review_open(struct review *r, const struct slice slices[SIDE_COUNT], const atomic_bool *cancel)
{
    const struct slice *slice = &slices[SIDE_MAIN];
    *r = (struct review){.profile = slice->profile,
                         .slices = {slices[SIDE_MAIN], slices[SIDE_BASE]},
                         .period = slice->profile->has_markers ? "the step" : "the recording"};
    ledger_open(&r->ledger, r->profile, cancel);
    ledger_break_down(&r->ledger);
    vec_each(row, &r->ledger.rows) {
        if (slice_has_step(slice, row->step) && slice_has_rank(slice, row->rank)) {
            vec_push(&r->rows, row - r->ledger.rows.v);
            r->wall += (double)row->wall;
        }
    }
    r->wall = review_per_step(r, r->wall);
    find_accelerators(r);
    sum_sites(r);
}

void review_close(struct review *r)
{
    void *tables[] = {r->rows.v,     r->accelerators.v, r->host_time,  r->device_time,
                      r->total_time, r->inner_roles,    r->user_places};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        free(tables[i]);
    text_vec_free(&r->texts);
    ledger_close(&r->ledger);
}

bool review_has_track(const struct review *r, const struct track *track, unsigned roles)
{
    return r->ledger.track_roles[track - r->profile->tracks.v] & roles &&
           slice_has_rank(&r->slices[SIDE_MAIN], track->rank) && !review_cancelled(r);
}

double review_per_step(const struct review *r, double sum)
{
    return ratio(sum, (double)r->rows.n);
}

double review_mean(const struct review *r, const picos *times)
{
    double sum = 0;
    vec_each(row, &r->rows)
        sum += (double)times[*row];
    return review_per_step(r, sum);
}

double review_time(struct review *r, unsigned roles)
{
    return review_mean(r, ledger_cover(&r->ledger, roles));
}

double review_exposed(struct review *r, unsigned roles, unsigned hiding)
{
    return r->ledger.roles & roles ? review_time(r, roles | hiding) - review_time(r, hiding) : 0;
}

double review_stall(struct review *r, unsigned roles)
{
    unsigned hiding = ROLE_COMPUTE | (roles & ROLES_COMMUNICATION ? 0 : ROLES_COMMUNICATION);
    return review_exposed(r, roles, hiding);
}

bool review_is_type(const struct review *r, uint32_t site, const char *type)
{
    return !strcmp(profile_text(r->profile, r->profile->sites.v[site].type), type);
}

bool review_is_op(const struct review *r, uint32_t site)
{
    const unsigned work = BIT(EVENT_OP) | BIT(EVENT_KERNEL) | BIT(EVENT_COPY);
    unsigned kinds = r->ledger.site_kinds[site];
    return r->profile->sites.v[site].flags & SITE_OP && (!kinds || kinds & work);
}

uint32_t review_costliest(const struct review *r, unsigned roles)
{
    uint32_t best = 0;
    for (uint32_t site = 1; site < r->profile->sites.n; site++)
        if (r->ledger.site_roles[site] & roles && r->total_time[site] > r->total_time[best])
            best = site;
    return best;
}

uint32_t review_called_op(const struct review *r, uint32_t site)
{
    enum { MOST_LEVELS = 16 };
    const struct profile *p = r->profile;
    for (int level = 0; level < MOST_LEVELS; level++) {
        uint32_t parent = p->sites.v[site].parent;
        if (!text_starts(profile_text(p, p->sites.v[parent].type), "aten::"))
            break;
        site = parent;
    }
    return site;
}

const struct event *review_longest(const struct review *r, unsigned roles, uint32_t *found)
{
    const struct event *longest = NULL;
    vec_each(track, &r->profile->tracks) {
        if (!review_has_track(r, track, roles))
            continue;
        vec_each(event, &track->events) {
            if ((longest && event->length <= longest->length) || !review_has_event(r, event) ||
                !(ledger_event_roles(&r->ledger, event, track->rank) & roles))
                continue;
            longest = event;
            *found = track - r->profile->tracks.v;
        }
    }
    return longest;
}

void review_outer_ops(const struct review *r, const struct track *track, id_vec *ops)
{
    const struct event *outer = NULL;
    vec_each(event, &track->events) {
        if (event->kind != EVENT_OP || (outer && event_holds(outer, event)))
            continue;
        outer = event;
        if (review_has_event(r, event))
            vec_push(ops, event - track->events.v);
    }
}
