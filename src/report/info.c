/* What a profile holds: its format, devices and steps. */
#include <inttypes.h>

#include "query/sums.h"
#include "report/cells.h"
#include "syntax/json_writer.h"

enum { MOST_STEPS_LISTED = 20, MFU_WIDTH = 8 };

static bool is_listed(const struct slice *slice, const struct device *device)
{
    return device->used && slice_has_rank(slice, device->rank);
}

/* Returns whether any step has an MFU. */
static bool put_steps(const struct profile *p, const picos *walls, const picos *markers,
                      const double *mfu, FILE *out)
{
    size_t count = 0, listed = 0;
    int mfu_width = 0;
    for (size_t step = 1; step < p->steps.n; step++) {
        count += walls[step] >= 0;
        mfu_width = mfu[step] > 0 ? MFU_WIDTH : mfu_width;
    }
    if (count)
        fprintf(out, "\n%10s  %9s  %9s%*s\n", "step", "time", "marker", mfu_width,
                mfu_width ? "mfu" : "");
    for (size_t step = 1; step < p->steps.n; step++) {
        if (walls[step] < 0)
            continue;
        if (++listed < MOST_STEPS_LISTED || listed == count || count <= MOST_STEPS_LISTED)
            fprintf(out, "%10" PRId64 "  %9s  %9s%*s\n", p->steps.v[step].number,
                    units_time((double)walls[step]).text, units_time((double)markers[step]).text,
                    mfu_width, mfu[step] > 0 ? units_format(UNIT_PERCENT, mfu[step]).text : "");
        else if (listed == MOST_STEPS_LISTED)
            fprintf(out, "%10s\n", "...");
    }
    return mfu_width;
}

static void put_devices(const struct slice *slice, FILE *out)
{
    const struct profile *p = slice->profile;
    const char *heading = "\n      busy  device\n";
    for (uint32_t id = 1; id < p->devices.n; id++) {
        const struct device *device = &p->devices.v[id];
        if (!is_listed(slice, device))
            continue;
        char *name = profile_device_name(p, id);
        fprintf(out, "%s%10s  %s%s%s\n", heading, units_time((double)device->busy).text, name,
                device->model ? "  " : "", profile_text(p, device->model));
        free(name);
        heading = "";
    }
}

/* For a profile that has no times. */
static void put_pools(const struct slice *slice, FILE *out)
{
    const struct profile *p = slice->profile;
    fprintf(out, "\n%10s %10s %10s  device\n", "peak", "end", "reserved");
    vec_each(pool, &p->pools) {
        if (!slice_has_rank(slice, p->devices.v[pool->device].rank))
            continue;
        const struct gauge *gauge = gauge_of(p, pool);
        char *name = profile_device_name(p, pool->device);
        fprintf(out, "%10s %10s %10s  %s%s\n", units_bytes((double)gauge_highest(gauge)).text,
                units_bytes((double)gauge_level(gauge, pool->allocations.n)).text,
                gauge->most_reserved ? units_bytes((double)gauge->most_reserved).text : "-", name,
                pool->refusals.n ? "  (ran out of memory)" : "");
        free(name);
    }
}

void write_info_table(const struct slice *slice, int width, FILE *out)
{
    const struct profile *p = slice->profile;
    size_t steps = profile_step_count(p), ranks = slice_rank_count(slice);
    struct buf title = {0};
    buf_printf(&title, "%s: %s, %s event%s, %zu step%s", profile_text(p, p->title), p->format,
               units_grouped((int64_t)p->event_count).text, p->event_count == 1 ? "" : "s", steps,
               steps == 1 ? "" : "s");
    if (ranks > 1)
        buf_printf(&title, ", %zu ranks", ranks);
    if (p->is_prediction)
        buf_puts(&title, "; the steps' times are a prediction");
    if (slice->rank != RANK_ALL && profile_names_ranks(p))
        buf_printf(&title, "; of %s:", profile_text(p, p->ranks.v[slice->rank].name));
    report_wrapped(out, buf_text(&title), width, 0);
    buf_free(&title);
    picos *walls = slice_walls_by_step(slice), *markers = slice_markers_by_step(slice);
    double *mfu = rates_mfu_by_step(slice);
    if (p->conventions.only_memory)
        put_pools(slice, out);
    else if (put_steps(p, walls, markers, mfu, out) && rates_mfu_is_partial(slice, &title))
        report_wrapped(out, buf_text(&title), width, 2);
    buf_free(&title);
    free(mfu);
    free(walls);
    free(markers);
    put_devices(slice, out);
    if (p->lacks.n)
        fputs("\nNot in this profile:\n", out);
    vec_each(lack, &p->lacks)
        report_wrapped(out, profile_text(p, *lack), width, 2);
}

static void open_list(struct json_writer *w, const char *key)
{
    w->line_break = "\n ";
    json_open(w, key, '[');
}

static void put_texts(struct json_writer *w, const struct profile *p, const char *key,
                      const str_id *texts, size_t count)
{
    open_list(w, key);
    for (size_t i = 0; i < count; i++)
        json_put_text(w, NULL, profile_text(p, texts[i]));
    json_close(w, "]");
}

void write_info_json(const struct slice *slice, FILE *out)
{
    const struct profile *p = slice->profile;
    picos *walls = slice_walls_by_step(slice), *markers = slice_markers_by_step(slice);
    double *mfu = rates_mfu_by_step(slice);
    struct json_writer w = {out, .spaced = true};
    json_open(&w, NULL, '{');
    json_put_text(&w, "format", p->format);
    json_put_integer(&w, "events", (int64_t)p->event_count);
    open_list(&w, "steps");
    for (size_t step = 1; step < p->steps.n; step++) {
        if (walls[step] < 0)
            continue;
        json_open_line(&w, "\n  ");
        json_put_integer(&w, "step", p->steps.v[step].number);
        json_put_literal(&w, "micros", units_plain(UNIT_TIME, (double)markers[step]).text);
        json_put_literal(&w, "critical_micros", units_plain(UNIT_TIME, (double)walls[step]).text);
        json_put_literal(&w, "mfu", units_plain(UNIT_PERCENT, mfu[step]).text);
        json_close(&w, "}");
    }
    free(walls);
    free(markers);
    free(mfu);
    json_close(&w, "]");
    open_list(&w, "devices");
    for (uint32_t id = 1; id < p->devices.n; id++) {
        const struct device *device = &p->devices.v[id];
        if (!is_listed(slice, device))
            continue;
        char *name = profile_device_name(p, id);
        json_open_line(&w, "\n  ");
        json_put_text(&w, "name", name);
        json_put_text(&w, "kind", device_kind_names[device->kind]);
        json_put_literal(&w, "busy_micros", units_plain(UNIT_TIME, (double)device->busy).text);
        json_close(&w, "}");
        free(name);
    }
    json_close(&w, "]");
    put_texts(&w, p, "lacks", p->lacks.v, p->lacks.n);
    put_texts(&w, p, "warnings", p->warnings.v, p->warnings.n);
    json_finish(&w, "}\n");
}

bool write_verdict(const struct slice *slices, double percent, FILE *out)
{
    struct step_change change = noise_of_steps(slices);
    double growth = change.after - change.before;
    bool over = growth * 100 > percent * change.before, regressed = over && growth > change.noise;
    fprintf(out, "%s: the step went from %s to %s (%+.1f%%), %s the limit of %g%%",
            regressed ? "regression" : "ok", units_time(change.before).text,
            units_time(change.after).text, 100 * ratio(growth, change.before),
            over ? "over" : "within", percent);
    if (change.steps[SIDE_MAIN] < 2 && change.steps[SIDE_BASE] < 2)
        fputs("; with one step a side, noise is not known", out);
    else if (over)
        fprintf(out, " %s the noise of %s", regressed ? "and" : "but within",
                units_time(change.noise).text);
    fputc('\n', out);
    return regressed;
}
