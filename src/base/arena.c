#include "base/arena.h"

enum { FIRST_BLOCK = 4096, MOST_DOUBLINGS = 12 };

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + 3) & ~(size_t)3;
    if (size > arena->left) {
        arena->left = MAX(size, (size_t)FIRST_BLOCK << MIN(arena->blocks.n, MOST_DOUBLINGS));
        arena->next = xmalloc(arena->left, 1);
        vec_push(&arena->blocks, arena->next);
    }
    void *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memory;
}

void arena_free(struct arena *arena)
{
    text_vec_free(&arena->blocks);
    *arena = (struct arena){0};
}
