/* Learns the order of the keys of objects. */
#include "syntax/json.h"

#include "base/hash.h"
#include "syntax/json_bytes.h"

static inline bool lead_is_at(const struct json_lead *lead, const char *at)
{
    enum { HALF = sizeof lead->text / 2 };
    uint32_t same = json_bits(json_load(at) == json_load(lead->text)) |
                    json_bits(json_load(at + HALF) == json_load(lead->text + HALF)) << HALF;
    return !(~same & lead->mask);
}

static inline struct json_lead *known_lead(const struct json_lead *last, const char *at)
{
    for (size_t i = 0; i < COUNT_OF(last->next) && last->next[i]; i++)
        if (lead_is_at(last->next[i], at))
            return last->next[i];
    return NULL;
}

/* A place in the table for this lead. When its neighbourhood is full, another lead makes way. */
static struct json_lead *find_slot(struct json_keys *keys, const char *text, size_t size)
{
    uint32_t hash = hash_bytes(text, size);
    for (uint32_t tries = 0;; tries++) {
        struct json_lead *lead = &keys->leads[(hash + tries) % COUNT_OF(keys->leads)];
        if (!lead->size || tries == 4 || (lead->size == size && lead_is_at(lead, text)))
            return lead;
    }
}

static int learn_lead(struct json *j, struct json_object *object)
{
    struct json_keys *keys = object->keys;
    const char *start = j->at;
    struct text_span name;
    int key = json_member(j, &name) ? keys->find(name) : JSON_NO_MORE;
    size_t size = j->at - start;
    struct json_lead **next = object->last->next;
    object->last = &keys->other;
    if (j->fault || j->wary || size > sizeof keys->start.text)
        return key;
    struct json_lead *lead = find_slot(keys, start, size);
    memcpy(lead->text, start, size);
    lead->size = size;
    lead->mask = (UINT64_C(1) << size) - 1;
    lead->colon = key == JSON_NO_MORE ? 0 : (const char *)memrchr(start, ':', size) - start;
    lead->key = key;
    memmove(next + 1, next, sizeof lead->next - sizeof *next);
    object->last = *next = lead;
    return key;
}

/* An array holds no colon outside its strings and objects, so the first one after it is that of
 * the next key. Returns where the array ends, if a known lead with that colon follows it. */
static inline const char *end_of_array(const struct json_lead *last, const char *start)
{
    const char *colon = json_next_colon_or_brace(start);
    for (size_t i = 0; i < COUNT_OF(last->next) && last->next[i]; i++) {
        const struct json_lead *lead = last->next[i];
        if (lead->colon && colon - start > lead->colon && colon[-1 - (int)lead->colon] == ']' &&
            lead_is_at(lead, colon - lead->colon))
            return colon - lead->colon;
    }
    return NULL;
}

/* Reads a string with no escape, a plain number or a flat array, and returns its end or NULL. */
static inline const char *simple_value(const struct json_lead *last, const char *at,
                                       struct text_span *value)
{
    const char *end;
    if (*at == '"') {
        end = json_next_special(at + 1);
        *value = span_between(at + 1, end);
        if (*end++ != '"' || value->size > LIMIT_NAME_BYTES)
            return NULL;
    } else if (*at >= '0' && *at <= '9') {
        end = json_past_number(at);
        *value = span_between(at, end);
    } else if (*at == '[' && (end = end_of_array(last, at))) {
        *value = span_between(at, end);
    } else {
        return NULL;
    }
    if (*end == ',' || *end == '}')
        return end;
    const char *next = end;
    while (*next == '\n' || *next == ' ' || *next == '\r')
        next++;
    return *next == '}' ? end : NULL;
}

int json_gather(struct json *j, struct json_object *object)
{
    if (j->wary)
        return learn_lead(j, object);
    const char *at = j->at;
    struct json_lead *last = object->last;
    uint64_t present = 0;
    int key = JSON_NO_MORE;
    struct json_lead *lead;
    while ((lead = known_lead(last, at))) {
        last = lead;
        at += lead->size;
        key = lead->key;
        struct text_span value;
        const char *end;
        if (key == JSON_NO_MORE || key >= object->keys->plain_keys ||
            !(end = simple_value(lead, at, &value)))
            break;
        object->values[key] = value;
        present |= UINT64_C(1) << key;
        at = end;
    }
    j->at = at;
    object->last = last;
    *object->present |= present;
    return lead ? key : learn_lead(j, object);
}
