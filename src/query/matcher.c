/* The matcher of filter.h. */
#include "query/filter.h"

/* Whether the text would mean something else as a list of regexes, and yet a name holds it. */
static bool takes_literally(struct matcher *m, const char *text, const atomic_bool *cancel)
{
    if (!strpbrk(text, "\\^$.|?*+()[]{},") || !(m->pattern = pattern_literal(text)))
        return false;
    bool in_paths = strchr(text, '/');
    for (uint32_t row = 1; row < m->tree->count && !*cancel; row++)
        if (in_paths
                ? matcher_try(m, row)
                : pattern_matches(m->pattern, m->tree->label[row], strlen(m->tree->label[row])))
            return true;
    pattern_free(m->pattern);
    memset(m->verdicts, 0, m->tree->count);
    return false;
}

bool matcher_prepare(struct matcher *m, const char *list, const struct tree *tree,
                     const atomic_bool *cancel, struct error *error)
{
    if (!m->list || m->tree != tree || strcmp(m->list, list) != 0) {
        matcher_free(m);
        m->tree = tree;
        m->constant = pattern_matches_all(list);
        if (!m->constant && !pattern_is_empty(list)) {
            m->verdicts = xcalloc(tree->count, sizeof *m->verdicts);
            bool literal = *list == PATTERN_ANYWHERE && takes_literally(m, list + 1, cancel);
            if (!literal && !(m->pattern = pattern_compile(list, error)))
                return false;
        }
        m->list = *cancel ? NULL : xstrdup(list);
    }
    if (m->pattern)
        pattern_watch(m->pattern, cancel);
    return true;
}

/* Changes the path into the row's, keeping the part that they share. */
static void follow_path(struct matcher *m, uint32_t row)
{
    const struct tree *tree = m->tree;
    id_vec *rows = &m->path_rows;
    while (rows->n && (vec_last(rows) > row || tree->end[vec_last(rows)] <= row))
        rows->n--;
    size_t shared = m->path_ends.n = rows->n;
    uint32_t above = shared ? vec_last(rows) : 0;
    for (uint32_t at = row; at != above; at = tree->parent[at])
        vec_push(rows, at);
    for (size_t i = rows->n, at = row; i-- > shared; at = tree->parent[at])
        rows->v[i] = at;
    m->path.n = shared ? vec_last(&m->path_ends) : 0;
    for (size_t i = shared; i < rows->n; i++) {
        buf_add(&m->path, "/", i > 0);
        buf_puts(&m->path, tree->label[rows->v[i]]);
        vec_push(&m->path_ends, m->path.n);
    }
}

bool matcher_try(struct matcher *m, uint32_t row)
{
    bool matches;
    if (m->tree->has_passes) {
        const char *name = tree_name(m->tree, row, &m->path);
        matches = pattern_matches(m->pattern, name, strlen(name));
    } else if (m->tree->trunk && m->tree->trunk[row]) {
        follow_path(m, m->tree->trunk[row]);
        buf_puts(&m->path, m->tree->trunk[m->tree->parent[row]] ? "/.../" : "/");
        buf_puts(&m->path, m->tree->label[row]);
        matches = pattern_matches(m->pattern, m->path.v, m->path.n);
    } else if (m->tree->key.view == VIEW_SCOPE && row) {
        follow_path(m, row);
        matches = pattern_matches(m->pattern, m->path.v, m->path.n);
    } else {
        matches = pattern_matches(m->pattern, m->tree->label[row], strlen(m->tree->label[row]));
    }
    m->verdicts[row] = 1 + matches;
    return matches;
}

void matcher_free(struct matcher *m)
{
    pattern_free(m->pattern);
    free(m->list);
    free(m->verdicts);
    buf_free(&m->path);
    vec_free(&m->path_rows);
    vec_free(&m->path_ends);
    *m = (struct matcher){0};
}
