/* Inflates gzip, or merely reads ahead, on a thread of its own. */
#include "base/input.h"

#include <pthread.h>
#include <string.h>

#include "base/alloc.h"
#include "config.h"

enum { BLOCK = 256 << 10, BLOCKS = 8, LENT = 2, LONGEST_HEADER = 80 << 10 };

/* The two libraries' streams have the same fields for input and output. */
enum outcome { GOES_ON, MEMBER_ENDED, CORRUPT };

#ifdef HAVE_ISAL
#include <isa-l/igzip_lib.h>

typedef struct inflate_state stream;

static void stream_start(stream *s)
{
    isal_inflate_init(s);
}

static enum outcome stream_inflate(stream *s)
{
    s->crc_flag = ISAL_GZIP;
    if (isal_inflate(s) != ISAL_DECOMP_OK)
        return CORRUPT;
    if (s->block_state != ISAL_BLOCK_FINISH)
        return GOES_ON;
    isal_inflate_reset(s);
    return MEMBER_ENDED;
}

static void stream_end(stream *s)
{
    (void)s;
}
#else
#include <zlib.h>

typedef z_stream stream;

static void stream_start(stream *s)
{
    if (inflateInit2(s, 16 + MAX_WBITS) != Z_OK)
        alloc_failed();
}

static enum outcome stream_inflate(stream *s)
{
    int status = inflate(s, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR)
        alloc_failed();
    if (status != Z_STREAM_END)
        return status == Z_OK || status == Z_BUF_ERROR ? GOES_ON : CORRUPT;
    inflateReset(s);
    return MEMBER_ENDED;
}

static void stream_end(stream *s)
{
    inflateEnd(s);
}
#endif

struct block {
    size_t size;
    uint8_t room[INFLATER_HEADROOM + BLOCK + INFLATER_TAILROOM];
};

struct inflater {
    inflater_feed feed;
    void *context;
    bool is_gzip, between_members, fed_all;
    stream stream;
    uint8_t stored[BLOCK];

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct block blocks[BLOCKS];
    size_t made, taken; /* blocks, counted from the start */
    bool ended, stopping;
    const char *damage;
};

static size_t feed_fully(struct inflater *z, uint8_t *to, size_t size)
{
    size_t held = 0;
    while (held < size && !z->fed_all) {
        size_t count = z->feed(z->context, to + held, size - held);
        z->fed_all = !count;
        held += count;
    }
    return held;
}

/* ISA-L wants a member's header in one piece. */
static void top_up(struct inflater *z)
{
    stream *s = &z->stream;
    if (s->avail_in >= LONGEST_HEADER || z->fed_all)
        return;
    if (s->avail_in)
        memmove(z->stored, s->next_in, s->avail_in);
    s->next_in = z->stored;
    s->avail_in += feed_fully(z, z->stored + s->avail_in, sizeof z->stored - s->avail_in);
}

/* Returns less than a whole block once the stream has ended. */
static size_t inflate_block(struct inflater *z, uint8_t *block)
{
    stream *s = &z->stream;
    s->next_out = block;
    s->avail_out = BLOCK;
    while (s->avail_out && !z->damage) {
        top_up(z);
        if (z->between_members && (!s->avail_in || s->next_in[0] != 0x1f))
            break; /* what follows the last member is padding */
        size_t room = s->avail_out, waiting = s->avail_in;
        enum outcome outcome = stream_inflate(s);
        z->between_members = outcome == MEMBER_ENDED;
        if (outcome == CORRUPT)
            z->damage = "the gzip is damaged";
        else if (outcome == GOES_ON && s->avail_out == room && s->avail_in == waiting)
            z->damage = "the gzip is cut short";
    }
    return BLOCK - s->avail_out;
}

static void *run(void *argument)
{
    struct inflater *z = argument;
    pthread_mutex_lock(&z->lock);
    while (!z->ended && !z->stopping) {
        if (z->made - z->taken == BLOCKS - LENT) {
            pthread_cond_wait(&z->changed, &z->lock);
            continue;
        }
        struct block *block = &z->blocks[z->made % BLOCKS];
        pthread_mutex_unlock(&z->lock);
        uint8_t *data = block->room + INFLATER_HEADROOM;
        block->size = z->is_gzip ? inflate_block(z, data) : feed_fully(z, data, BLOCK);
        pthread_mutex_lock(&z->lock);
        z->made += block->size > 0;
        z->ended = block->size < BLOCK;
        pthread_cond_signal(&z->changed);
    }
    pthread_mutex_unlock(&z->lock);
    return NULL;
}

struct inflater *inflater_start(inflater_feed feed, void *context, bool is_gzip)
{
    struct inflater *z = xcalloc(1, sizeof *z);
    z->feed = feed;
    z->context = context;
    z->is_gzip = is_gzip;
    pthread_mutex_init(&z->lock, NULL);
    pthread_cond_init(&z->changed, NULL);
    stream_start(&z->stream);
    if (pthread_create(&z->thread, NULL, run, z))
        alloc_failed();
    return z;
}

uint8_t *inflater_next(struct inflater *z, size_t *size, const char **damage)
{
    pthread_mutex_lock(&z->lock);
    while (z->made == z->taken && !z->ended)
        pthread_cond_wait(&z->changed, &z->lock);
    struct block *block = z->made > z->taken ? &z->blocks[z->taken++ % BLOCKS] : NULL;
    if (z->made - z->taken <= BLOCKS / 2 - 1) /* waking it for every block would cost more */
        pthread_cond_signal(&z->changed);
    pthread_mutex_unlock(&z->lock);
    *size = block ? block->size : 0;
    *damage = block ? NULL : z->damage;
    return block ? block->room + INFLATER_HEADROOM : NULL;
}

void inflater_stop(struct inflater *z)
{
    pthread_mutex_lock(&z->lock);
    z->stopping = true;
    pthread_cond_signal(&z->changed);
    pthread_mutex_unlock(&z->lock);
    pthread_join(z->thread, NULL);
    pthread_mutex_destroy(&z->lock);
    pthread_cond_destroy(&z->changed);
    stream_end(&z->stream);
    free(z);
}
