/* What JSON's strings and numbers say, and the words for its faults. */
#include <ctype.h>
#include <endian.h>

#include "base/text.h"
#include "syntax/json.h"

enum { MILLION = 1000000 };

/* The character of a \uXXXX escape at `at`, or TEXT_INVALID. */
static uint32_t code_unit(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return TEXT_INVALID;
    uint32_t unit = 0;
    for (const char *digit = at + 2; digit < at + 6; digit++) {
        if (!isxdigit((unsigned char)*digit))
            return TEXT_INVALID;
        unit = unit << 4 | (*digit <= '9' ? *digit - '0' : (*digit | 0x20) - 'a' + 10);
    }
    return unit;
}

static const char *add_character(struct buf *out, const char *at, const char *end)
{
    uint32_t unit = code_unit(at, end), low = code_unit(at + 6, end);
    bool paired = unit >> 10 == 0x36 && low >> 10 == 0x37;
    text_encode(out, paired               ? 0x10000 + ((unit & 0x3ff) << 10) + (low & 0x3ff)
                     : unit >> 11 == 0x1b ? 0xfffd
                                          : unit);
    return at + (paired ? 12 : 6);
}

/* Returns false if a backslash starts no escape. `letters` are the escapes that are undone. */
static bool unescape(struct buf *out, struct text_span raw, const char *letters)
{
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *at = raw.text, *end = at + raw.size;
    bool valid = true;
    for (const char *escape; (escape = memchr(at, '\\', end - at));) {
        buf_add(out, at, escape - at);
        const char *letter = escape + 1 < end && escape[1] ? strchr(letters, escape[1]) : NULL;
        if (code_unit(escape, end) != TEXT_INVALID) {
            at = add_character(out, escape, end);
            continue;
        }
        buf_putc(out, (char)(letter ? meanings[letter - letters] : '\\'));
        at = escape + (letter ? 2 : 1);
        valid &= letter != NULL;
    }
    buf_add(out, at, end - at);
    return valid;
}

unsigned json_unescape(struct buf *out, struct text_span raw)
{
    size_t start = out->n;
    if (unescape(out, raw, "\"\\/bfnrt"))
        return 0;
    /* The writer did not escape its backslashes, so \t in C:\Users\train.py is no tab. */
    out->n = start;
    unescape(out, raw, "\"\\");
    return JSON_ESCAPES;
}

static const char *past_digits(const char *at, const char *end)
{
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at;
}

/* Reads "e-05" and the like, which must be all that is left. */
static bool read_exponent(const char *at, const char *end, int *exponent)
{
    if ((*at++ | 0x20) != 'e' || at == end)
        return false;
    int sign = *at == '-' ? -1 : 1, size = 0;
    at += *at == '-' || *at == '+';
    if (at == end || past_digits(at, end) != end)
        return false;
    for (; at < end; at++)
        size = MIN(size * 10 + (*at - '0'), 400);
    *exponent = sign * size;
    return true;
}

/* Any number without its sign, digit by digit. */
static bool read_general(const char *at, const char *end, int64_t *whole, int32_t *millionths)
{
    const char *point = past_digits(at, end);
    const char *last = point < end && *point == '.' ? past_digits(point + 1, end) : point;
    int exponent = 0;
    if (point == at || (last < end && !read_exponent(last, end, &exponent)))
        return false;
    int64_t place = point - at + exponent; /* how many digits are still to come before the point */
    *whole = *millionths = 0;
    for (; place > -6; place--) {
        at += at == point;
        int digit = at < last ? *at++ - '0' : 0;
        if (place > 0)
            *whole = sat_add(sat_mul(*whole, 10), digit);
        else
            *millionths = *millionths * 10 + digit;
    }
    return true;
}

/* Eight digits at once, by adding up neighbours. */
static bool read_eight(const char *at, uint32_t *number)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word = le64toh(word) ^ '0' * ones;
    if ((word | (word + 6 * ones)) & 0xf0 * ones)
        return false;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *number = (uint32_t)(word * 10000 + (word >> 32));
    return true;
}

/* The usual number: at most 18 digits, and then at most 6 after the point. */
static bool read_plain(const char *at, const char *end, int64_t *whole, int32_t *millionths)
{
    static const uint32_t scales[] = {MILLION, 100000, 10000, 1000, 100, 10, 1};
    const char *start = at;
    uint64_t before = 0;
    uint32_t after = 0;
    for (uint32_t eight; end - at >= 8 && read_eight(at, &eight); at += 8)
        before = before * 100000000 + eight;
    for (; at < end && (uint8_t)(*at - '0') < 10; at++)
        before = before * 10 + (*at - '0');
    if (at == start || at - start > 18)
        return false;
    for (start = at += at < end && *at == '.'; at < end && (uint8_t)(*at - '0') < 10; at++)
        after = after * 10 + (*at - '0');
    if (at < end || at - start > 6)
        return false;
    *whole = (int64_t)before;
    *millionths = (int32_t)(after * scales[at - start]);
    return true;
}

bool json_decimal(struct text_span text, int64_t *whole, int32_t *millionths)
{
    bool negative = text.size && *text.text == '-';
    const char *at = text.text + negative, *end = text.text + text.size;
    if (!read_plain(at, end, whole, millionths) && !read_general(at, end, whole, millionths))
        return false;
    if (negative) {
        *whole = -*whole - (*millionths > 0);
        *millionths = (MILLION - *millionths) % MILLION;
    }
    return true;
}

const char *json_fault_text(enum json_fault fault)
{
    static const char *const texts[] = {
        [JSON_FINE] = "",
        [JSON_CUT] = "the file is cut short",
        [JSON_BROKEN] = "the JSON is damaged",
        [JSON_TOO_DEEP] = "brackets are nested deeper than the limit of 200",
        [JSON_TOO_LONG] = "a string or an event is over the limit of 16 MiB",
    };
    return texts[fault];
}

void json_describe_repairs(struct buf *out, unsigned repairs)
{
    static const char *const names[] = {"unescaped quotes", "raw bytes in strings",
                                        "unknown escapes", "bare words", "stray commas"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (repairs & BIT(i))
            buf_join(out, ", ", names[i]);
}
