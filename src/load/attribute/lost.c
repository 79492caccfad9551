/* Notices launches whose kernels the profiler lost, which nothing else in the file says. */
#include "base/text.h"
#include "load/attribute/pass.h"

/* The last launches of a sound recording may not have run yet. */
enum { MOST_EXCUSED = 4 };

enum call_kind { CALL_UNKNOWN, CALL_OTHER, CALL_LAUNCH, CALL_BEGINS_CAPTURE, CALL_ENDS_CAPTURE };

static enum call_kind kind_of(const char *name)
{
    if (strstr(name, "BeginCapture"))
        return CALL_BEGINS_CAPTURE;
    if (strstr(name, "EndCapture"))
        return CALL_ENDS_CAPTURE;
    return strstr(name, "Launch") && !strstr(name, "HostFunc") ? CALL_LAUNCH : CALL_OTHER;
}

struct tally {
    uint8_t *kinds; /* for each name */
    int64_t launches, joined;
};

/* A launch that is captured into a graph runs nothing, and one inside another is the same. */
static void count_launches(const struct profile *p, const struct track *track, struct tally *tally)
{
    bool capturing = false, is_joined = false;
    picos end = INT64_MIN;
    vec_each(event, &track->events) {
        if (event->kind != EVENT_CALL)
            continue;
        uint8_t *kind = &tally->kinds[event->name];
        *kind = *kind ? *kind : kind_of(profile_text(p, event->name));
        capturing = *kind == CALL_BEGINS_CAPTURE || (capturing && *kind != CALL_ENDS_CAPTURE);
        if (*kind != CALL_LAUNCH || capturing)
            continue;
        if (event->start >= end) {
            tally->launches++;
            end = event_end(event);
            is_joined = false;
        }
        tally->joined += event->link && !is_joined;
        is_joined |= event->link != 0;
    }
}

void lost_kernels_warn(const struct pass *pass)
{
    const struct profile *p = pass->b->profile;
    struct tally tally = {.kinds = xcalloc(strtab_count(&p->strings), 1)};
    vec_each(track, &p->tracks)
        if (track->rank == pass->r->rank && p->devices.v[track->device].kind == DEVICE_CPU)
            count_launches(p, track, &tally);
    int64_t lost = tally.launches - tally.joined - pass->unclaimed_work;
    if (lost > MOST_EXCUSED)
        builder_warn(
            pass->b,
            "%s: kernels are missing for %s of %s launches, so the device seems idler than "
            "it was; the profiler lost them, or did not record the device",
            pass->r->path, units_grouped(lost).text, units_grouped(tally.launches).text);
    free(tally.kinds);
}
