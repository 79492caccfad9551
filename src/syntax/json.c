#include "syntax/json.h"

#include "base/text.h"
#include "syntax/json_bytes.h"

/* A string with more unescaped quotes than this has lost its end. */
enum { MOST_INNER_QUOTES = 200 };
enum { LONG_CONTAINER = 4096 };

enum { SPACE = 1, ENDS_VALUE = 2, ENDS_WORD = 4, STRUCTURE = 8 };

static const uint8_t classes[256] = {
    [0] = ENDS_WORD | STRUCTURE,
    [' '] = SPACE,
    ['\t'] = SPACE,
    ['\r'] = SPACE | ENDS_WORD,
    ['\n'] = SPACE | ENDS_WORD,
    [','] = ENDS_VALUE | ENDS_WORD,
    [']'] = ENDS_VALUE | ENDS_WORD | STRUCTURE,
    ['}'] = ENDS_VALUE | ENDS_WORD | STRUCTURE,
    ['['] = ENDS_WORD | STRUCTURE,
    ['{'] = ENDS_WORD | STRUCTURE,
    ['"'] = ENDS_WORD | STRUCTURE,
};

static inline bool is(const char *at, unsigned wanted)
{
    return classes[(uint8_t)*at] & wanted;
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline const char *past_space(const char *at)
{
    while (is(at, SPACE))
        at++;
    return at;
}

/* Something unexpected is at `at`: damage, or merely the end of what has been read. */
static bool fail(struct json *j, const char *at)
{
    j->fault = at >= j->end ? JSON_CUT : JSON_BROKEN;
    return false;
}

static bool refuse(struct json *j, enum json_fault fault)
{
    j->fault = fault;
    return false;
}

/* Whether one of `marks` comes next. Where the text runs out, the caller soon finds that too. */
static bool comes_next(const struct json *j, const char *at, const char *marks)
{
    at = past_space(at);
    return at >= j->end || (*at && strchr(marks, *at));
}

/* Whether JSON can go on after a comma that ends just before `at`. */
static bool goes_on(const struct json *j, const char *at, char closer)
{
    while (is(at, SPACE) || *at == ',')
        at++;
    if (*at == '"') {
        for (at = json_next_special(at + 1); *at == '\\' && at < j->end;)
            at = json_next_special(at + 2);
        return at >= j->end || (*at == '"' && comes_next(j, at + 1, closer == '}' ? ":" : ":,]"));
    }
    return comes_next(j, at, closer == '}' ? "}" : "[]{}-0123456789") ||
           (closer != '}' &&
            (text_starts(at, "true") || text_starts(at, "false") || text_starts(at, "null")));
}

/* Whether the quote just before `at` ends its string. A key's closer is a colon. */
static bool ends_string(const struct json *j, const char *at, char closer)
{
    at = past_space(at);
    if (at >= j->end || *at == ':' || closer == ':')
        return at >= j->end || (*at == ':' && (closer == ':' || !closer));
    if (*at == ',')
        return goes_on(j, at + 1, closer);
    return is(at, ENDS_VALUE) && (!closer || *at == closer) && comes_next(j, at + 1, ",]}{");
}

/* Whether the line break at `at` leads to a new object: the line before it was cut short. */
static bool starts_record(const char *at)
{
    return *at == '\n' && *(at = past_space(at)) == '{' && *past_space(at + 1) == '"';
}

/* Goes on from the string's first special byte, at `at`, to its closing quote. */
static const char *end_of_odd_string(struct json *j, const char *at, char closer, bool *escaped)
{
    for (int quotes = 0; at < j->end; at = json_next_special(at + 1)) {
        if (*at == '\\') {
            *escaped = true;
            /* A Windows folder's name may end with a backslash that escapes nothing. */
            if (j->wary && at[1] == '"' && at[2] == ',' && goes_on(j, at + 3, '}'))
                return at + 1;
            at++;
        } else if (*at == '"') {
            if (!j->wary || ends_string(j, at + 1, closer))
                return at;
            j->repairs |= JSON_QUOTES;
            if (++quotes > MOST_INNER_QUOTES)
                break;
        } else if (j->wary && !starts_record(at)) {
            j->repairs |= JSON_RAW_BYTES;
        } else {
            break;
        }
    }
    fail(j, at);
    return NULL;
}

static inline bool read_string(struct json *j, char closer, struct json_value *value)
{
    const char *start = j->at + 1, *end = json_next_special(start);
    bool escaped = false;
    if (*end != '"' || j->wary)
        end = end_of_odd_string(j, end, closer, &escaped);
    if ((end ? end : j->fault == JSON_CUT ? j->end : start) - start > LIMIT_NAME_BYTES)
        return refuse(j, JSON_TOO_LONG);
    if (!end)
        return false;
    *value = (struct json_value){JSON_STRING + escaped, span_between(start, end)};
    j->at = end + 1;
    return true;
}

static inline bool at_end_of_value(struct json *j, char closer)
{
    if (is(j->at, ENDS_VALUE))
        return true;
    const char *at = past_space(j->at);
    return is(at, ENDS_VALUE) || (!closer && *at == ':') || fail(j, at);
}

static bool read_container(struct json *j, struct json_value *value)
{
    char closers[LIMIT_SYNTAX_DEPTH];
    const char *start = j->at, *at = start;
    size_t depth = 0;
    do {
        while (!is(at, STRUCTURE))
            at++;
        if (*at == '"') {
            j->at = at;
            if (!read_string(j, 0, value) || !at_end_of_value(j, 0))
                return false;
            /* An array that lost its end would swallow all the events after it. */
            if (at - start > LONG_CONTAINER && span_is(value->raw, "ph"))
                return refuse(j, JSON_BROKEN);
            at = j->at;
        } else if (*at == '[' || *at == '{') {
            if (depth == LIMIT_SYNTAX_DEPTH)
                return refuse(j, JSON_TOO_DEEP);
            closers[depth++] = (char)(*at++ + (']' - '['));
        } else if (depth && *at == closers[--depth]) {
            at++;
        } else {
            return fail(j, at);
        }
    } while (depth);
    *value = (struct json_value){JSON_CONTAINER, span_between(start, at)};
    j->at = at;
    return true;
}

static inline void read_word(struct json *j, struct json_value *value)
{
    const char *start = j->at, *end = start;
    while (!is(end, ENDS_WORD))
        end++;
    while (end > start && is(end - 1, SPACE))
        end--;
    j->at = end;
    *value = (struct json_value){JSON_WORD, span_between(start, end)};
    if (is_digit(start[*start == '-']) || span_is(value->raw, "true") ||
        span_is(value->raw, "false"))
        return;
    value->type = JSON_NULL;
    if (!span_is(value->raw, "null"))
        j->repairs |= JSON_BARE_WORDS;
}

bool json_value(struct json *j, char closer, struct json_value *value)
{
    j->at = past_space(j->at);
    if (*j->at == '"')
        return read_string(j, closer, value) && at_end_of_value(j, closer);
    if (*j->at == '[' || *j->at == '{')
        return read_container(j, value);
    read_word(j, value);
    return at_end_of_value(j, '}');
}

bool json_enter(struct json *j, char bracket)
{
    j->at = past_space(j->at);
    if (*j->at != bracket)
        return false;
    j->at++;
    return true;
}

/* Steps over what lies between two items, and returns false if `closer` comes instead of one. */
static bool next_item(struct json *j, char closer)
{
    const char *at = past_space(j->at);
    int commas = 0;
    for (; *at == ','; commas++)
        at = past_space(at + 1);
    if (commas > 1 || (commas && *at == closer))
        j->repairs |= JSON_COMMAS;
    j->at = at + (*at == closer);
    return *at != closer;
}

bool json_element(struct json *j)
{
    return !j->fault && next_item(j, ']') && ((*j->at && *j->at != '}') || fail(j, j->at));
}

bool json_member(struct json *j, struct text_span *key)
{
    if (j->fault || !next_item(j, '}'))
        return false;
    struct json_value name;
    if (*j->at != '"')
        return fail(j, j->at);
    if (!read_string(j, ':', &name))
        return false;
    const char *colon = past_space(j->at);
    if (*colon != ':')
        return fail(j, colon);
    if (j->wary && span_find(name.raw, ", \"")) /* it lost its colon, and ran into the next */
        return refuse(j, JSON_BROKEN);
    j->at = past_space(colon + 1);
    *key = name.raw;
    return true;
}

struct json json_over_copy(struct buf *copy, struct text_span text)
{
    static const char padding[INPUT_PADDING];
    buf_add(copy, text.text, text.size);
    buf_add(copy, padding, sizeof padding);
    return json_over((struct text_span){copy->v, text.size});
}

bool json_starts(const char *text)
{
    const char *first = past_space(text);
    if (*first != '{' && *first != '[')
        return false;
    const char *second = past_space(first + 1);
    return *second && strchr(*first == '{' ? "\"}," : "{[],", *second);
}

struct text_span json_find(struct text_span object, const char *wanted)
{
    struct json j = json_over(object);
    struct json_value value;
    struct text_span key;
    for (bool open = json_enter(&j, '{');
         open && json_member(&j, &key) && json_value(&j, '}', &value);)
        if (span_is(key, wanted))
            return value.raw;
    return span_of("");
}
