/* The work of ops that have a formula: it is counted once, and goes where their device time goes.
 */
#include "load/attribute/pass.h"
#include "model/events.h"
#include "model/formulas.h"
#include "model/shapes.h"

/* An op looks for one of its family among so many of the ops with formulas around it. */
enum { FARTHEST_RELATIVE = 256 };

uint32_t work_open(struct pass *p, uint32_t outer, uint32_t meaning, const struct event *event)
{
    const struct meaning *meanings = p->r->meanings.v;
    enum category family = category_family(meanings[meaning].category);
    vec_extend(&p->workers, 1);
    uint32_t at = outer;
    for (int far = 0; at && far < FARTHEST_RELATIVE; far++, at = p->workers.v[at].outer) {
        if (category_family(meanings[p->workers.v[at].meaning].category) == family) {
            p->workers.v[at].is_wrapper = true;
            break;
        }
    }
    vec_push(&p->workers, (struct worker){meaning, outer, event->site, event->step, false});
    return p->workers.n - 1;
}

static bool is_known(const struct meaning *m)
{
    return m->float_ops > 0 || (!m->float_ops && m->bytes >= 0);
}

bool work_launched(struct pass *p, uint32_t worker, uint32_t event)
{
    uint32_t counted = worker;
    while (counted && p->workers.v[counted].is_wrapper)
        counted = p->workers.v[counted].outer;
    if (counted != worker)
        p->workers.v[worker].outer = counted; /* which spares its next kernel the way */
    if (!counted || !is_known(&p->r->meanings.v[p->workers.v[counted].meaning]))
        return false;
    vec_push(&p->launched, (struct launched){counted, event});
    return true;
}

/* What a kernel's site tells, once it is worked out. */
struct kernel_facts {
    uint8_t category;
    bool uses_tf32, crosses_to_host;
    uint32_t row, meaning; /* 1 + its last row of profile.rated, and whose work that holds */
};

struct sharing {
    struct pass *p;
    struct kernel_facts *sites, *names;
    uint8_t *op_categories; /* for each string */
    const struct track *track;
};

static struct kernel_facts facts_of_name(const char *name)
{
    struct buf brief = {0};
    kernel_short_name(name, &brief);
    struct kernel_facts facts = {category_of_name(buf_text(&brief)),
                                 .crosses_to_host = kernel_crosses_to_host(name)};
    facts.uses_tf32 = strstr(name, "tf32") || strstr(name, "tensorop") || strstr(name, "s1688") ||
                      strstr(name, "nvjet");
    buf_free(&brief);
    return facts;
}

static struct kernel_facts *facts_of(struct sharing *s, const struct event *kernel)
{
    const struct profile *p = s->p->b->profile;
    struct kernel_facts *facts = &s->sites[kernel->site];
    if (facts->category)
        return facts;
    str_id op = p->sites.v[kernel->site].type;
    if (!s->names[kernel->name].category)
        s->names[kernel->name] = facts_of_name(profile_text(p, kernel->name));
    if (!s->op_categories[op] && op != kernel->name)
        s->op_categories[op] = category_of_op(profile_text(p, op));
    *facts = s->names[kernel->name];
    facts->category = category_under(facts->category, s->op_categories[op]);
    return facts;
}

static const struct event *kernel_at(struct sharing *s, uint32_t launched)
{
    return events_find(s->p->b->profile, s->p->launched.v[launched].event, &s->track);
}

static void charge(struct builder *b, uint32_t site, uint32_t step, int64_t float_ops,
                   int64_t bytes)
{
    builder_add(b, site, step, METRIC_FLOAT_OPS, MAX(float_ops, 0));
    builder_add(b, site, step, METRIC_ACCESSED_BYTES, MAX(bytes, 0));
}

/* A site's kernels of one step mostly do the same work, and then share a row. */
static void add_rated(struct sharing *s, struct kernel_facts *facts, uint32_t meaning,
                      struct rated rated)
{
    struct profile *p = s->p->b->profile;
    struct rated *last =
        facts->row && facts->meaning == meaning ? &p->rated.v[facts->row - 1] : NULL;
    if (last && last->step == rated.step && last->peak == rated.peak &&
        last->device == rated.device) {
        last->time = sat_add(last->time, rated.time);
        last->float_ops = sat_add(last->float_ops, rated.float_ops);
        last->bytes = sat_add(last->bytes, rated.bytes);
        return;
    }
    vec_push(&p->rated, rated);
    facts->row = p->rated.n;
    facts->meaning = meaning;
}

/* What is due of `whole` after `done` of `all`. Shares that are differences of this add up exactly.
 */
static int64_t due(int64_t whole, double done, double all)
{
    return whole <= 0 || !done ? 0 : done == all ? whole : sat_round((double)whole * (done / all));
}

/* An instant kernel weighs a little, so that an op with no other still has one to share among. */
static double weight_of(const struct event *kernel)
{
    return (double)MAX(kernel->length, 1);
}

/* False if the op keeps its work: it launched nothing, or its product's kernel was lost. */
static bool share(struct sharing *s, uint32_t meaning, const uint32_t *launched, size_t count)
{
    const struct meaning *m = &s->p->r->meanings.v[meaning];
    double all = 0, alike = 0, done = 0;
    enum peak_rate peak = category_multiplies(m->category) ? elements[m->element].peak : PEAK_NONE;
    for (size_t i = 0; i < count; i++) {
        const struct event *kernel = kernel_at(s, launched[i]);
        const struct kernel_facts *facts = facts_of(s, kernel);
        all += weight_of(kernel);
        alike += facts->category == m->category ? weight_of(kernel) : 0;
        peak = peak == PEAK_FP32 && facts->uses_tf32 ? PEAK_TF32 : peak;
    }
    if (!count || (!alike && category_multiplies(m->category)))
        return false;
    all = alike ? alike : all;
    for (size_t i = 0; i < count; i++) {
        const struct event *kernel = kernel_at(s, launched[i]);
        struct kernel_facts *facts = facts_of(s, kernel);
        double before = done;
        done += !alike || facts->category == m->category ? weight_of(kernel) : 0;
        struct rated rated = {.site = kernel->site,
                              .device = s->track->device,
                              .step = kernel->step,
                              .peak = peak,
                              .multiplies = category_multiplies(m->category),
                              .crosses_to_host = facts->crosses_to_host,
                              .time = kernel->length,
                              .float_ops =
                                  due(m->float_ops, done, all) - due(m->float_ops, before, all),
                              .bytes = due(m->bytes, done, all) - due(m->bytes, before, all)};
        charge(s->p->b, rated.site, rated.step, rated.float_ops, rated.bytes);
        add_rated(s, facts, meaning, rated);
    }
    return true;
}

void work_finish(struct pass *p)
{
    struct profile *profile = p->b->profile;
    size_t strings = strtab_count(&profile->strings);
    struct sharing s = {p, xcalloc(profile->sites.n, sizeof *s.sites),
                        xcalloc(strings, sizeof *s.names), xcalloc(strings, 1), NULL};
    vec_reserve(&p->launched, 1);
    struct groups launched =
        groups_make(&p->launched.v->worker, sizeof *p->launched.v, p->launched.n, p->workers.n);
    for (size_t id = 1; id < p->workers.n; id++) {
        const struct worker *op = &p->workers.v[id];
        const struct meaning *m = &p->r->meanings.v[op->meaning];
        if (op->is_wrapper)
            continue;
        if (m->float_ops < 0 && category_multiplies(m->category))
            profile->sites.v[op->site].flags |= SITE_FLOPS_UNKNOWN;
        if (is_known(m) &&
            !share(&s, op->meaning, groups_items(&launched, id), groups_size(&launched, id)))
            charge(p->b, op->site, op->step, m->float_ops, m->bytes);
    }
    groups_free(&launched);
    free(s.sites);
    free(s.names);
    free(s.op_categories);
    vec_free(&p->workers);
    vec_free(&p->launched);
}
