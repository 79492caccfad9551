#include "base/inflate.h"

#include <pthread.h>
#include <string.h>
#include <zlib.h>

#include "base/alloc.h"

enum { BLOCK = 256 << 10, BLOCKS = 4 };

struct inflater {
    inflater_feed feed;
    void *context;
    z_stream stream;
    bool between_members;
    uint8_t stored[BLOCK];

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint8_t blocks[BLOCKS][BLOCK];
    size_t sizes[BLOCKS];
    size_t made, taken; /* blocks, counted from the start */
    size_t taken_bytes; /* of the block being read */
    bool ended, stopping;
    const char *damage;
};

/* Fills a block. False once the stream has ended. */
static bool inflate_block(struct inflater *z, uint8_t *block, size_t *size)
{
    z_stream *s = &z->stream;
    s->next_out = block;
    s->avail_out = BLOCK;
    while (s->avail_out && !z->damage) {
        if (!s->avail_in) {
            s->next_in = z->stored;
            s->avail_in = z->feed(z->context, z->stored, sizeof z->stored);
        }
        if (z->between_members && (!s->avail_in || s->next_in[0] != 0x1f))
            break; /* what follows the last member is padding */
        int status = inflate(s, Z_NO_FLUSH);
        z->between_members = status == Z_STREAM_END;
        if (status == Z_STREAM_END)
            inflateReset(s);
        else if (status == Z_MEM_ERROR)
            alloc_failed();
        else if (status != Z_OK)
            z->damage = status == Z_BUF_ERROR ? "the gzip is cut short" : "the gzip is damaged";
    }
    *size = BLOCK - s->avail_out;
    return !s->avail_out && !z->damage;
}

static void *run(void *argument)
{
    struct inflater *z = argument;
    pthread_mutex_lock(&z->lock);
    while (!z->ended && !z->stopping) {
        if (z->made - z->taken == BLOCKS) {
            pthread_cond_wait(&z->changed, &z->lock);
            continue;
        }
        size_t slot = z->made % BLOCKS;
        pthread_mutex_unlock(&z->lock);
        bool more = inflate_block(z, z->blocks[slot], &z->sizes[slot]);
        pthread_mutex_lock(&z->lock);
        z->made += z->sizes[slot] > 0;
        z->ended = !more;
        pthread_cond_signal(&z->changed);
    }
    pthread_mutex_unlock(&z->lock);
    return NULL;
}

struct inflater *inflater_start(inflater_feed feed, void *context)
{
    struct inflater *z = xcalloc(1, sizeof *z);
    z->feed = feed;
    z->context = context;
    pthread_mutex_init(&z->lock, NULL);
    pthread_cond_init(&z->changed, NULL);
    if (inflateInit2(&z->stream, 16 + MAX_WBITS) != Z_OK ||
        pthread_create(&z->thread, NULL, run, z))
        alloc_failed();
    return z;
}

size_t inflater_read(struct inflater *z, uint8_t *to, size_t size, const char **damage)
{
    pthread_mutex_lock(&z->lock);
    while (z->made == z->taken && !z->ended)
        pthread_cond_wait(&z->changed, &z->lock);
    bool empty = z->made == z->taken;
    pthread_mutex_unlock(&z->lock);
    if (empty) {
        *damage = z->damage;
        return 0;
    }
    size_t slot = z->taken % BLOCKS, count = MIN(size, z->sizes[slot] - z->taken_bytes);
    memcpy(to, z->blocks[slot] + z->taken_bytes, count);
    z->taken_bytes += count;
    if (z->taken_bytes == z->sizes[slot]) {
        z->taken_bytes = 0;
        pthread_mutex_lock(&z->lock);
        z->taken++;
        pthread_cond_signal(&z->changed);
        pthread_mutex_unlock(&z->lock);
    }
    return count;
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
    inflateEnd(&z->stream);
    free(z);
}
