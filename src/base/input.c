#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/outfile.h"
#include "base/parallel.h"
#include "base/spill.h"
#include "base/vec.h"

enum { CHUNK = 256 << 10 };

/* The bytes as stored: first those in `memory`, then those of `fd`. */
struct stored {
    const uint8_t *memory;
    size_t memory_size;
    int fd;
    bool seekable;
    bool is_copy; /* of bytes that the progress bar has been told of */
    uint64_t position;
    uint8_t magic[2];
    struct progress *progress;
    const char *fault;
};

struct input_source {
    struct stored stored;
    struct inflater *inflater;
    uint8_t *buffer;
    size_t capacity;
    uint64_t end_offset;
    bool ended;
    const char *fault;
};

static size_t read_fd(struct stored *s, uint8_t *to, size_t size)
{
    ssize_t count;
    do
        count = s->seekable ? pread(s->fd, to, size, (off_t)s->position) : read(s->fd, to, size);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        s->fault = strerror(errno);
    return MAX(count, 0);
}

static size_t read_stored(void *context, uint8_t *to, size_t size)
{
    struct stored *s = context;
    size_t count = 0;
    if (s->progress && s->progress->cancel) {
        s->fault = "cancelled";
    } else if (s->position < s->memory_size) {
        count = MIN(size, s->memory_size - s->position);
        memcpy(to, s->memory + s->position, count);
    } else if (s->fd >= 0) {
        count = read_fd(s, to, size);
    }
    s->position += count;
    /* A reader that seeks may read a little twice. */
    if (s->progress && !s->is_copy &&
        (!s->progress->total || s->progress->done + count <= s->progress->total))
        s->progress->done += count;
    return count;
}

static void empty_window(struct input *in)
{
    in->at = in->end = in->source->buffer;
    memset(in->source->buffer, 0, INPUT_PADDING);
}

static void open_window(struct input *in, const char *path, struct input_source *source)
{
    const struct stored *stored = &source->stored;
    source->capacity = stored->fd < 0 ? MIN(stored->memory_size + 1, CHUNK) : CHUNK;
    source->buffer = xmalloc(source->capacity + INPUT_PADDING, 1);
    *in = (struct input){.path = path, .source = source};
    empty_window(in);
}

static void start(struct input *in, const char *path, struct stored stored)
{
    struct input_source *source = xcalloc(1, sizeof *source);
    struct stored *s = &source->stored;
    *s = stored;
    if (!s->memory) { /* A pipe cannot be read twice, so its first bytes are kept. */
        size_t held = 0;
        for (size_t count = 1; count && held < sizeof s->magic; held += count)
            count = read_stored(s, s->magic + held, sizeof s->magic - held);
        s->memory = s->magic;
        s->memory_size = held;
        s->position = 0;
    }
    if (s->memory_size >= 2 && s->memory[0] == 0x1f && s->memory[1] == 0x8b)
        source->inflater = inflater_start(read_stored, s, true);
    open_window(in, path, source);
    if (input_fill(in, 3) >= 3 && !memcmp(in->at, "\xef\xbb\xbf", 3))
        in->at += 3;
}

bool input_open(struct input *in, const char *path, struct progress *progress, struct error *error)
{
    bool is_stdin = !strcmp(path, "-");
    int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_system(error, path);
    struct stat info;
    if (fstat(fd, &info) || S_ISDIR(info.st_mode)) {
        close(fd);
        return error_set(error, "%s: is a folder, not a file", path);
    }
    outfile_protect(fd);
    bool seekable = S_ISREG(info.st_mode) && !lseek(fd, 0, SEEK_CUR);
    start(in, is_stdin ? "standard input" : path,
          (struct stored){.fd = fd, .seekable = seekable, .progress = progress});
    return true;
}

void input_open_memory(struct input *in, const char *name, const void *data, size_t size)
{
    start(in, name, (struct stored){.memory = data, .memory_size = size, .fd = -1, .seekable = 1});
}

static void close_stored(struct input_source *source)
{
    if (source->inflater)
        inflater_stop(source->inflater);
    source->inflater = NULL;
    if (source->stored.fd >= 0)
        close(source->stored.fd);
}

void input_close(struct input *in)
{
    if (!in->source)
        return;
    close_stored(in->source);
    free(in->source->buffer);
    free(in->source);
    *in = (struct input){0};
}

static void note_read(struct input_source *source, size_t count, const char *damage)
{
    source->end_offset += count;
    source->ended = !count;
    if (!count && !source->fault)
        source->fault = source->stored.fault ? source->stored.fault : damage;
}

/* Moves the window to the start of the buffer, with room for `more` bytes after it. */
static uint8_t *make_room(struct input *in, size_t more)
{
    struct input_source *source = in->source;
    size_t held = in->end - in->at;
    if (source->capacity < held + more) {
        size_t capacity = MAX(held + more, source->capacity + source->capacity / 2);
        if (in->at == source->buffer) {
            in->at = source->buffer = xrealloc(source->buffer, capacity + INPUT_PADDING, 1);
        } else {
            uint8_t *larger = memcpy(xmalloc(capacity + INPUT_PADDING, 1), in->at, held);
            free(source->buffer);
            in->at = source->buffer = larger;
        }
        source->capacity = capacity;
    }
    if (in->at != source->buffer)
        in->at = memmove(source->buffer, in->at, held);
    in->end = in->at + held;
    return source->buffer + held;
}

static void end_window(struct input *in, uint8_t *end)
{
    in->end = memset(end, 0, INPUT_PADDING);
}

static void read_chunk(struct input *in)
{
    struct input_source *source = in->source;
    const struct stored *stored = &source->stored;
    size_t left = stored->memory_size - MIN(stored->position, stored->memory_size);
    uint8_t *to = make_room(in, stored->fd < 0 ? MIN(left + 1, CHUNK / 2) : CHUNK / 2);
    size_t room = source->buffer + source->capacity - to;
    size_t count = read_stored(&source->stored, to, MIN(room, CHUNK));
    note_read(source, count, NULL);
    end_window(in, to + count);
}

/* The block itself becomes the window, unless too much is left of the last one. */
static void take_block(struct input *in)
{
    _Static_assert((int)INFLATER_TAILROOM >= INPUT_PADDING, "a block has room for padding");
    size_t held = in->end - in->at, size;
    const char *damage;
    uint8_t *block = inflater_next(in->source->inflater, &size, &damage);
    note_read(in->source, size, damage);
    if (!block)
        return;
    if (held <= INFLATER_HEADROOM)
        in->at = memcpy(block - held, in->at, held);
    else
        block = memcpy(make_room(in, size), block, size);
    end_window(in, block + size);
}

size_t input_refill(struct input *in, size_t wanted)
{
    while ((size_t)(in->end - in->at) < wanted && !in->source->ended)
        (in->source->inflater ? take_block : read_chunk)(in);
    return in->end - in->at;
}

char *input_line(struct input *in)
{
    size_t size = 0;
    while (input_fill(in, size + 1) > size && in->at[size++] != '\n') {
    }
    if (memchr(in->at, 0, size))
        in->source->fault = "is not text";
    if (!size || in->source->fault)
        return NULL;
    in->at += size;
    return xstrndup((const char *)in->at - size, size);
}

void input_read_ahead(struct input *in)
{
    struct input_source *source = in->source;
    if (!parallel_is_busy() && !source->inflater && !source->ended && source->stored.seekable &&
        source->stored.fd >= 0)
        source->inflater = inflater_start(read_stored, &source->stored, false);
}

uint64_t input_offset(const struct input *in)
{
    return in->source->end_offset - (in->end - in->at);
}

static bool can_seek(const struct input *in)
{
    return in->source->stored.seekable && !in->source->inflater;
}

bool input_skip(struct input *in, uint64_t count)
{
    if (count > INT64_MAX - input_offset(in))
        return false;
    if (count > (size_t)(in->end - in->at) + CHUNK && can_seek(in)) {
        input_seek(in, input_offset(in) + count - 1); /* reading the last byte proves it exists */
        count = 1;
    }
    while (count) {
        size_t held = input_fill(in, 1), taken = MIN(held, count);
        if (!held)
            return false;
        in->at += taken;
        count -= taken;
    }
    return true;
}

void input_seek(struct input *in, uint64_t offset)
{
    struct input_source *source = in->source;
    if (offset <= source->end_offset &&
        source->end_offset - offset <= (size_t)(in->end - source->buffer)) {
        in->at = in->end - (source->end_offset - offset);
        return;
    }
    source->stored.position = source->end_offset = offset;
    source->ended = false;
    empty_window(in);
}

bool input_make_seekable(struct input *in, struct error *error)
{
    if (can_seek(in))
        return true;
    uint64_t offset = input_offset(in);
    int fd = spill_open_file();
    ssize_t written = fd < 0 ? -1 : 0;
    for (size_t held; written >= 0 && (held = input_fill(in, 1)); in->at += MAX(written, 0))
        written = pwrite(fd, in->at, held, (off_t)input_offset(in));
    if (written < 0) {
        error_set(error, "%s: cannot keep a temporary copy: %s; set TMPDIR to a folder with room",
                  in->path, strerror(errno));
        if (fd >= 0)
            close(fd);
        return false;
    }
    struct stored *stored = &in->source->stored;
    close_stored(in->source);
    *stored =
        (struct stored){.fd = fd, .seekable = true, .progress = stored->progress, .is_copy = true};
    empty_window(in);
    input_seek(in, offset);
    return true;
}

bool input_duplicate(struct input *copy, const struct input *in)
{
    struct stored stored = in->source->stored;
    if (stored.fd < 0 || (stored.fd = fcntl(stored.fd, F_DUPFD_CLOEXEC, 0)) < 0)
        return false;
    struct input_source *source = xcalloc(1, sizeof *source);
    source->stored = stored;
    source->stored.position = source->stored.memory_size = 0;
    open_window(copy, in->path, source);
    return true;
}

uint64_t input_file_size(const struct input *in)
{
    struct stat info;
    return can_seek(in) && !fstat(in->source->stored.fd, &info) ? info.st_size : 0;
}

char *input_real_path(const struct input *in)
{
    const struct stored *stored = &in->source->stored;
    char *path = can_seek(in) && stored->fd >= 0 ? realpath(in->path, NULL) : NULL;
    struct stat opened, named;
    if (path && !fstat(stored->fd, &opened) && !stat(path, &named) &&
        opened.st_dev == named.st_dev && opened.st_ino == named.st_ino)
        return path;
    free(path);
    return NULL;
}

struct progress *input_progress(const struct input *in)
{
    return in->source->stored.progress;
}

const char *input_fault(const struct input *in)
{
    return in->source->fault;
}
