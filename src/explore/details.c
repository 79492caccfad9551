#include "explore/details.h"

#include <inttypes.h>

#include "explore/source.h"

enum { MOST_FRAMES = 200, MOST_ATTRS = 64 };

struct number_text details_exact(double time)
{
    struct number_text plain = units_plain(UNIT_TIME, time), exact;
    char *fraction;
    int64_t whole = strtoll(plain.text, &fraction, 10);
    snprintf(exact.text, sizeof exact.text, "%.28s%.5s us", units_grouped(whole).text, fraction);
    return exact;
}

void details_of_site(const struct profile *p, uint32_t id, struct page *page)
{
    const struct site *site = &p->sites.v[id];
    const struct {
        const char *label;
        str_id text;
    } facts[] = {{"shape", site->shape}, {"shapes in", site->inputs}};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i].text)
            page_add(page, ENTRY_FACT, facts[i].label, "%s", profile_text(p, facts[i].text));
    uint32_t attrs[MOST_ATTRS], count = 0;
    for (uint32_t at = site->attrs; at && count < MOST_ATTRS; at = p->lists.nodes.v[at].parent)
        attrs[count++] = p->lists.nodes.v[at].label;
    struct buf text = {0};
    while (count--)
        buf_join(&text, " · ", profile_text(p, attrs[count]));
    page_take(page, "attrs", &text);
}

void details_of_stack(const struct profile *p, uint32_t place, struct page *page)
{
    if (!source_place(p, place))
        return;
    page_add(page, ENTRY_FACT, "stack", "innermost first");
    for (int i = 0; place && i < MOST_FRAMES; i++, place = p->stacks.nodes.v[place].parent)
        page_add(page, profile_is_library(p, &p->frames.v[place]) ? ENTRY_FAINT : ENTRY_LISTED, "",
                 "%s", profile_text(p, p->stacks.nodes.v[place].label));
}

static void details_of_link(const struct profile *p, const struct event *event, struct page *page)
{
    const struct event *other = profile_event(p, event->link, NULL);
    bool launched = event_on_device(event);
    page_add(page, ENTRY_FACT, launched ? "launch" : "kernel", "%s %s: %s",
             units_time((double)sat_sub(launched ? event->start : other->start,
                                        launched ? other->start : event->start))
                 .text,
             launched ? "earlier" : "later", profile_text(p, other->name));
}

static void details_of_event(struct job *job)
{
    static const char *const kinds[] = {"op",         "runtime call", "kernel",      "copy",
                                        "annotation", "step marker",  "Python call", "span"};
    const struct profile *p = job->profile;
    struct page *page = &job->page;
    const struct track *track;
    const struct event *event = profile_event(p, job->subject.id, &track);
    const struct site *site = &p->sites.v[event->site];
    page_add(page, ENTRY_TITLE, "", "%s", profile_text(p, event->name));
    page_add(page, ENTRY_FACT, kinds[event->kind], "on %s", profile_text(p, track->name));
    struct buf text = {0};
    buf_printf(&text, "%s, from %s", details_exact((double)event->length).text,
               details_exact((double)sat_sub(event->start, p->ranks.v[track->rank].start)).text);
    if (event->step && p->has_markers)
        buf_printf(&text, " · step %" PRId64, p->steps.v[event->step].number);
    page_take(page, "time", &text);
    if (site->type && site->type != event->name)
        page_add(page, ENTRY_FACT, "type", "%s", profile_text(p, site->type));
    if (event->link)
        details_of_link(p, event, page);
    struct slice slice;
    if (slice_make(&slice, p, job->query.step, job->query.rank, 0, &job->error))
        source_describe(job->setup, &slice, site->place[VIEW_CODE], page);
    details_of_site(p, event->site, page);
    details_of_stack(p, site->place[VIEW_CODE], page);
}

static void details_of_step(const struct profile *p, const struct breakdown *row, struct page *page)
{
    page_add(page, ENTRY_TITLE, "", "step %" PRId64 "%s%s", p->steps.v[row->step].number,
             p->ranks.n > 1 ? " on " : "",
             p->ranks.n > 1 ? profile_text(p, p->ranks.v[row->rank].name) : "");
    page_add(page, ENTRY_FACT, "wall", "%s", details_exact((double)row->wall).text);
    for (int part = 0; part < PART_COUNT; part++)
        page_add(page, ENTRY_LISTED, units_time((double)row->parts[part]).text, "%s",
                 part_names[part]);
    for (uint32_t id = 1; id < p->devices.n; id++)
        if (p->devices.v[id].used && p->devices.v[id].rank == row->rank)
            page_add(page, ENTRY_FACT, "device", "%s %s", profile_text(p, p->devices.v[id].name),
                     profile_text(p, p->devices.v[id].model));
}

/* Its id is NO_ROW if there is nothing under the cursor. */
static struct subject current_subject(struct explorer *x)
{
    struct subject subject = {x->tab, x->results, NO_ROW};
    if (x->tab == TAB_TIMELINE && x->timeline.strips.n)
        subject.id = timeline_event_id(&x->timeline);
    else if (x->tab == TAB_STEPS && x->steps.rows.n)
        subject.id = x->steps.cursor;
    else if (x->tab < VIEW_COUNT && explorer_tree(x))
        subject.id = tree_pane_line(explorer_tree(x))->row;
    return subject;
}

void details_follow(struct explorer *x)
{
    struct subject subject = current_subject(x);
    if (x->open[PANE_DETAILS] && memcmp(&subject, &x->subject, sizeof subject) != 0) {
        x->subject = subject;
        explorer_want(x, JOB_DETAILS);
    }
}

static void prepare_details(struct explorer *x, struct job *job)
{
    job->subject = current_subject(x);
    if (job->subject.id == NO_ROW)
        return;
    if (x->tab == TAB_STEPS)
        details_of_step(x->profile, &x->steps.rows.v[job->subject.id], &job->page);
    else if (x->tab < VIEW_COUNT)
        job->shown = shown_hold(explorer_tree(x)->shown);
}

static bool run_details(struct job *job)
{
    if (job->shown)
        details_of_row(job);
    else if (job->subject.tab == TAB_TIMELINE && job->subject.id != NO_ROW)
        details_of_event(job);
    return true;
}

static void finish_details(struct explorer *x, struct job *job)
{
    struct page old = x->details;
    x->details = job->page;
    job->page = old;
}

const struct job_type details_job = {QUEUE_OTHER, true, prepare_details, run_details,
                                     finish_details};
