#include "query/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <time.h>

#include "base/text.h"

enum { BACKTRACK_LIMIT = 10000, DFA_WORKSPACE = 1 << 16, STEPS_BETWEEN_CHECKS = 256 };

/* The processor's time that a run of matches may take. */
static const double LEAST_SECONDS = 1, SECONDS_PER_BYTE = 5e-6, MOST_SECONDS = 60;

struct regex {
    pcre2_code *code;
    bool jit;
    /* Once it has backtracked too much, it goes to the DFA matcher, which never does. That can be
     * slow too, so it gets the regex with a callout at each step. */
    pcre2_code *watched;
    char *source;
    uint32_t flags;
};

struct pattern {
    VEC(struct regex) regexes;
    pcre2_match_data *data;
    pcre2_match_context *context, *dfa_context;
    int *workspace;
    bool gave_up, too_slow;
    const atomic_bool *cancel;
    double started;
    size_t steps, bytes;
};

bool pattern_matches_all(const char *list)
{
    return !strcmp(list + (*list == PATTERN_ANYWHERE), ".*");
}

bool pattern_is_empty(const char *list)
{
    list += *list == PATTERN_ANYWHERE;
    return !list[strspn(list, ",")];
}

static bool has_capital(const char *text)
{
    for (; *text; text++) {
        if (*text == '\\' && text[1])
            text++;
        else if (isupper((unsigned char)*text))
            return true;
    }
    return false;
}

static pcre2_code *compile(const char *source, uint32_t flags, const char *shown,
                           struct error *error)
{
    int problem;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
                      flags | PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C, &problem, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR cause[200];
        pcre2_get_error_message(problem, cause, sizeof cause);
        error_usage(error,
                    "%s in '%s' (a pattern is PCRE2 regexes joined by commas, as in .*conv.*)",
                    cause, shown);
    }
    return code;
}

/* Whether the regex is a plain sequence, whose ends can be taken off. In doubt it is not. */
static bool is_sequence(const char *source)
{
    if (strstr(source, "\\Q") || strstr(source, "(?") || strstr(source, "(*"))
        return false;
    bool in_doubt = strpbrk(source, "\\[");
    for (int depth = 0; *source; source++) {
        depth += (*source == '(') - (*source == ')');
        if (*source == '|' && (!depth || in_doubt))
            return false;
    }
    return true;
}

/* The length of the options, such as (*UCP), that PCRE2 takes only at the very start. */
static size_t options_length(const char *source)
{
    static const char *const verbs[] = {"ACCEPT)", "COMMIT)", "F)",   "FAIL)",
                                        "PRUNE)",  "SKIP)",   "THEN)"};
    const char *at = source;
    while (text_starts(at, "(*")) {
        size_t length = strspn(at + 2, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_=0123456789");
        bool is_option = at[2 + length] == ')';
        for (size_t i = 0; i < COUNT_OF(verbs); i++)
            is_option &= !text_starts(at + 2, verbs[i]);
        if (!is_option)
            break;
        at += length + 3;
    }
    return at - source;
}

/* A regex to search for that holds where `source` matches in full. Searching for X is several times
 * as quick as matching .*X.* whole. */
static char *whole_match(const char *options)
{
    const char *source = options + options_length(options);
    size_t length = strlen(source);
    bool sequence = is_sequence(source) && length > 4;
    bool open_start = sequence && text_starts(source, ".*") && !strchr("?+*{", source[2]);
    bool open_end = sequence && text_ends(source, ".*") && !memchr(source + length - 4, '\\', 2);
    /* PCRE2_ENDANCHORED would be simpler, but the DFA matcher of 10.42 ignores it. What
     * follows the source ends a quotation or a comment that it left open. */
    return xasprintf("%.*s%s(?:%.*s\\E(?x)\r\n)%s", (int)(source - options), options,
                     open_start ? "" : "\\A", (int)length - 2 * (open_start + open_end),
                     open_start ? source + 2 : source, open_end ? "" : "\\z");
}

static bool add_regex(struct pattern *pattern, const char *source, bool anywhere,
                      struct error *error)
{
    uint32_t flags = anywhere && !has_capital(source + options_length(source)) ? PCRE2_CASELESS : 0;
    pcre2_code *code = compile(source, flags, source, error);
    char *used = anywhere ? xstrdup(source) : whole_match(source);
    if (code && !anywhere) {
        pcre2_code_free(code);
        code = compile(used, 0, source, error);
    }
    if (code)
        vec_push(
            &pattern->regexes,
            (struct regex){code, !pcre2_jit_compile(code, PCRE2_JIT_COMPLETE), NULL, used, flags});
    else
        free(used);
    return code;
}

/* tfprof's lists are split at every comma. One that is typed live may hold a repeat like {2,5},
 * and so may a regex that starts with "(?", which a split would break. */
static size_t piece_length(const char *list, bool keeps_repeats)
{
    size_t length = 0;
    for (; list[length] && list[length] != ','; length++)
        if (keeps_repeats && list[length] == '{' && isdigit((unsigned char)list[length + 1]))
            length += strspn(list + length + 1, "0123456789,");
    return length;
}

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void pattern_watch(struct pattern *pattern, const atomic_bool *cancel)
{
    pattern->cancel = cancel;
    pattern->started = thread_seconds();
    pattern->bytes = 0;
}

static bool must_stop(struct pattern *p)
{
    if (++p->steps % STEPS_BETWEEN_CHECKS || !p->cancel)
        return false;
    p->too_slow = thread_seconds() - p->started >
                  MIN(LEAST_SECONDS + SECONDS_PER_BYTE * (double)p->bytes, MOST_SECONDS);
    return p->too_slow || *p->cancel;
}

static int call_out(pcre2_callout_block *block, void *pattern)
{
    (void)block;
    return must_stop(pattern) ? PCRE2_ERROR_CALLOUT : 0;
}

struct pattern *pattern_compile_one(const char *regex, struct error *error)
{
    struct pattern *pattern = pattern_compile("", error);
    if (add_regex(pattern, regex, false, error))
        return pattern;
    pattern_free(pattern);
    return NULL;
}

struct pattern *pattern_literal(const char *text)
{
    struct buf list = {0};
    struct error unused;
    buf_putc(&list, PATTERN_ANYWHERE);
    for (; *text; text++)
        buf_printf(&list, ispunct((unsigned char)*text) ? "\\x%02x" : "%c", *text);
    struct pattern *pattern = pattern_compile(buf_text(&list), &unused);
    buf_free(&list);
    return pattern;
}

struct pattern *pattern_compile(const char *list, struct error *error)
{
    struct pattern *pattern = xcalloc(1, sizeof *pattern);
    pattern->data = pcre2_match_data_create(1, NULL);
    pattern->context = pcre2_match_context_create(NULL);
    pattern->dfa_context = pcre2_match_context_create(NULL);
    if (!pattern->data || !pattern->context || !pattern->dfa_context)
        alloc_failed();
    pcre2_set_match_limit(pattern->context, BACKTRACK_LIMIT);
    pcre2_set_callout(pattern->dfa_context, call_out, pattern);
    bool anywhere = *list == PATTERN_ANYWHERE, ok = true;
    for (list += anywhere; ok && *list; list += *list == ',') {
        char *source = xstrndup(list, piece_length(list, anywhere || !strncmp(list, "(?", 2)));
        ok = !*source || add_regex(pattern, source, anywhere, error);
        list += strlen(source);
        free(source);
    }
    if (ok)
        return pattern;
    pattern_free(pattern);
    return NULL;
}

void pattern_free(struct pattern *pattern)
{
    if (!pattern)
        return;
    vec_each(regex, &pattern->regexes) {
        pcre2_code_free(regex->code);
        pcre2_code_free(regex->watched);
        free(regex->source);
    }
    vec_free(&pattern->regexes);
    pcre2_match_data_free(pattern->data);
    pcre2_match_context_free(pattern->context);
    pcre2_match_context_free(pattern->dfa_context);
    free(pattern->workspace);
    free(pattern);
}

static int run(struct pattern *pattern, struct regex *regex, PCRE2_SPTR name, size_t length)
{
    if (!regex->watched) {
        int found = (regex->jit ? pcre2_jit_match : pcre2_match)(
            regex->code, name, length, 0, PCRE2_NO_UTF_CHECK, pattern->data, pattern->context);
        if (found >= PCRE2_ERROR_NOMATCH)
            return found;
        struct error unused;
        if (!(regex->watched =
                  compile(regex->source, regex->flags | PCRE2_AUTO_CALLOUT, "", &unused)))
            return found;
    }
    if (!pattern->workspace)
        pattern->workspace = xmalloc(DFA_WORKSPACE, sizeof *pattern->workspace);
    return pcre2_dfa_match(regex->watched, name, length, 0, PCRE2_NO_UTF_CHECK | PCRE2_DFA_SHORTEST,
                           pattern->data, pattern->dfa_context, pattern->workspace, DFA_WORKSPACE);
}

bool pattern_matches(struct pattern *pattern, const char *name, size_t length)
{
    pattern->bytes += length;
    pattern->gave_up = pattern->gave_up || must_stop(pattern);
    vec_each(regex, &pattern->regexes) {
        int found = pattern->gave_up ? -1 : run(pattern, regex, (PCRE2_SPTR)name, length);
        if (found >= 0)
            return true;
        pattern->gave_up |= found != PCRE2_ERROR_NOMATCH;
    }
    return false;
}

bool pattern_check(const struct pattern *pattern, struct error *error)
{
    if (pattern->too_slow)
        return error_usage(
            error, "the pattern takes too long on these names; do without repeats inside repeats");
    return !pattern->gave_up ||
           error_usage(error, "the pattern backtracks too much; do without back-references");
}
