/* The phrases that findings are made of. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "advise/review.h"
#include "base/text.h"

enum { LONGEST_NAME = 44, LONGEST_LABEL = 52 };

static const char *keep(struct review *r, char *text)
{
    vec_push(&r->texts, text);
    return text;
}

const char *review_text(struct review *r, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text;
    if (vasprintf(&text, format, args) < 0)
        alloc_failed();
    va_end(args);
    return keep(r, text);
}

const char *review_join(struct review *r, const char *list, const char *item)
{
    return review_text(r, "%s%s%s", list, *list ? ", " : "", item);
}

const char *review_sentence(struct review *r, const char *heading, const char *list)
{
    return *list ? review_text(r, " %s: %s.", heading, list) : "";
}

const char *review_name(struct review *r, const char *name)
{
    bool is_signature = text_starts(name, "void ") || text_ends(name, ")") || text_ends(name, ">");
    if (is_signature && strlen(name) > LONGEST_NAME) {
        name += text_starts(name, "void ") ? strlen("void ") : 0;
        const char *anonymous = strstr(name, "(anonymous namespace)::");
        if (anonymous && anonymous < name + strcspn(name, "<"))
            name = anonymous + strlen("(anonymous namespace)::");
        if (strcspn(name, "<("))
            name = keep(r, xstrndup(name, strcspn(name, "<(")));
    }
    struct buf text = {0};
    text_fit(&text, name, LONGEST_NAME, "...");
    return keep(r, buf_take(&text));
}

const char *review_type(struct review *r, uint32_t site)
{
    return review_name(r, profile_text(r->profile, r->profile->sites.v[site].type));
}

const char *review_task_device(struct review *r, const char *name)
{
    const char *job = strstr(name, "/job:"), *task = strstr(name, "/task:");
    if (!job || !task)
        return review_name(r, name);
    job += strlen("/job:");
    const char *last = text_basename(name);
    last += text_starts(last, "device:") ? strlen("device:") : 0;
    if (text_starts(job, "localhost/"))
        return review_name(r, last);
    return review_name(r, review_text(r, "%.*s/%.*s/%s", (int)strcspn(job, "/"), job,
                                      (int)strcspn(task + 1, "/"), task + 1, last));
}

const char *review_device(struct review *r, uint32_t device)
{
    return review_task_device(r, keep(r, profile_device_name(r->profile, device)));
}

const char *review_scope_path(struct review *r, uint32_t place)
{
    const struct trie *scopes = &r->profile->scopes;
    id_vec labels = {0};
    for (; place; place = scopes->nodes.v[place].parent)
        vec_push(&labels, scopes->nodes.v[place].label);
    struct buf path = {0};
    while (labels.n) {
        buf_puts(&path, profile_text(r->profile, vec_pop(&labels)));
        buf_puts(&path, labels.n ? "/" : "");
    }
    vec_free(&labels);
    return keep(r, buf_take(&path));
}

static bool is_plumbing(const char *label)
{
    return text_starts(label, "aten::") || text_starts(label, "autograd::engine::") ||
           text_starts(label, "c10d::") || !strcmp(label, "record_param_comms") ||
           text_ends(label, "Backward0");
}

/* Puts as many of the scopes from `place` outwards before `tail` as fit. */
static const char *prefix_scopes(struct review *r, uint32_t place, const char *tail)
{
    const struct trie *scopes = &r->profile->scopes;
    for (; place; place = scopes->nodes.v[place].parent) {
        const char *label = profile_text(r->profile, scopes->nodes.v[place].label);
        if (is_plumbing(label))
            continue;
        if (*tail && strlen(label) + strlen(tail) >= LONGEST_LABEL)
            return review_text(r, ".../%s", tail);
        tail = review_text(r, "%s%s%s", review_name(r, label), *tail ? "/" : "", tail);
    }
    return tail;
}

const char *review_scope_label(struct review *r, uint32_t place)
{
    struct trie_node node = r->profile->scopes.nodes.v[place];
    return prefix_scopes(r, node.parent, review_name(r, profile_text(r->profile, node.label)));
}

const char *review_percent(struct review *r, double share)
{
    if (share < 0.0001)
        return share > 0 ? "under 0.01%" : "0%";
    return review_text(r, "%s", units_format(UNIT_PERCENT, 100 * share).text);
}

const char *review_portion(struct review *r, double time)
{
    return review_text(r, "%s of %s", review_percent(r, review_share(r, time)), r->period);
}

const char *review_count(struct review *r, double count, const char *one, const char *many)
{
    const char *each = r->profile->has_markers ? " a step" : "";
    if (count < 10 && count != floor(count))
        return review_text(r, "%.2g %s%s", count, many, each);
    return review_text(r, "%s %s%s", units_grouped(sat_round(count)).text, count == 1 ? one : many,
                       each);
}

const char *review_limit(struct review *r, double share, double moderate, double high)
{
    return share > high ? review_text(r, "high above %g%%", 100 * high)
                        : review_text(r, "limit %g%%", 100 * moderate);
}

static uint32_t *find_user_places(const struct profile *p)
{
    enum { UNSEEN, LIBRARY, USERS };
    uint32_t *places = xcalloc(trie_count(&p->stacks), sizeof *places);
    uint8_t *files = xcalloc(strtab_count(&p->strings), 1);
    files[0] = LIBRARY; /* a module or a built-in function has no line to go to */
    for (uint32_t place = 1; place < trie_count(&p->stacks); place++) {
        const struct frame *frame = &p->frames.v[place];
        if (files[frame->file] == UNSEEN)
            files[frame->file] = profile_is_library(p, frame) ? LIBRARY : USERS;
        places[place] =
            files[frame->file] == USERS ? place : places[p->stacks.nodes.v[place].parent];
    }
    free(files);
    return places;
}

uint32_t review_user_place(struct review *r, uint32_t place)
{
    if (!r->user_places)
        r->user_places = find_user_places(r->profile);
    return r->user_places[place];
}

const char *review_line(struct review *r, uint32_t place)
{
    const struct profile *p = r->profile;
    const struct frame *frame = &p->frames.v[place];
    if (!frame->file)
        return review_name(r, profile_text(p, p->stacks.nodes.v[place].label));
    return review_text(r, "%s:%d%s%s", review_name(r, text_basename(profile_text(p, frame->file))),
                       frame->line, frame->function ? ":" : "",
                       review_name(r, profile_text(p, frame->function)));
}

const char *review_where(struct review *r, uint32_t id)
{
    const struct site *site = &r->profile->sites.v[id];
    uint32_t line = review_user_place(r, site->place[VIEW_CODE]), scope = site->place[VIEW_SCOPE];
    if (line)
        return review_text(r, " at %s", review_line(r, line));
    const char *around =
        scope ? prefix_scopes(r, r->profile->scopes.nodes.v[scope].parent, "") : "";
    return *around ? review_text(r, " in %s", around) : "";
}
