#include "explore/source.h"

#include <sys/stat.h>

#include "base/input.h"
#include "base/text.h"
#include "explore/navigate.h"
#include "query/line_costs.h"

enum { LINES_BEFORE = 2, LINES_AFTER = 4, FARTHEST_LISTED = 60 };
enum { LARGEST_SOURCE = 16 << 20, LONGEST_LINE = 400 };

uint32_t source_place(const struct profile *p, uint32_t place)
{
    uint32_t with_file = 0;
    for (; place; place = p->stacks.nodes.v[place].parent) {
        const struct frame *frame = &p->frames.v[place];
        if (frame->file && !profile_is_library(p, frame))
            return place;
        with_file = !with_file && frame->file ? place : with_file;
    }
    return with_file;
}

uint32_t source_place_of_row(const struct result *result, enum side side, uint32_t row,
                             uint32_t site)
{
    const struct tree *tree = result->tree;
    const struct profile *p = result->slices[side].profile, *owner = NULL;
    if (tree->key.view == VIEW_CODE)
        tree_frame(tree, row, &owner);
    return owner == p ? tree->origin[row] : p->sites.v[site].place[VIEW_CODE];
}

static char *if_source(char *path)
{
    struct stat info;
    if (!stat(path, &info) && S_ISREG(info.st_mode) && info.st_size <= LARGEST_SOURCE)
        return path;
    free(path);
    return NULL;
}

/* Tries ever shorter tails of the recorded path under a folder. A library's base name alone is
 * too likely to be some other file's. */
static char *find_under(const char *folder, const char *recorded, bool library)
{
    for (const char *tail = recorded + strspn(recorded, "/"); tail;) {
        const char *slash = strchr(tail, '/');
        char *path = slash || !library ? if_source(xasprintf("%s/%s", folder, tail)) : NULL;
        if (path)
            return path;
        tail = slash ? slash + 1 : NULL;
    }
    return NULL;
}

static char *folder_of_input(const struct load_request *request)
{
    const char *path = request->path_count ? request->paths[0] : NULL;
    for (int flag = 0; flag < LOAD_FLAGS && !path; flag++)
        path = request->flags[flag];
    struct stat info;
    if (path && !stat(path, &info) && S_ISDIR(info.st_mode))
        return xstrdup(path);
    return path ? xasprintf("%.*s.", (int)(text_basename(path) - path), path) : xstrdup(".");
}

/* The frame's file on this machine, or NULL. The caller frees it. */
static char *find_source(const struct explorer_setup *setup, const struct profile *p,
                         const struct frame *frame)
{
    const char *recorded = profile_text(p, frame->file);
    bool library = profile_is_library(p, frame);
    char *beside = folder_of_input(&setup->request);
    char *path = setup->source_root ? find_under(setup->source_root, recorded, library) : NULL;
    path = path || *recorded != '/' ? path : if_source(xstrdup(recorded));
    path = path ? path : find_under(beside, recorded, library);
    path = path ? path : find_under(".", recorded, library);
    free(beside);
    return path;
}

/* The file's lines up to `last`, with tabs as spaces. Line N is item N. */
static text_vec cut_lines(const char *text, int64_t last)
{
    text_vec lines = {0};
    for (vec_push(&lines, xstrdup("")); *text && (int64_t)lines.n <= last;) {
        size_t length = strcspn(text, "\n");
        struct buf line = {0};
        for (size_t i = 0; i < MIN(length, LONGEST_LINE) && text[i] != '\r'; i++)
            buf_add(&line, text[i] == '\t' ? "    " : &text[i], text[i] == '\t' ? 4 : 1);
        vec_push(&lines, buf_take(&line));
        text += length + (text[length] == '\n');
    }
    return lines;
}

/* SIZE_MAX for a line that neither starts nor ends a block: a blank, a comment, a closing bracket.
 */
static size_t indent_of(const char *line)
{
    size_t indent = strspn(line, " ");
    return strchr("#)]}", line[indent]) ? SIZE_MAX : indent;
}

struct extent {
    int64_t first, last;
};

/* Widens the extent to the function around a line, or outside any to its outermost block. */
static void widen_to_block(const text_vec *lines, int64_t line, struct extent *extent)
{
    int64_t head = line, end = line;
    size_t indent = indent_of(lines->v[line]);
    for (int64_t at = line; at > 0; at--) {
        size_t own = indent_of(lines->v[at]);
        if (own == SIZE_MAX || (own >= indent && at < line))
            continue;
        head = at;
        indent = own;
        if (!own || text_starts(lines->v[at] + own, "def ") ||
            text_starts(lines->v[at] + own, "async def "))
            break;
    }
    for (int64_t at = line + 1; at < (int64_t)lines->n && indent_of(lines->v[at]) > indent; at++)
        end = *lines->v[at] ? at : end;
    if (end > head)
        *extent = (struct extent){MAX(head, line - FARTHEST_LISTED), end};
}

/* The indent that all the lines share is left off. */
static void add_lines(const char *text, const struct slice *slice, enum metric metric,
                      const struct frame *frame, struct page *page)
{
    bool exact = slice->profile->has_exact_lines;
    int64_t line = frame->line;
    text_vec lines = cut_lines(text, line + FARTHEST_LISTED);
    struct extent shown = {MAX(line - LINES_BEFORE, 1),
                           MIN(line + LINES_AFTER, (int64_t)lines.n - 1)};
    if (exact && line > 0 && line < (int64_t)lines.n)
        widen_to_block(&lines, line, &shown);
    double *times = xcalloc(lines.n, sizeof *times);
    line_cost_vec costs = line_costs(slice, metric);
    vec_each(cost, &costs)
        if (cost->file == frame->file && cost->line >= shown.first && cost->line <= shown.last)
            times[cost->line] = cost->total;
    size_t indent = SIZE_MAX;
    int64_t hottest = 0;
    for (int64_t i = shown.first; i <= shown.last; i++) {
        size_t own = strspn(lines.v[i], " ");
        indent = lines.v[i][own] ? MIN(indent, own) : indent;
        hottest = exact && times[i] > times[hottest] ? i : hottest;
    }
    for (int64_t i = shown.first; i <= shown.last; i++) {
        page_add(page,
                 i == line      ? ENTRY_CURRENT
                 : i == hottest ? ENTRY_HOTTEST
                                : ENTRY_SOURCE,
                 times[i] > 0 ? units_time(times[i]).text : "", "%4d%s%s %s", (int)i,
                 i == hottest ? "●" : " ", i == line ? "▶" : " ",
                 lines.v[i] + strnlen(lines.v[i], indent));
        if (exact && i <= line + 1)
            page->in_sight = page->entries.n;
    }
    free(times);
    vec_free(&costs);
    text_vec_free(&lines);
}

void source_describe(const struct explorer_setup *setup, const struct slice *slice,
                     enum metric metric, uint32_t place, struct page *page)
{
    const struct profile *p = slice->profile;
    if (!(p->has_exact_lines && line_source(p, p->frames.v[place].file)) &&
        !(place = source_place(p, place)))
        return;
    const struct frame *frame = &p->frames.v[place];
    const char *text = line_source(p, frame->file);
    char *path = text ? NULL : find_source(setup, p, frame);
    struct input in = {0};
    struct error error;
    if (path && input_open(&in, path, NULL, &error)) {
        input_fill(&in, LARGEST_SOURCE);
        text = (const char *)in.at;
    }
    page_add(page, ENTRY_FACT, "source", "%s:%d%s%s%s", profile_text(p, frame->file), frame->line,
             frame->function ? " in " : "", profile_text(p, frame->function),
             text ? "" : " (not found here; try --source_root)");
    if (text)
        add_lines(text, slice, metric, frame, page);
    input_close(&in);
    free(path);
}

void act_edit(struct explorer *x)
{
    const struct profile *p = x->profile;
    const struct tree_pane *pane = explorer_tree_in_sight(x);
    uint32_t site = navigate_current_site(x), place = p->sites.v[site].place[VIEW_CODE];
    if (pane)
        place =
            source_place_of_row(tree_pane_result(pane), explorer_side(x, tree_pane_result(pane)),
                                tree_pane_line(pane)->row, site);
    const struct frame *frame = &p->frames.v[source_place(p, place)];
    char *path = frame->file && !x->setup.request.memory ? find_source(&x->setup, p, frame) : NULL;
    /* An absolute path cannot be taken for an option or a command. */
    char *absolute = path ? realpath(path, NULL) : NULL;
    struct error error;
    if (!frame->file)
        explorer_say(x, "no source line is recorded for this row");
    else if (x->setup.request.memory)
        explorer_say(x, "the demo's source is built in; the details pane shows it");
    else if (!absolute)
        explorer_complain(x, "%s is not found here; try --source_root",
                          profile_text(p, frame->file));
    else if (!x->host.edit(absolute, MAX(frame->line, 1), &error))
        explorer_complain(x, "%s", error.text);
    free(path);
    free(absolute);
}
