/* Streamed input from a file, standard input or memory. Gzip is undone on a second thread,
 * and a UTF-8 byte order mark is dropped.
 *
 * A reader consumes the window from `at` to `end` by advancing `at`. Files are read, never mapped,
 * so one that shrinks meanwhile merely ends early. */
#pragma once

#include "base/error.h"
#include "base/progress.h"
#include "base/util.h"

/* This many zero bytes follow `end`, so a scanner may stop on a NUL and load whole words. */
enum { INPUT_PADDING = 64 };

struct input {
    const uint8_t *at, *end;
    const char *path; /* for messages */
    struct input_source *source;
};

/* "-" is standard input. `progress` may be NULL. */
bool input_open(struct input *in, const char *path, struct progress *progress, struct error *error);
/* The data must outlive the input. */
void input_open_memory(struct input *in, const char *name, const void *data, size_t size);
void input_close(struct input *in);

/* Reads on until the window holds `wanted` bytes or the input ends, and returns how many it holds.
 * This moves the window: only what lies from `at` on is kept. Memory grows with the bytes that
 * really arrive, so `wanted` may be an untrusted length. */
size_t input_refill(struct input *in, size_t wanted);

static inline size_t input_fill(struct input *in, size_t wanted)
{
    size_t held = in->end - in->at;
    return held >= wanted ? held : input_refill(in, wanted);
}

/* The next line with its end, which the caller frees. NULL at the end of the input or at a fault.
 */
char *input_line(struct input *in);

/* Reads a file on a second thread from here on. For a reader that will not seek. */
void input_read_ahead(struct input *in);

/* False if the input ends first. */
bool input_skip(struct input *in, uint64_t count);
/* The position of `at` in the inflated content. */
uint64_t input_offset(const struct input *in);

/* Allows input_seek to any later position, by copying a pipe or a gzip to a temporary file. */
bool input_make_seekable(struct input *in, struct error *error);
void input_seek(struct input *in, uint64_t offset);
/* Opens a seekable file again, for another thread. False if it is in memory, or cannot be. */
bool input_duplicate(struct input *copy, const struct input *in);

/* 0 unless the content is that of a plain file as it is stored. */
uint64_t input_file_size(const struct input *in);
/* For a library that opens files itself: the absolute path, which the caller frees, or NULL unless
 * the content is that of a plain file as it is stored. */
char *input_real_path(const struct input *in);
struct progress *input_progress(const struct input *in);

/* Why the input ended before its time (a read error, a cut or damaged gzip), or NULL. */
const char *input_fault(const struct input *in);

/* Reads a stream on a thread of its own, ahead of its reader, and inflates it if it is a gzip of
 * any number of members. */
/* A reader may write to this many bytes before a block, and after it. */
enum { INFLATER_HEADROOM = 32 << 10, INFLATER_TAILROOM = 64 };

/* Supplies up to `size` stored bytes, and 0 at the end. Called on the inflater's thread. */
typedef size_t (*inflater_feed)(void *context, uint8_t *to, size_t size);

struct inflater *inflater_start(inflater_feed feed, void *context, bool is_gzip);
/* Lends the next block, which stays valid through the next call. Returns NULL at the end, and then
 * sets *damage if the stream was cut short or corrupt. */
uint8_t *inflater_next(struct inflater *inflater, size_t *size, const char **damage);
void inflater_stop(struct inflater *inflater);
