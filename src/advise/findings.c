/* Making findings, and saying where Enter goes from each. */
#include "advise/advisor.h"

enum severity advisor_grade(double share, double moderate, double high)
{
    return share > high ? SEVERITY_HIGH : share > moderate ? SEVERITY_MODERATE : SEVERITY_INFO;
}

struct finding *advisor_add_text(struct advisor *a, enum severity severity, double stake,
                                 const char *message)
{
    const struct slice *slice = &a->slices[SIDE_MAIN];
    struct finding finding = {.checker = a->checker,
                              .severity = severity,
                              .message = message,
                              .order = a->advice->findings.n,
                              .step = STEP_MEAN};
    if (severity != SEVERITY_INFO)
        finding.stake = CLAMP(stake, 0, a->wall);
    if (!slice->mean && slice->first_step && a->profile->has_markers)
        finding.step = a->profile->steps.v[slice->first_step].number;
    vec_push(&a->advice->findings, finding);
    return &vec_last(&a->advice->findings);
}

void advisor_extend(struct advisor *a, struct finding *finding, const char *sentence)
{
    finding->message = advisor_text(a, "%s %s", finding->message, sentence);
}

void advisor_lack(struct advisor *a, const char *message)
{
    vec_push(&a->advice->skipped, (struct skipped){a->checker, message});
}

struct finding *advisor_finding(const struct advisor *a, const char *checker)
{
    vec_each(finding, &a->advice->findings)
        if (!strcmp(finding->checker, checker))
            return finding;
    return NULL;
}

struct finding *advisor_alarm(const struct advisor *a, const char *checker)
{
    vec_each(finding, &a->advice->findings)
        if (finding->severity != SEVERITY_INFO && !strcmp(finding->checker, checker))
            return finding;
    return NULL;
}

bool advisor_has_news(const struct advisor *a)
{
    vec_each(finding, &a->advice->findings)
        if (finding->severity != SEVERITY_INFO)
            return !a->profile->conventions.declared_nodes;
    return false;
}

static void point_at_row(struct finding *finding, enum view view, uint32_t site, const char *row)
{
    finding->target = TARGET_ROW;
    finding->view = view;
    finding->site = site;
    finding->place = 0;
    finding->row = row;
}

void advisor_point_at_type(struct advisor *a, struct finding *finding, uint32_t id)
{
    const struct site *site = &a->profile->sites.v[id];
    if (site_in_view(site, VIEW_OP))
        point_at_row(finding, VIEW_OP, id, profile_text(a->profile, site->type));
}

void advisor_point_at_node(struct advisor *a, struct finding *finding, uint32_t site)
{
    const struct profile *p = a->profile;
    uint32_t node = p->sites.v[site].place[VIEW_GRAPH];
    if (node)
        point_at_row(finding, VIEW_GRAPH, site, profile_text(p, p->nodes.v[node]));
}

void advisor_point_at_line(struct advisor *a, struct finding *finding, uint32_t site,
                           uint32_t place)
{
    const struct profile *p = a->profile;
    if (!place)
        return;
    place = p->frames.v[place].gradient ? p->stacks.nodes.v[place].parent : place;
    point_at_row(finding, VIEW_CODE, site, profile_text(p, p->stacks.nodes.v[place].label));
    finding->place = place;
}

void advisor_point_at_site(struct advisor *a, struct finding *finding, uint32_t id)
{
    const struct site *site = &a->profile->sites.v[id];
    if (site_in_view(site, VIEW_SCOPE))
        point_at_row(finding, VIEW_SCOPE, id, advisor_scope_path(a, site->place[VIEW_SCOPE]));
    else if (site_in_view(site, VIEW_CODE))
        advisor_point_at_line(a, finding, id, site->place[VIEW_CODE]);
    else
        advisor_point_at_type(a, finding, id);
}

void advisor_point_at_scope(struct advisor *a, struct finding *finding, uint32_t site,
                            uint32_t place)
{
    point_at_row(finding, VIEW_SCOPE, site, advisor_scope_path(a, place));
    finding->place = place;
}

void advisor_point_at_owner(struct advisor *a, struct finding *finding, const struct event *event)
{
    if (event && event->kind == EVENT_FRAME)
        advisor_point_at_line(a, finding, event->site,
                              a->profile->sites.v[event->site].place[VIEW_CODE]);
    else if (event && event->site)
        advisor_point_at_site(a, finding, event->site);
}

void advisor_point_at_stint(struct advisor *a, struct finding *finding, const struct stint *stint)
{
    struct event moment = {stint->start, stint->end - stint->start, .site = stint->site,
                           .step = stint->step};
    if (stint->track < a->profile->tracks.n)
        advisor_point_at_event(a, finding, stint->track, &moment);
}

void advisor_point_at_step(struct advisor *a, struct finding *finding, uint32_t step)
{
    finding->target = TARGET_STEP;
    finding->step = a->profile->steps.v[step].number;
}

void advisor_point_at_event(struct advisor *a, struct finding *finding, uint32_t track,
                            const struct event *event)
{
    if (!event)
        return;
    finding->target = TARGET_MOMENT;
    finding->track = track;
    finding->start = event->start;
    finding->end = event_end(event);
    finding->site = finding->site ? finding->site : event->site;
    if (event->step && a->profile->has_markers)
        finding->step = a->profile->steps.v[event->step].number;
}

void advisor_point_at_longest(struct advisor *a, struct finding *finding, class_set classes)
{
    uint32_t track = 0;
    const struct event *event = finding->target ? NULL : advisor_longest(a, classes, &track);
    advisor_point_at_event(a, finding, track, event);
}
