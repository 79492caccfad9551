/* The phrases that findings are made of. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "advise/advisor.h"
#include "analysis/critical.h"
#include "base/text.h"

enum { LONGEST_NAME = 44, LONGEST_LABEL = 52 };

static const char *keep(struct advisor *a, char *text)
{
    vec_push(&a->advice->texts, text);
    return text;
}

const char *advisor_text(struct advisor *a, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text;
    if (vasprintf(&text, format, args) < 0)
        alloc_failed();
    va_end(args);
    return keep(a, text);
}

const char *advisor_join(struct advisor *a, const char *list, const char *item)
{
    return advisor_text(a, "%s%s%s", list, *list ? ", " : "", item);
}

const char *advisor_sentence(struct advisor *a, const char *heading, const char *list)
{
    return *list ? advisor_text(a, " %s: %s.", heading, list) : "";
}

const char *advisor_name(struct advisor *a, const char *name)
{
    bool is_signature = text_starts(name, "void ") || text_ends(name, ")") || text_ends(name, ">");
    if (is_signature && strlen(name) > LONGEST_NAME) {
        name += text_starts(name, "void ") ? strlen("void ") : 0;
        const char *anonymous = strstr(name, "(anonymous namespace)::");
        if (anonymous && anonymous < name + strcspn(name, "<"))
            name = anonymous + strlen("(anonymous namespace)::");
        if (strcspn(name, "<("))
            name = keep(a, xstrndup(name, strcspn(name, "<(")));
    }
    struct buf text = {0};
    text_fit(&text, name, LONGEST_NAME, "...");
    return keep(a, buf_take(&text));
}

const char *advisor_type(struct advisor *a, uint32_t site)
{
    if (a->classes->sites[site] & CLASS(COMPILED_GRAPH))
        return "the compiled graph";
    if (advisor_is_type(a, site, stand_in_names[STAND_IN_OVERHEAD]))
        return "Python between ops";
    return advisor_name(a, profile_text(a->profile, a->profile->sites.v[site].type));
}

const char *advisor_task_device(struct advisor *a, const char *name)
{
    const char *job = strstr(name, "/job:"), *task = strstr(name, "/task:");
    if (!job || !task)
        return advisor_name(a, name);
    job += strlen("/job:");
    const char *last = text_basename(name);
    last += text_starts(last, "device:") ? strlen("device:") : 0;
    if (text_starts(job, "localhost/"))
        return advisor_name(a, last);
    return advisor_name(a, advisor_text(a, "%.*s/%.*s/%s", (int)strcspn(job, "/"), job,
                                        (int)strcspn(task + 1, "/"), task + 1, last));
}

const char *advisor_device(struct advisor *a, uint32_t device)
{
    return advisor_task_device(a, keep(a, profile_device_name(a->profile, device)));
}

const char *advisor_scope_path(struct advisor *a, uint32_t place)
{
    const struct trie *scopes = &a->profile->scopes;
    id_vec labels = {0};
    for (; place; place = scopes->nodes.v[place].parent)
        vec_push(&labels, scopes->nodes.v[place].label);
    struct buf path = {0};
    while (labels.n) {
        buf_puts(&path, profile_text(a->profile, vec_pop(&labels)));
        buf_puts(&path, labels.n ? "/" : "");
    }
    vec_free(&labels);
    return keep(a, buf_take(&path));
}

static bool is_plumbing(const char *label)
{
    return text_starts(label, "aten::") || text_starts(label, "autograd::engine::") ||
           text_starts(label, "c10d::") || !strcmp(label, "record_param_comms") ||
           text_ends(label, "Backward0");
}

/* Puts as many of the scopes from `place` outwards before `tail` as fit. */
static const char *prefix_scopes(struct advisor *a, uint32_t place, const char *tail)
{
    const struct trie *scopes = &a->profile->scopes;
    for (; place; place = scopes->nodes.v[place].parent) {
        const char *label = profile_text(a->profile, scopes->nodes.v[place].label);
        if (is_plumbing(label) || (text_starts(label, "Pjit") && text_starts(tail, label)))
            continue;
        if (*tail && strlen(label) + strlen(tail) >= LONGEST_LABEL)
            return advisor_text(a, ".../%s", tail);
        tail = advisor_text(a, "%s%s%s", advisor_name(a, label), *tail ? "/" : "", tail);
    }
    return tail;
}

const char *advisor_scope_label(struct advisor *a, uint32_t place)
{
    struct trie_node node = a->profile->scopes.nodes.v[place];
    return prefix_scopes(a, node.parent, advisor_name(a, profile_text(a->profile, node.label)));
}

const char *advisor_percent(struct advisor *a, double share)
{
    if (share < 0.0001)
        return share > 0 ? "under 0.01%" : "0%";
    return advisor_text(a, "%s", units_format(UNIT_PERCENT, 100 * share).text);
}

const char *advisor_portion(struct advisor *a, double time)
{
    return advisor_text(a, "%s of %s", advisor_percent(a, advisor_share(a, time)), a->period);
}

const char *advisor_count(struct advisor *a, double count, const char *one, const char *many)
{
    const char *each = a->profile->has_markers ? " a step" : "";
    if (count < 10 && count != floor(count))
        return advisor_text(a, "%.2g %s%s", count, many, each);
    return advisor_text(a, "%s %s%s", units_grouped(sat_round(count)).text, count == 1 ? one : many,
                        each);
}

const char *advisor_limit(struct advisor *a, double share, double moderate, double high)
{
    return share > high ? advisor_text(a, "high above %g%%", 100 * high)
                        : advisor_text(a, "limit %g%%", 100 * moderate);
}

const char *advisor_graded(struct advisor *a, double time, double moderate, double high)
{
    return advisor_text(a, "%s (%s)", advisor_portion(a, time),
                        advisor_limit(a, advisor_share(a, time), moderate, high));
}

static uint32_t *find_user_places(struct advisor *a)
{
    const struct profile *p = a->profile;
    enum { UNSEEN, LIBRARY, USERS };
    uint32_t *places = advisor_array(a, trie_count(&p->stacks), sizeof *places);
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

uint32_t advisor_user_place(struct advisor *a, uint32_t place)
{
    if (!a->user_places)
        a->user_places = find_user_places(a);
    return a->user_places[place];
}

const char *advisor_line(struct advisor *a, uint32_t place)
{
    const struct profile *p = a->profile;
    const struct frame *frame = &p->frames.v[place];
    if (!frame->file)
        return advisor_name(a, profile_text(p, p->stacks.nodes.v[place].label));
    return advisor_text(
        a, "%s:%d%s%s", advisor_name(a, text_basename(profile_text(p, frame->file))), frame->line,
        frame->function ? ":" : "", advisor_name(a, profile_text(p, frame->function)));
}

bool advisor_is_user_scope(const struct advisor *a, uint32_t id, uint32_t place)
{
    const struct site *site = &a->profile->sites.v[id];
    str_id label = a->profile->scopes.nodes.v[place].label;
    bool is_own_row = place == site->place[VIEW_SCOPE] &&
                      (!(a->site_classes[id] & CLASS(NO_OP)) || label == site->name);
    const char *text = profile_text(a->profile, label);
    class_set around = 0;
    for (uint32_t at = place; at; at = a->profile->scopes.nodes.v[at].parent)
        around |= op_class_of_text(a->classes, a->profile->scopes.nodes.v[at].label);
    return !is_own_row && !is_plumbing(text) && *text != '(' && !(around & CLASS(COMPILE)) &&
           !(op_class_of_text(a->classes, label) & (CLASS(GRAPH_GLUE) | CLASS(COMPILED_GRAPH)));
}

/* A frame has no site when the code view shows a compiler's stacks. It is then "$file.py:12 name".
 */
bool advisor_is_user_frame(struct advisor *a, const struct event *event)
{
    const char *name = profile_text(a->profile, event->name), *colon = strstr(name, ".py:");
    uint32_t place = a->profile->sites.v[event->site].place[VIEW_CODE];
    if (event->kind != EVENT_FRAME)
        return false;
    if (place || *name != '$' || !colon)
        return place && advisor_user_place(a, place) == place;
    char *file = xstrndup(name + 1, colon + strlen(".py") - name - 1);
    bool is_library = profile_is_library_file(file);
    free(file);
    return !is_library;
}

const char *advisor_event(struct advisor *a, const struct event *event)
{
    const char *name = profile_text(a->profile, event->name), *space = strchr(name, ' ');
    uint32_t place = a->profile->sites.v[event->site].place[VIEW_CODE];
    if (event->kind == EVENT_FRAME && place)
        return advisor_line(a, place);
    if (*name == '$' && space && strstr(name, ".py:"))
        return advisor_name(
            a, advisor_text(a, "%.*s:%s", (int)(space - name - 1), name + 1, space + 1));
    return advisor_name(a, name + (*name == '$'));
}

const char *advisor_where(struct advisor *a, uint32_t id)
{
    const struct site *site = &a->profile->sites.v[id];
    uint32_t line = advisor_user_place(a, site->place[VIEW_CODE]), scope = site->place[VIEW_SCOPE];
    if (line)
        return advisor_text(a, " at %s", advisor_line(a, line));
    const char *around =
        scope ? prefix_scopes(a, a->profile->scopes.nodes.v[scope].parent, "") : "";
    return *around ? advisor_text(a, " in %s", around) : "";
}
