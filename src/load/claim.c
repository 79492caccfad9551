#include "load/claim.h"

#include <ctype.h>

#include "load/formats/chrome/profilers.h"
#include "load/reader.h"
#include "syntax/json.h"

enum { ENOUGH_EVENTS = 20 };

size_t claim_label_length(struct text_span pid)
{
    const char *at = pid.text, *end = at + pid.size;
    for (char separator = '['; end - at > 3 && *at == separator; separator = '-') {
        if (!isupper((uint8_t)at[1]) || at[2] != 'P' || !isdigit((uint8_t)at[3]))
            return 0;
        for (at += 3; at < end && isdigit((uint8_t)*at);)
            at++;
    }
    if (at == pid.text || at == end || *at++ != ']')
        return 0;
    return at - pid.text + (at < end && *at == ' ');
}

uint64_t claim_process(struct text_span pid)
{
    size_t label = claim_label_length(pid);
    return hash_bytes(pid.text + label, pid.size - label) | UINT64_C(1) << 63;
}

static int64_t whole_of(struct text_span text, int64_t otherwise)
{
    int64_t whole;
    int32_t fraction;
    return json_decimal(text, &whole, &fraction) ? whole : otherwise;
}

static void take_job(struct claim *claim, struct json *j)
{
    struct text_span key;
    struct json_value value;
    for (bool open = json_enter(j, '{');
         open && json_member(j, &key) && json_value(j, '}', &value);) {
        if (span_is(key, "rank"))
            claim->rank = MAX(whole_of(value.raw, -1), -1);
        else if (span_is(key, "world_size"))
            claim->world_size = MAX(whole_of(value.raw, 0), 0);
    }
}

static void take_base(struct claim *claim, struct json *j)
{
    struct json_value value;
    claim->has_base = json_value(j, '}', &value);
    claim->base = claim->has_base ? whole_of(value.raw, 0) / 1000 : 0;
}

/* Returns whether it is an event of the host. */
static bool take_event(struct claim *claim, struct json *j)
{
    struct text_span key, pid = span_of("");
    struct json_value value;
    int64_t ts = 0;
    bool on_host = false;
    while (json_member(j, &key) && json_value(j, '}', &value)) {
        if (span_is(key, "pid"))
            pid = value.raw;
        else if (span_is(key, "ts"))
            ts = whole_of(value.raw, 0);
        else if (span_is(key, "cat"))
            on_host = kineto_is_host(value.raw);
    }
    claim->is_merged |= claim_label_length(pid) > 0;
    if (!on_host || j->fault)
        return false;
    claim->process = claim->process ? claim->process : claim_process(pid);
    claim->ts = ts > 0 && (!claim->ts || ts < claim->ts) ? ts : claim->ts;
    return true;
}

static void take_events(struct claim *claim, struct json *j)
{
    int taken = 0;
    for (bool open = json_enter(j, '[');
         open && taken < ENOUGH_EVENTS && !j->fault && json_element(j) && json_enter(j, '{');)
        taken += take_event(claim, j);
}

struct claim claim_read(struct input *in, bool all)
{
    static const struct {
        const char *key;
        void (*take)(struct claim *, struct json *);
    } members[] = {{"\"distributedInfo\"", take_job},
                   {"\"baseTimeNanoseconds\"", take_base},
                   {"\"traceEvents\"", take_events}};
    struct claim claim = {.rank = -1};
    do {
        size_t size = input_fill(in, 2 * (size_t)HEAD_SIZE);
        const char *text = (const char *)in->at, *end = (const char *)in->end;
        for (size_t i = 0; i < COUNT_OF(members); i++) {
            size_t length = strlen(members[i].key);
            const char *at = memmem(text, MIN(size, HEAD_SIZE + length), members[i].key, length);
            if (!at)
                continue;
            at += length + strspn(at + length, " \t\r\n:");
            struct json j = json_over(span_between(at, end));
            members[i].take(&claim, &j);
        }
    } while (all && input_skip(in, HEAD_SIZE));
    return claim;
}

bool claim_is_partial(const struct claim *claim)
{
    const int64_t year_2001 = INT64_C(1000000000000000); /* such a ts counts from 1970 itself */
    return !claim->process || (!claim->has_base && claim->ts < year_2001);
}
