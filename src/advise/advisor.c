#include "advise/advisor.h"

#include "base/text.h"

double *advisor_site_values(const struct slice *slice, enum metric metric)
{
    const struct profile *p = slice->profile;
    int64_t *sums = slice_site_values(slice, metric, VIEW_OP);
    double *values = xcalloc(p->sites.n, sizeof *values);
    double divisor = slice->mean ? (double)slice_divisor(slice) : (double)slice->steps;
    divisor *= slice->rank == RANK_ALL ? (double)p->ranks.n : 1;
    for (size_t id = 1; id < p->sites.n; id++) {
        const struct site *site = &p->sites.v[id];
        bool counts = (site->flags & (SITE_OP | SITE_HOST_SPAN)) == SITE_OP;
        if (sums[id] && counts)
            values[id] = (double)sums[id] / divisor;
    }
    free(sums);
    return values;
}

static void sum_sites(struct advisor *a)
{
    const struct profile *p = a->profile;
    a->host_time = advisor_values(a, METRIC_CPU_MICROS);
    a->runs = advisor_values(a, METRIC_RUN_COUNT);
    a->device_time = advisor_values(a, METRIC_ACCELERATOR_MICROS);
    a->total_time = advisor_array(a, p->sites.n, sizeof *a->total_time);
    a->inner_classes = advisor_array(a, p->sites.n, sizeof *a->inner_classes);
    for (size_t id = p->sites.n; id-- > 1;) {
        uint32_t parent = p->sites.v[id].parent;
        a->total_time[id] += a->host_time[id] + a->device_time[id];
        a->inner_classes[id] |= a->classes->sites[id] | (a->device_time[id] ? CLASS(ON_DEVICE) : 0);
        if (parent) {
            a->total_time[parent] += a->total_time[id];
            a->inner_classes[parent] |= a->inner_classes[id];
        }
    }
}

static void add_accelerator(struct advisor *a, uint32_t device, uint32_t stream, picos *times)
{
    double busy = 0, wall = 0, count = 0;
    coverage_busy(a->coverage, device, times);
    groups_each(row, &a->coverage->rank_rows, a->profile->devices.v[device].rank) {
        if (!slice_has_step(&a->slices[SIDE_MAIN], a->steps->v[*row].step))
            continue;
        busy += (double)times[*row];
        wall += (double)a->steps->v[*row].wall;
        count++;
    }
    if (wall > 0)
        vec_push(&a->accelerators,
                 (struct accelerator){device, stream, busy / count, wall / count});
}

static int by_busy_share(const void *left, const void *right)
{
    const struct accelerator *a = left, *b = right;
    int order = COMPARE(a->busy * b->wall, b->busy * a->wall);
    return order ? order : COMPARE(a->device, b->device);
}

/* A device that is hardly touched while others work is no part of the job. */
static void drop_bystanders(struct advisor *a)
{
    const double least_share = 0.01;
    double busiest = 0;
    vec_each(accelerator, &a->accelerators)
        busiest = MAX(busiest, accelerator->busy);
    vec_keep(accelerator, &a->accelerators, accelerator->busy >= least_share * busiest);
}

static void find_accelerators(struct advisor *a)
{
    const struct profile *p = a->profile;
    picos *busy = advisor_array(a, a->steps->n, sizeof *busy);
    for (uint32_t device = 1; device < p->devices.n; device++) {
        groups_each(track, &a->coverage->device_tracks, device) {
            if (advisor_has_track(a, &p->tracks.v[*track], CLASS(ON_DEVICE))) {
                add_accelerator(a, device, *track, busy);
                break;
            }
        }
    }
    drop_bystanders(a);
    vec_sort(&a->accelerators, by_busy_share);
    size_t ranks = a->slices[SIDE_MAIN].rank == RANK_ALL ? p->ranks.n : 1;
    a->accelerators_per_rank = (double)MAX(a->accelerators.n / ranks, 1);
}

void advisor_open(struct advisor *a, const struct slice slices[SIDE_COUNT],
                  const atomic_bool *cancel)
{
    const struct slice *slice = &slices[SIDE_MAIN];
    *a = (struct advisor){.profile = slice->profile,
                          .slices = {slices[SIDE_MAIN], slices[SIDE_BASE]},
                          .cancel = cancel,
                          .classes = op_classes_of(slice->profile),
                          .coverage = coverage_of(slice->profile),
                          .steps = breakdown_of(slice->profile),
                          .period = slice->profile->has_markers ? "the step" : "the recording"};
    vec_each(row, a->steps) {
        if (slice_has_step(slice, row->step) && slice_has_rank(slice, row->rank)) {
            vec_push(&a->rows, row - a->steps->v);
            a->longest_step = MAX(a->longest_step, (double)row->wall);
            a->wall += (double)row->wall;
        }
    }
    a->advice = xcalloc(1, sizeof *a->advice);
    a->wall = advisor_per_step(a, a->wall);
    find_accelerators(a);
    sum_sites(a);
}

void advisor_close(struct advisor *a)
{
    vec_each(tally, &a->tallies) {
        vec_free(&(*tally)->entries);
        map_free(&(*tally)->index);
    }
    vec_each(array, &a->arrays)
        free(*array);
    void *tables[] = {a->rows.v, a->accelerators.v, a->path.v, a->tallies.v, a->arrays.v};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        free(tables[i]);
}

void *advisor_array(struct advisor *a, size_t count, size_t size)
{
    vec_push(&a->arrays, xcalloc(count, size));
    return vec_last(&a->arrays);
}

struct tally *advisor_tally(struct advisor *a)
{
    vec_push(&a->tallies, advisor_array(a, 1, sizeof(struct tally)));
    return vec_last(&a->tallies);
}

void tally_add(struct tally *tally, uint64_t key, uint32_t site, double value)
{
    uint32_t *number = map_at(&tally->index, key);
    if (!*number) {
        vec_push(&tally->entries, (struct tally_entry){.key = key, .most = value, .site = site});
        *number = tally->entries.n;
    }
    struct tally_entry *entry = &tally->entries.v[*number - 1];
    if (value > entry->most) {
        entry->most = value;
        entry->site = site;
    }
    entry->sum += value;
    entry->count++;
    tally->sum += value;
}

double tally_sum(const struct tally *tally, uint64_t key)
{
    uint32_t number = map_get(&tally->index, key);
    return number ? tally->entries.v[number - 1].sum : 0;
}

void tally_rank(struct tally *tally, size_t most)
{
    struct tally_entry *entries = tally->entries.v;
    most = MIN(most, tally->entries.n);
    for (size_t place = 0; place < most; place++) {
        size_t best = place;
        for (size_t i = place + 1; i < tally->entries.n; i++)
            best = entries[i].sum > entries[best].sum ? i : best;
        struct tally_entry swapped = entries[place];
        entries[place] = entries[best];
        entries[best] = swapped;
    }
    tally->entries.n = most;
}

bool advisor_has_track(const struct advisor *a, const struct track *track, class_set classes)
{
    return a->classes->tracks[track - a->profile->tracks.v] & classes &&
           slice_has_rank(&a->slices[SIDE_MAIN], track->rank) && !advisor_cancelled(a);
}

double advisor_per_step(const struct advisor *a, double sum)
{
    return ratio(sum, (double)a->rows.n);
}

double advisor_time(struct advisor *a, class_set classes)
{
    const picos *times = coverage_times(a->coverage, classes);
    double sum = 0;
    vec_each(row, &a->rows)
        sum += (double)times[*row];
    return advisor_per_step(a, sum);
}

bool advisor_is_type(const struct advisor *a, uint32_t site, const char *type)
{
    return !strcmp(profile_text(a->profile, a->profile->sites.v[site].type), type);
}

double *advisor_values(struct advisor *a, enum metric metric)
{
    vec_push(&a->arrays, advisor_site_values(&a->slices[SIDE_MAIN], metric));
    return vec_last(&a->arrays);
}

bool advisor_is_work(const struct advisor *a, uint32_t site)
{
    class_set classes = a->site_classes[site];
    return classes & (a->accelerators.n ? CLASS(ON_DEVICE) : CLASS(ON_DEVICE) | CLASS(HOST_OP)) &&
           op_class_as_work(classes) & CLASS(COMPUTE);
}

uint32_t advisor_costliest(const struct advisor *a, class_set classes)
{
    uint32_t best = 0;
    for (uint32_t site = 1; site < a->profile->sites.n; site++)
        if (a->classes->sites[site] & classes && a->total_time[site] > a->total_time[best])
            best = site;
    return best;
}

uint32_t advisor_called_op(const struct advisor *a, uint32_t site)
{
    enum { MOST_LEVELS = 16 };
    const struct profile *p = a->profile;
    for (int level = 0; level < MOST_LEVELS; level++) {
        uint32_t parent = p->sites.v[site].parent;
        if (!text_starts(profile_text(p, p->sites.v[parent].type), "aten::"))
            break;
        site = parent;
    }
    return site;
}

const struct event *advisor_longest(const struct advisor *a, class_set classes, uint32_t *found)
{
    const struct event *longest = NULL;
    vec_each(track, &a->profile->tracks) {
        if (!advisor_has_track(a, track, classes))
            continue;
        vec_each(event, &track->events) {
            if ((longest && event->length <= longest->length) || !advisor_has_event(a, event) ||
                !(op_class_of_event(a->classes, event, track->rank) & classes))
                continue;
            longest = event;
            *found = track - a->profile->tracks.v;
        }
    }
    return longest;
}

void advisor_outer_ops(const struct advisor *a, const struct track *track, id_vec *ops)
{
    const struct event *outer = NULL;
    vec_each(event, &track->events) {
        if (event->kind != EVENT_OP || (outer && event_holds(outer, event)))
            continue;
        outer = event;
        if (advisor_has_event(a, event))
            vec_push(ops, event - track->events.v);
    }
}
