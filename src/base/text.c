#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <wchar.h>

uint32_t text_decode(const char **at, const char *end)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*at)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    int more = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : 1;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || end - *at < more)
        return TEXT_INVALID;
    uint32_t character = bytes[0] & (0x3f >> more);
    for (int i = 1; i <= more; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return TEXT_INVALID;
        character = character << 6 | (bytes[i] & 0x3f);
    }
    if (character < least[more] || character > 0x10ffff || (character & ~0x7ffu) == 0xd800)
        return TEXT_INVALID;
    *at += more;
    return character;
}

void text_encode(struct buf *out, uint32_t character)
{
    static const unsigned char lead[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    buf_putc(out, (char)(lead[more] | character >> 6 * more));
    while (more--)
        buf_putc(out, (char)(0x80 | (character >> 6 * more & 0x3f)));
}

static bool is_harmless(uint32_t c)
{
    return c >= 0x20 && !(c >= 0x7f && c <= 0x9f) && !(c >= 0x2028 && c <= 0x202e) &&
           !(c >= 0x2066 && c <= 0x2069) && c != TEXT_INVALID;
}

bool text_is_clean(const char *text, size_t length)
{
    const uint64_t ones = 0x0101010101010101u;
    const char *end = text + length;
    for (uint64_t word; end - text >= 8; text += 8) {
        memcpy(&word, text, 8);
        if ((word | (word - 0x20 * ones) | (word + ones)) & 0x80 * ones)
            break; /* some byte is not printable ASCII */
    }
    while (text < end)
        if (!is_harmless(text_decode(&text, end)))
            return false;
    return true;
}

void text_clean(struct buf *out, const char *text, size_t length)
{
    const char *kept = text, *end = text + length;
    while (text < end) {
        const char *start = text;
        if (is_harmless(text_decode(&text, end)))
            continue;
        buf_add(out, kept, start - kept);
        for (kept = text; start < text; start++)
            buf_printf(out, "\\x%02x", (unsigned char)*start);
    }
    buf_add(out, kept, end - kept);
}

int text_char_width(uint32_t character)
{
    int width = character < 0x80 ? 1 : wcwidth((wchar_t)character);
    return width < 0 ? 1 : width;
}

/* Steps over as many characters as fit in *width cells, and takes their cells from it. */
static const char *advance(const char *text, const char *end, int *width)
{
    while (text < end) {
        const char *next = text;
        int cells = text_char_width(text_decode(&next, end));
        if (cells > *width)
            break;
        *width -= cells;
        text = next;
    }
    return text;
}

int text_width(const char *text)
{
    int left = INT32_MAX;
    advance(text, text + strlen(text), &left);
    return INT32_MAX - left;
}

void text_fit(struct buf *out, const char *text, int width, const char *ellipsis)
{
    const char *end = text + strlen(text);
    int whole = text_width(text), room = width - text_width(ellipsis);
    if (whole <= width || room < 2) {
        buf_add(out, text, advance(text, end, &width) - text);
        return;
    }
    int head = room / 2, skipped = whole - (room - head);
    buf_add(out, text, advance(text, end, &head) - text);
    buf_puts(out, ellipsis);
    const char *tail = advance(text, end, &skipped);
    if (skipped && tail < end)
        text_decode(&tail, end); /* a wide character straddles the cut */
    buf_add(out, tail, end - tail);
}

size_t text_wrap(const char *text, int width)
{
    const char *end = text + strlen(text), *cut = advance(text, end, &width);
    if (cut == end)
        return end - text;
    for (const char *space = cut; space > text; space--)
        if (*space == ' ')
            return space - text;
    if (cut == text)
        text_decode(&cut, end);
    return cut - text;
}

bool text_starts(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

bool text_ends(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

const char *text_basename(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\')
        name--;
    return name;
}

bool text_to_int(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (errno || end == text || *end)
        return false;
    *value = number;
    return true;
}

static bool within_edits(const char *a, const char *b, int edits)
{
    for (; *a && *a == *b; a++)
        b++;
    if (!*a && !*b)
        return true;
    if (!edits--)
        return false;
    return (*a && within_edits(a + 1, b, edits)) || (*b && within_edits(a, b + 1, edits)) ||
           (*a && *b && within_edits(a + 1, b + 1, edits)) ||
           (*a && *b && a[0] == b[1] && a[1] == b[0] && within_edits(a + 2, b + 2, edits));
}

bool text_resembles(const char *typed, const char *word)
{
    size_t length = strlen(typed), edits = length > 5 ? 2 : 1;
    return length <= strlen(word) + edits &&
           (within_edits(typed, word, (int)edits) || (length > 3 && strstr(word, typed)));
}

void text_quote_shell(struct buf *out, const char *text)
{
    const char *at = text;
    while (*at && (isalnum((unsigned char)*at) || strchr("_-+=/.,:@%", *at)))
        at++;
    if (at > text && !*at) {
        buf_puts(out, text);
        return;
    }
    buf_putc(out, '\'');
    for (; *text; text++)
        if (*text == '\'')
            buf_puts(out, "'\\''");
        else
            buf_putc(out, *text);
    buf_putc(out, '\'');
}

void text_quote_regex(struct buf *out, const char *text)
{
    for (; *text; text++)
        buf_printf(out, strchr("\\^$.|?*+()[]{}~;", *text) ? "\\%c" : "%c", *text);
}

char *text_cut_line(char **rest)
{
    bool has_two = *rest && text_starts(*rest + strcspn(*rest, "\r\n"), "\r\n");
    char *line = strsep(rest, "\r\n");
    if (has_two)
        ++*rest;
    return line;
}
