/* Parses a trace's events on all cores.
 *
 * The file is cut at fixed offsets. Each share is parsed from what looks like an event's start, and
 * is taken only if the reader, going through the file in order, arrives at exactly that byte. All
 * that a share leaves, damage included, the reader parses itself. So neither a wrong guess nor the
 * number of threads can change the result. */
#include "base/parallel.h"
#include "load/formats/chrome/chrome.h"

enum { SMALLEST_SHARE = 16 << 10, LARGEST_SHARE = 8 << 20, SHARES_WANTED = 32 };

struct share {
    struct chrome *reader; /* with details and thread numbers of its own */
    uint64_t start, end;   /* of its first event, and after its last; 0 if it has none */
    unsigned repairs;
    id_vec order; /* for each event: its thread's number if it is complete, else 0 */
    raw_vec complete;
    struct buf others; /* the arguments of each of the rest */
};

struct splitter {
    struct chrome *c;
    const struct input *file; /* which only the shares use, to open their own */
    int (*find_arg)(struct text_span name);
    uint64_t first, share_size;
    struct share *shares;
    enum chrome_stop stop;
};

/* Steps to an event that follows another, before an offset. */
static bool find_event(struct input *in, uint64_t limit)
{
    int last = 0, before_last = 0;
    for (int next; (next = json_peek(in)) >= 0 && input_offset(in) < limit; in->at++) {
        if (next == '{' && last == ',' && before_last == '}' && chrome_at_event(in))
            return true;
        before_last = last;
        last = next;
    }
    return false;
}

static void keep_other(struct buf *out, const struct chrome *c)
{
    buf_add(out, &c->args.present, sizeof c->args.present);
    buf_add(out, &c->escaped, sizeof c->escaped);
    for (uint64_t left = c->args.present; left; left &= left - 1) {
        const struct text_span *value = &c->args.values[__builtin_ctzll(left)];
        buf_add(out, &value->size, sizeof value->size);
        buf_add(out, value->text, value->size);
        buf_putc(out, '\0');
    }
}

static const char *restore_other(const char *at, struct chrome *c)
{
    memcpy(&c->args.present, at, sizeof c->args.present);
    memcpy(&c->escaped, at += sizeof c->args.present, sizeof c->escaped);
    at += sizeof c->escaped;
    for (uint64_t left = c->args.present; left; left &= left - 1) {
        struct text_span *value = &c->args.values[__builtin_ctzll(left)];
        memcpy(&value->size, at, sizeof value->size);
        value->text = at + sizeof value->size;
        at = value->text + value->size + 1;
    }
    return at;
}

static bool keep_event(struct share *share)
{
    struct chrome *c = share->reader;
    enum chrome_use use = chrome_use_of(&c->args);
    if (use == CHROME_UNTIMED ||
        (use == CHROME_COMPLETE && !chrome_add_complete(c, &share->complete)))
        return false;
    if (use == CHROME_OTHER)
        keep_other(&share->others, c);
    if (use != CHROME_NOTHING)
        vec_push(&share->order, use == CHROME_COMPLETE ? chrome_thread_number(c) : 0);
    return true;
}

static void parse_share(void *context, size_t index)
{
    const struct splitter *s = context;
    struct share *share = &s->shares[index];
    uint64_t from = s->first + index * s->share_size, limit = from + s->share_size;
    struct input in;
    if (!input_duplicate(&in, s->file))
        return;
    input_seek(&in, from);
    struct chrome *c = share->reader = xcalloc(1, sizeof *c);
    chrome_init(c, s->find_arg);
    c->in = &in;
    bool more = find_event(&in, limit);
    share->start = input_offset(&in);
    while (more && chrome_parse_event(c) && keep_event(share)) {
        share->end = input_offset(&in);
        share->repairs = c->json.repairs;
        more =
            json_peek(&in) == ',' && (in.at++, json_peek(&in) == '{') && input_offset(&in) < limit;
    }
    input_close(&in);
}

static uint32_t adopt_thread(struct chrome *c, struct text_span key)
{
    size_t pid_size = strlen(key.text);
    args_set(&c->args, ARG_PID, (struct text_span){key.text, pid_size});
    args_set(&c->args, ARG_TID, span_between(key.text + pid_size + 1, key.text + key.size));
    chrome_find_thread(c);
    return c->thread;
}

/* Threads and details get their numbers when first used, as they would from the reader itself. */
static void adopt_events(struct chrome *c, const struct share *share)
{
    const struct chrome *own = share->reader;
    uint32_t *threads = xcalloc(memo_count(&own->thread_ids) + 1, sizeof *threads);
    uint32_t *details = xcalloc(details_count(&own->trace.details), sizeof *details);
    const struct raw_event *next = share->complete.v;
    const char *other = share->others.v;
    vec_each(thread, &share->order) {
        if (!*thread) {
            other = restore_other(other, c);
            chrome_take_event(c);
            continue;
        }
        struct raw_event event = *next++;
        if (!threads[*thread])
            threads[*thread] = adopt_thread(c, memo_item(&own->thread_ids, *thread));
        if (!details[event.meaning]) {
            struct text_span detail = memo_item(&own->trace.details.memo, event.meaning);
            details[event.meaning] = memo_add(&c->trace.details.memo, detail.text, detail.size);
        }
        event.meaning = details[event.meaning];
        vec_push(&c->r.threads.v[threads[*thread] - 1].events, event);
    }
    c->r.b->profile->event_count += share->complete.n;
    c->json.repairs |= share->repairs;
    free(threads);
    free(details);
}

static bool take_share(void *context, size_t index)
{
    struct splitter *s = context;
    struct share *share = &s->shares[index];
    struct chrome *c = s->c;
    if (s->stop == CHROME_AT_LIMIT)
        s->stop = chrome_read_until(c, share->end ? share->start
                                                  : s->first + (index + 1) * s->share_size);
    if (s->stop == CHROME_AT_LIMIT && share->end && input_offset(c->in) == share->start) {
        adopt_events(c, share);
        input_seek(c->in, share->end);
        c->wants_comma = true;
        c->after_comma = false;
    }
    if (share->reader)
        chrome_free(share->reader);
    free(share->reader);
    vec_free(&share->order);
    vec_free(&share->complete);
    buf_free(&share->others);
    return s->stop == CHROME_AT_LIMIT;
}

enum chrome_stop chrome_read_split(struct chrome *c)
{
    struct input file;
    struct splitter s = {c, .file = &file, .find_arg = c->arg_keys.find,
                         .share_size =
                             CLAMP(c->file_size / SHARES_WANTED, SMALLEST_SHARE, LARGEST_SHARE)};
    /* An array that is short is not worth the threads, and a file may hold any number of them. */
    s.first = input_offset(c->in) + SMALLEST_SHARE;
    if (s.first < c->file_size && (s.stop = chrome_read_until(c, s.first)) == CHROME_AT_LIMIT &&
        input_duplicate(&file, c->in)) {
        size_t count = (c->file_size - s.first + s.share_size - 1) / s.share_size;
        s.shares = xcalloc(count, sizeof *s.shares);
        parallel_run(&(struct parallel_job){count, parse_share, take_share, &s});
        free(s.shares);
        input_close(&file);
    }
    return s.stop == CHROME_AT_LIMIT ? chrome_read_until(c, UINT64_MAX) : s.stop;
}
