/* The matcher of filter.h. */
#include "query/filter.h"

/* What is typed as a filter may be a name as the screen shows it. */
static bool title_matches(const struct tree *tree, uint32_t row, struct pattern *pattern,
                          struct buf *scratch)
{
    const char *title = tree->key.for_people ? tree_title(tree, row, scratch) : tree->label[row];
    return title != tree->label[row] && pattern_matches(pattern, title, strlen(title));
}

/* NULL unless the text would mean something else as a list of regexes, and yet a name holds it. */
static struct pattern *as_literal(const struct tree *tree, const char *text,
                                  const atomic_bool *cancel)
{
    struct pattern *literal = strpbrk(text, "\\^$.|?*+()[]{},") ? pattern_literal(text) : NULL;
    bool in_paths = strchr(text, '/'), found = false;
    struct buf scratch = {0};
    for (uint32_t row = 1; literal && row < tree->count && !found && !*cancel; row++) {
        const char *name = in_paths ? tree_name(tree, row, &scratch) : tree->label[row];
        found = pattern_matches(literal, name, strlen(name)) ||
                title_matches(tree, row, literal, &scratch);
    }
    buf_free(&scratch);
    if (!found)
        pattern_free(literal);
    return found ? literal : NULL;
}

bool matcher_prepare(struct matcher *m, const char *list, const struct tree *tree,
                     struct strtab *literals, const atomic_bool *cancel, struct error *error)
{
    if (!m->list || m->tree != tree || strcmp(m->list, list) != 0) {
        matcher_free(m);
        m->tree = tree;
        m->constant = pattern_matches_all(list);
        if (!m->constant && !pattern_is_empty(list)) {
            m->verdicts = xcalloc(tree->count, sizeof *m->verdicts);
            m->anywhere = *list == PATTERN_ANYWHERE;
            if (literals && strtab_find(literals, list, strlen(list)))
                m->pattern = pattern_literal(list + 1);
            else if (m->anywhere && (m->pattern = as_literal(tree, list + 1, cancel)) && literals)
                strtab_add(literals, list, strlen(list));
            if (!m->pattern && !(m->pattern = pattern_compile(list, error)))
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
    /* A scope's title is part of the path of all that is below it. */
    bool by_title = m->anywhere && (m->verdicts[m->tree->parent[row]] == 3 ||
                                    title_matches(m->tree, row, m->pattern, &m->title));
    m->verdicts[row] = by_title ? 3 : 1 + matches;
    return matches || by_title;
}

void matcher_free(struct matcher *m)
{
    pattern_free(m->pattern);
    free(m->list);
    free(m->verdicts);
    buf_free(&m->title);
    buf_free(&m->path);
    vec_free(&m->path_rows);
    vec_free(&m->path_ends);
    *m = (struct matcher){0};
}
