/* Making findings, and saying where Enter goes from each. */
#include <stdarg.h>
#include <stdio.h>

#include "advise/review.h"

static const double PATTERN_ALARM = 0.03, PATTERN_HIGH = 0.2;

enum severity review_grade(double share, double moderate, double high)
{
    return share > high ? SEVERITY_HIGH : share > moderate ? SEVERITY_MODERATE : SEVERITY_INFO;
}

enum severity review_grade_pattern(const struct review *r, double time)
{
    return review_grade(review_share(r, time), PATTERN_ALARM, PATTERN_HIGH);
}

struct finding *review_add(struct review *r, enum severity severity, double stake,
                           const char *format, ...)
{
    const struct slice *slice = &r->slices[SIDE_MAIN];
    struct finding finding = {.checker = r->checker, .severity = severity, .step = STEP_MEAN};
    if (severity != SEVERITY_INFO)
        finding.stake = CLAMP(stake, 0, r->wall);
    if (!slice->mean && slice->first_step && r->profile->has_markers)
        finding.step = r->profile->steps.v[slice->first_step].number;
    va_list args;
    va_start(args, format);
    if (vasprintf(&finding.message, format, args) < 0)
        alloc_failed();
    va_end(args);
    vec_push(&r->advice->findings, finding);
    return &vec_last(&r->advice->findings);
}

void review_extend(struct finding *finding, const char *sentence)
{
    char *longer = xasprintf("%s %s", finding->message, sentence);
    free(finding->message);
    finding->message = longer;
}

void review_lack(struct review *r, const char *message)
{
    vec_push(&r->advice->skipped, (struct skipped){r->checker, xstrdup(message)});
}

struct finding *review_alarm(const struct review *r, const char *checker)
{
    vec_each(finding, &r->advice->findings)
        if (finding->severity != SEVERITY_INFO && !strcmp(finding->checker, checker))
            return finding;
    return NULL;
}

static void point_at_row(struct finding *finding, enum view view, uint32_t site, const char *row)
{
    finding->target = TARGET_ROW;
    finding->view = view;
    finding->site = site;
    free(finding->row);
    finding->row = xstrdup(row);
}

void review_point_at_type(struct review *r, struct finding *finding, uint32_t id)
{
    const struct site *site = &r->profile->sites.v[id];
    if (site_in_view(site, VIEW_OP))
        point_at_row(finding, VIEW_OP, id, profile_text(r->profile, site->type));
}

void review_point_at_node(struct review *r, struct finding *finding, uint32_t site)
{
    const struct profile *p = r->profile;
    uint32_t node = p->sites.v[site].place[VIEW_GRAPH];
    if (node)
        point_at_row(finding, VIEW_GRAPH, site, profile_text(p, p->nodes.v[node]));
}

void review_point_at_line(struct review *r, struct finding *finding, uint32_t site, uint32_t place)
{
    const struct profile *p = r->profile;
    if (!place)
        return;
    point_at_row(finding, VIEW_CODE, site, profile_text(p, p->stacks.nodes.v[place].label));
    finding->place = place;
}

void review_point_at_site(struct review *r, struct finding *finding, uint32_t id)
{
    const struct site *site = &r->profile->sites.v[id];
    if (site_in_view(site, VIEW_SCOPE))
        point_at_row(finding, VIEW_SCOPE, id, review_scope_path(r, site->place[VIEW_SCOPE]));
    else if (site_in_view(site, VIEW_CODE))
        review_point_at_line(r, finding, id, site->place[VIEW_CODE]);
    else
        review_point_at_type(r, finding, id);
}

void review_point_at_step(struct review *r, struct finding *finding, uint32_t step)
{
    finding->target = TARGET_STEP;
    finding->step = r->profile->steps.v[step].number;
}

void review_point_at_event(struct review *r, struct finding *finding, uint32_t track,
                           const struct event *event)
{
    if (!event)
        return;
    finding->target = TARGET_MOMENT;
    finding->track = track;
    finding->start = event->start;
    finding->end = event_end(event);
    finding->site = finding->site ? finding->site : event->site;
    if (event->step && r->profile->has_markers)
        finding->step = r->profile->steps.v[event->step].number;
}

void review_point_at_longest(struct review *r, struct finding *finding, unsigned roles)
{
    uint32_t track = 0;
    const struct event *event = review_longest(r, roles, &track);
    review_point_at_event(r, finding, track, event);
}
