#include "analysis/kernels.h"

#include "analysis/cache.h"
#include "model/formulas.h"

/* What one of the profile's strings says, as a kernel's name and as an op's type. */
struct reading {
    str_id short_name;
    uint8_t as_kernel, as_op, of_formula;
};

static const struct reading *read_type(const struct profile *p, struct reading *readings,
                                       str_id type)
{
    struct reading *r = &readings[type];
    if (!r->as_op) {
        const char *text = profile_text(p, type);
        r->as_op = category_of_op(text);
        r->of_formula = formula_category(formula_find(text), text);
    }
    return r;
}

/* The whole name of each site's device work. A TPU's ops stand in for kernels. */
static void find_names(const struct profile *p, str_id *names)
{
    for (size_t id = 1; id < p->sites.n; id++) {
        const struct site *site = &p->sites.v[id];
        bool on_tpu = site->flags & SITE_OP && p->devices.v[site->device].kind == DEVICE_TPU;
        names[id] = site->kernel ? site->kernel
                    : !on_tpu    ? 0
                    : site->name ? site->name
                                 : site->type;
    }
    vec_each(track, &p->tracks)
        if (p->devices.v[track->device].kind != DEVICE_CPU)
            vec_each(event, &track->events)
                if (event_on_device(event) && !names[event->site] &&
                    p->sites.v[event->site].flags & SITE_OP)
                    names[event->site] = event->name;
}

static void describe_kernel(struct kernels *k, const struct profile *p, struct reading *readings,
                            uint32_t id)
{
    const struct site *site = &p->sites.v[id];
    struct reading *r = &readings[k->name[id]];
    if (!r->as_kernel) {
        struct buf text = {0};
        kernel_short_name(profile_text(p, k->name[id]), &text);
        r->short_name = strtab_add(&k->names, text.v, text.n);
        r->as_kernel = category_of_name(buf_text(&text));
        buf_free(&text);
    }
    enum category op =
        site->type != k->name[id] ? read_type(p, readings, site->type)->as_op : CATEGORY_NONE;
    k->category[id] = category_under(r->as_kernel, op);
    /* On a TPU even a matrix product is called "fusion", and only its HLO category tells. */
    const char *stated = p->devices.v[site->device].kind == DEVICE_TPU
                             ? profile_attr(p, site, "hlo_category")
                             : NULL;
    if (stated && k->category[id] >= CATEGORY_ELEMENTWISE)
        k->category[id] = MIN(k->category[id], category_of_name(stated));
    k->name[id] = r->short_name;
    k->any = true;
}

/* An op with a formula is counted unless one of its family lies inside it. */
static void describe_ops(struct kernels *k, const struct profile *p, struct reading *readings)
{
    uint16_t *inside = xcalloc(p->sites.n, sizeof *inside); /* a bit for each family */
    uint8_t *counted = xcalloc(p->sites.n, 1);
    for (size_t id = p->sites.n; id-- > 1;) {
        const struct site *site = &p->sites.v[id];
        if (k->name[id] || !(site->flags & SITE_OP))
            continue;
        enum category own = read_type(p, readings, site->type)->of_formula;
        counted[id] = inside[id] & BIT(category_family(own)) ? CATEGORY_NONE : own;
        inside[site->parent] |= inside[id] | BIT(category_family(own));
    }
    for (size_t id = 1; id < p->sites.n; id++) {
        const struct site *site = &p->sites.v[id];
        counted[id] = counted[id] ? counted[id] : counted[site->parent];
        if (!k->name[id] && site->flags & SITE_OP)
            k->category[id] = counted[id] ? counted[id] : readings[site->type].as_op;
    }
    free(inside);
    free(counted);
}

static void *compute(const struct profile *p, uint64_t key)
{
    (void)key;
    struct kernels *k = xcalloc(1, sizeof *k);
    k->name = xcalloc(p->sites.n, sizeof *k->name);
    k->category = xcalloc(p->sites.n, sizeof *k->category);
    struct reading *readings = xcalloc(strtab_count(&p->strings), sizeof *readings);
    find_names(p, k->name);
    for (uint32_t id = 1; id < p->sites.n; id++)
        if (k->name[id])
            describe_kernel(k, p, readings, id);
    describe_ops(k, p, readings);
    free(readings);
    return k;
}

static void release(void *result)
{
    struct kernels *k = result;
    free(k->name);
    free(k->category);
    strtab_free(&k->names);
    free(k);
}

const struct kernels *kernels_of(const struct profile *profile)
{
    static const struct analysis analysis = {compute, release};
    return analysis_get(profile, &analysis, 0);
}
