#include "base/spill.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"

enum { LEAST_BYTES = 1 << 20, TRIM_MICROS = 2000 };

struct spill {
    void *memory;
    size_t size;
    struct spill *next;
};

static struct spill *_Atomic spills;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_t trimmer;
static bool trims;

int spill_open_file(void)
{
    const char *folder = getenv("TMPDIR");
    char *path = xasprintf("%s/opscope-XXXXXX", folder && *folder ? folder : "/tmp");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    free(path);
    return fd;
}

/* A shared mapping loses nothing by this, so other threads may be using it meanwhile. */
static void *trim(void *unused)
{
    pthread_mutex_lock(&lock);
    while (trims && pthread_equal(trimmer, pthread_self())) {
        for (const struct spill *s = spills; s; s = s->next)
            madvise(s->memory, s->size, MADV_DONTNEED);
        pthread_mutex_unlock(&lock);
        usleep(TRIM_MICROS);
        pthread_mutex_lock(&lock);
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

void spill_stop_trimming(void)
{
    pthread_mutex_lock(&lock);
    bool trimmed = trims;
    pthread_t thread = trimmer;
    trims = false;
    pthread_mutex_unlock(&lock);
    if (trimmed)
        pthread_join(thread, NULL);
}

/* The room is taken beforehand, since a full disk would otherwise be a signal. */
static void *map_file(size_t size)
{
    int fd = spill_open_file();
    if (fd < 0)
        return MAP_FAILED;
    void *memory = fallocate(fd, 0, 0, (off_t)size)
                       ? MAP_FAILED
                       : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return memory;
}

void *spill_alloc(size_t count, size_t size)
{
    void *memory = count * size < LEAST_BYTES ? MAP_FAILED : map_file(count * size);
    if (memory == MAP_FAILED)
        return xmalloc(count, size);
    struct spill *s = xmalloc(1, sizeof *s);
    pthread_mutex_lock(&lock);
    *s = (struct spill){memory, count * size, spills};
    spills = s;
    trims = trims || !pthread_create(&trimmer, NULL, trim, NULL);
    pthread_mutex_unlock(&lock);
    return memory;
}

static size_t find(const void *memory, bool forgets)
{
    if (!spills || (uintptr_t)memory % getpagesize())
        return 0;
    pthread_mutex_lock(&lock);
    struct spill *s = spills, *before = NULL;
    for (; s && s->memory != memory; s = s->next)
        before = s;
    size_t size = s ? s->size : 0;
    if (s && forgets) {
        if (before)
            before->next = s->next;
        else
            spills = s->next;
        free(s);
    }
    pthread_mutex_unlock(&lock);
    return size;
}

size_t spill_size(const void *memory)
{
    return find(memory, false);
}

void spill_free(void *memory)
{
    size_t size = find(memory, true);
    if (size)
        munmap(memory, size);
    else
        free(memory);
}
