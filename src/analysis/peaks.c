#include "analysis/peaks.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "analysis/cache.h"
#include "base/buf.h"
#include "base/embedded.h"

extern const struct embedded peak_files[];

const char *const peak_names[] = {"", "fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "memory"};

static double unit_of(enum peak_rate peak)
{
    return peak == PEAK_MEMORY ? 1e9 : 1e12;
}

/* Moves on to the next run of letters and digits, and returns its length. */
static size_t next_word(const char **at, const char *end)
{
    while (*at < end && !isalnum((unsigned char)**at))
        ++*at;
    size_t length = 0;
    while (*at + length < end && isalnum((unsigned char)(*at)[length]))
        length++;
    return length;
}

static bool has_word(const char *name, const char *word, size_t length)
{
    const char *end = name + strlen(name);
    for (size_t found; (found = next_word(&name, end)); name += found)
        if (found == length && !strncasecmp(name, word, length))
            return true;
    return false;
}

/* The table's first row that is not a comment, from the start of a line on. "" at the end. */
static const char *row_from(const char *line)
{
    while (*line == '#' || *line == '\n')
        line = strchr(line, '\n') + 1;
    return line;
}

static const char *next_row(const char *row)
{
    return row_from(row ? strchr(row, '\n') + 1 : peak_files->data);
}

/* `units` is the number of multiprocessors, or 0 if that is not known. */
static bool look_up(const char *name, int64_t units, struct peaks *peaks)
{
    for (const char *row = NULL; *(row = next_row(row));) {
        const char *word = row, *end = row + strcspn(row, " ");
        size_t length;
        while ((length = next_word(&word, end)) && has_word(name, word, length))
            word += length;
        if (length)
            continue;
        char *at;
        if (strtoll(end, &at, 10) != units && units)
            return false;
        for (enum peak_rate peak = PEAK_NONE + 1; peak < PEAK_COUNT; peak++) {
            at += strspn(at, " ");
            peaks->rates[peak] = strtod(at, NULL) * unit_of(peak);
            at += strcspn(at, " ");
        }
        return true;
    }
    return false;
}

static bool parse_device(const char *name, struct peaks *given, struct error *error)
{
    if (look_up(name, 0, given)) {
        for (enum peak_rate peak = PEAK_NONE + 1; peak < PEAK_COUNT; peak++)
            given->rates[peak] = given->rates[peak] > 0 ? given->rates[peak] : -1;
        return true;
    }
    struct buf known = {0};
    for (const char *row = NULL; *(row = next_row(row));)
        buf_printf(&known, "%s%.*s", known.n ? ", " : "", (int)strcspn(row, " "), row);
    error_usage(error,
                "unknown device '%s'; give its rates, as in bf16:312,memory:1555, or one of %s",
                name, buf_text(&known));
    buf_free(&known);
    return false;
}

static bool parse_rate(const char *key, const char *number, struct peaks *given,
                       struct error *error)
{
    enum peak_rate peak = PEAK_NONE + 1;
    while (peak < PEAK_COUNT && strcasecmp(key, peak_names[peak]) != 0)
        peak++;
    if (peak == PEAK_COUNT)
        return error_usage(error,
                           "unknown key '%s'; the keys are fp64, fp32, tf32, fp16, bf16 and fp8 in "
                           "TFLOP/s, and memory in GB/s",
                           key);
    char *end;
    given->rates[peak] = strtod(number, &end) * unit_of(peak);
    return (!*end && isfinite(given->rates[peak]) && given->rates[peak] > 0) ||
           error_usage(error, "%s takes a number above 0, not '%s'", key, number);
}

bool peaks_parse(const char *list, struct peaks *given, struct error *error)
{
    *given = (struct peaks){0};
    char *copy = xstrdup(list), *rest = copy;
    bool ok = true;
    for (char *item; ok && (item = strsep(&rest, ","));) {
        const char *key = strsep(&item, ":");
        key += strspn(key, " ");
        ok = item ? parse_rate(key, item, given, error) : !*key || parse_device(key, given, error);
    }
    free(copy);
    return ok;
}

static bool is_described(const struct device *device)
{
    return device->kind != DEVICE_CPU && (device->model || device->units);
}

/* ROCm's kernels name other devices than it describes. Where all that a rank describes are alike,
 * any other is taken to be one of them. This gives each rank's such device, or 0. */
static uint32_t *find_typical(const struct profile *p)
{
    uint32_t *typical = xcalloc(p->ranks.n, sizeof *typical);
    for (uint32_t id = 1; id < p->devices.n; id++)
        if (is_described(&p->devices.v[id]))
            typical[p->devices.v[id].rank] = id;
    vec_each(device, &p->devices) {
        const struct device *other = &p->devices.v[typical[device->rank]];
        if (is_described(device) &&
            (device->model != other->model || device->units != other->units))
            typical[device->rank] = 0;
    }
    return typical;
}

static void *compute(const struct profile *p, uint64_t key)
{
    (void)key;
    struct peaks *all = xcalloc(p->devices.n, sizeof *all);
    uint32_t *typical = find_typical(p);
    for (uint32_t id = 1; id < p->devices.n; id++) {
        const struct device *device = &p->devices.v[id];
        const struct device *like =
            is_described(device) ? device : &p->devices.v[typical[device->rank]];
        if (device->kind != DEVICE_CPU && device->used)
            look_up(profile_text(p, like->model), like->units, &all[id]);
        /* A profile states one rate, which is that of its matrix units. */
        if (device->peak_flops > 0)
            all[id].rates[PEAK_BF16] = device->peak_flops;
        if (device->peak_bandwidth > 0)
            all[id].rates[PEAK_MEMORY] = device->peak_bandwidth;
    }
    free(typical);
    return all;
}

const struct peaks *peaks_of(const struct profile *profile)
{
    static const struct analysis analysis = {compute, free};
    return analysis_get(profile, &analysis, 0);
}
