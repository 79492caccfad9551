#include "explore/editor.h"

#include <ctype.h>
#include <glob.h>

#include "base/text.h"

enum { LONGEST_LINE = 16384 };

enum reach { BACK_CHAR, NEXT_CHAR, BACK_WORD, NEXT_WORD, BACK_FIELD, LINE_START, LINE_END };

static const struct {
    const char *key;
    enum reach reach;
    bool deletes;
} motions[] = {
    {"Left", BACK_CHAR, false},     {"C-b", BACK_CHAR, false},        {"Right", NEXT_CHAR, false},
    {"C-f", NEXT_CHAR, false},      {"M-b", BACK_WORD, false},        {"C-Left", BACK_WORD, false},
    {"M-f", NEXT_WORD, false},      {"C-Right", NEXT_WORD, false},    {"Home", LINE_START, false},
    {"C-a", LINE_START, false},     {"End", LINE_END, false},         {"C-e", LINE_END, false},
    {"Backspace", BACK_CHAR, true}, {"C-h", BACK_CHAR, true},         {"Delete", NEXT_CHAR, true},
    {"C-d", NEXT_CHAR, true},       {"M-Backspace", BACK_WORD, true}, {"C-w", BACK_FIELD, true},
    {"M-d", NEXT_WORD, true},       {"C-u", LINE_START, true},        {"C-k", LINE_END, true},
};

static bool is_continuation(char c)
{
    return (c & 0xc0) == 0x80;
}

static bool in_word(char c, enum reach reach)
{
    return reach == BACK_FIELD ? c != ' ' : c & 0x80 || isalnum((unsigned char)c);
}

static size_t reach_of(struct editor *e, enum reach reach)
{
    const char *text = editor_text(e);
    size_t at = e->at;
    switch (reach) {
    case BACK_CHAR:
        while (at && is_continuation(text[--at]))
            continue;
        return at;
    case NEXT_CHAR:
        while (text[at] && is_continuation(text[++at]))
            continue;
        return at;
    case BACK_WORD:
    case BACK_FIELD:
        for (int word = 0; word < 2; word++)
            while (at && in_word(text[at - 1], reach) == word)
                at--;
        return at;
    case NEXT_WORD:
        for (int word = 0; word < 2; word++)
            while (text[at] && in_word(text[at], reach) == word)
                at++;
        return at;
    default:
        return reach == LINE_START ? 0 : e->text.n;
    }
}

static void replace(struct editor *e, size_t from, size_t to, const char *text, size_t length)
{
    if (length && e->text.n + length > LONGEST_LINE)
        return;
    vec_reserve(&e->text, e->text.n + length + 1);
    memmove(e->text.v + from + length, e->text.v + to, e->text.n - to);
    memcpy(e->text.v + from, text, length);
    e->text.n = e->text.n + length - (to - from);
    e->at = from + length;
}

void editor_set(struct editor *e, const char *text)
{
    e->text.n = e->recalled = 0;
    text_clean(&e->text, text, strlen(text));
    e->at = e->text.n;
}

static enum edit recall(struct editor *e, int direction)
{
    size_t recalled = e->recalled + direction;
    if (recalled > e->history.n)
        return EDIT_MOVED;
    editor_set(e, recalled ? e->history.v[e->history.n - recalled] : "");
    e->recalled = recalled;
    return EDIT_CHANGED;
}

static enum edit move(struct editor *e, enum reach reach, bool deletes)
{
    size_t target = reach_of(e, reach), from = MIN(target, e->at), to = MAX(target, e->at);
    e->at = target;
    if (!deletes || from == to)
        return EDIT_MOVED;
    if (reach > NEXT_CHAR) {
        e->killed.n = 0;
        buf_add(&e->killed, e->text.v + from, to - from);
    }
    replace(e, from, to, "", 0);
    return EDIT_CHANGED;
}

enum edit editor_key(struct editor *e, const struct key *key)
{
    const char *text = key_is(key, "C-y") ? buf_text(&e->killed) : key->text;
    if (*text) {
        replace(e, e->at, e->at, text, strlen(text));
        return EDIT_CHANGED;
    }
    if (key_is(key, "Up") || key_is(key, "C-p"))
        return recall(e, 1);
    if (key_is(key, "Down") || key_is(key, "C-n"))
        return recall(e, -1);
    for (size_t i = 0; i < COUNT_OF(motions); i++)
        if (key_is(key, motions[i].key))
            return move(e, motions[i].reach, motions[i].deletes);
    return EDIT_IGNORED;
}

void editor_remember(struct editor *e)
{
    if (e->text.n && (!e->history.n || strcmp(vec_last(&e->history), editor_text(e)) != 0))
        vec_push(&e->history, xstrdup(editor_text(e)));
}

void editor_complete(struct editor *e, editor_completer *completer, struct buf *choices)
{
    text_vec candidates = {0};
    char *line = xstrndup(editor_text(e), e->at);
    size_t start = completer(line, &candidates);
    size_t common = candidates.n ? strlen(candidates.v[0]) : 0;
    vec_each(candidate, &candidates) {
        while (common && (strncmp(*candidate, candidates.v[0], common) != 0 ||
                          is_continuation(candidates.v[0][common])))
            common--;
        if (candidates.n > 1)
            buf_join(choices, "  ",
                     text_ends(*candidate, "/") ? *candidate : text_basename(*candidate));
    }
    if (common && common >= e->at - start)
        replace(e, start, e->at, candidates.v[0], common);
    text_vec_free(&candidates);
    free(line);
}

void editor_complete_file(const char *word, text_vec *candidates)
{
    struct buf pattern = {0};
    for (; *word; word++)
        buf_printf(&pattern, "%s%c", strchr("*?[\\", *word) ? "\\" : "", *word);
    buf_putc(&pattern, '*');
    glob_t found = {0};
    glob(buf_text(&pattern), GLOB_MARK | GLOB_TILDE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (text_is_clean(found.gl_pathv[i], strlen(found.gl_pathv[i])))
            vec_push(candidates, xstrdup(found.gl_pathv[i]));
    globfree(&found);
    buf_free(&pattern);
}

const char *editor_window(struct editor *e, int width, int *cursor)
{
    const char *text = editor_text(e), *end = text + e->at;
    *cursor = text_width(text) - text_width(end);
    while (*cursor >= width && text < end)
        *cursor -= text_char_width(text_decode(&text, end));
    return text;
}

void editor_free(struct editor *e)
{
    buf_free(&e->text);
    buf_free(&e->killed);
    text_vec_free(&e->history);
}

char *editor_typed_path(const char *typed)
{
    const char *home = getenv("HOME");
    size_t length = strlen(typed);
    if (length > 2 && strchr("'\"", *typed) && typed[length - 1] == *typed)
        return xstrndup(typed + 1, length - 2);
    return home && text_starts(typed, "~/") ? xasprintf("%s%s", home, typed + 1) : xstrdup(typed);
}
