/* The scanner on an input that is too large to hold. */
#include "syntax/json.h"

enum { SMALLEST_WINDOW = 16 << 10, LARGEST_WINDOW = 2 * LIMIT_NAME_BYTES };

int json_peek(struct input *in)
{
    do {
        while (*in->at == ' ' || *in->at == '\n' || *in->at == '\r' || *in->at == '\t')
            in->at++;
    } while (in->at == in->end && input_fill(in, 1));
    return in->at < in->end ? *in->at : -1;
}

bool json_hold(struct json *j, struct input *in, bool (*parse)(struct json *, void *), void *result)
{
    unsigned repairs = j->repairs;
    size_t held = input_fill(in, SMALLEST_WINDOW);
    for (bool wary = false;;) {
        *j = (struct json){(const char *)in->at, (const char *)in->end, JSON_FINE, wary, repairs};
        if (parse(j, result)) {
            in->at = (const uint8_t *)j->at;
            return true;
        }
        j->repairs = repairs;
        if (j->fault == JSON_CUT && held > LARGEST_WINDOW)
            j->fault = JSON_TOO_LONG;
        if (j->fault > JSON_BROKEN)
            return false;
        if (j->fault == JSON_CUT && input_fill(in, 2 * held) > held)
            held = in->end - in->at;
        else if (wary)
            return false;
        else
            wary = true;
    }
}

static bool parse_key(struct json *j, void *key)
{
    return json_member(j, key) || (j->fault = j->fault ? j->fault : JSON_BROKEN, false);
}

static bool parse_member_value(struct json *j, void *value)
{
    return json_value(j, '}', value);
}

static bool parse_any_value(struct json *j, void *value)
{
    return json_value(j, 0, value);
}

bool json_hold_key(struct json *j, struct input *in, struct text_span *key)
{
    return json_hold(j, in, parse_key, key);
}

bool json_hold_value(struct json *j, struct input *in, struct json_value *value)
{
    return json_hold(j, in, parse_member_value, value);
}

bool json_skip(struct json *j, struct input *in)
{
    struct json_value value;
    int depth = 0;
    do {
        int next = json_peek(in);
        bool opens = next == '[' || next == '{', closes = next == ']' || next == '}';
        if (opens && depth == LIMIT_SYNTAX_DEPTH) {
            j->fault = JSON_TOO_DEEP;
            return false;
        }
        if (opens || (depth && (closes || next == ',' || next == ':'))) {
            depth += opens - closes;
            in->at++;
        } else if (!json_hold(j, in, depth ? parse_any_value : parse_member_value, &value)) {
            return false;
        }
    } while (depth);
    return true;
}
