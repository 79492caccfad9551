#include "explore/source.h"

#include <sys/stat.h>

#include "base/input.h"
#include "base/text.h"
#include "explore/navigate.h"

enum { LINES_BEFORE = 2, LINES_AFTER = 4, LINES_SHOWN = LINES_BEFORE + 1 + LINES_AFTER };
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

static bool is_built_in(const struct explorer_setup *setup, const struct profile *p,
                        const struct frame *frame)
{
    return setup->built_in_source &&
           !strcmp(setup->built_in_source->name, profile_text(p, frame->file));
}

/* The time at and below each line from `first` on. A line that recurses counts once. */
static void time_lines(const struct slice *slice, str_id file, int64_t first,
                       double times[LINES_SHOWN])
{
    const struct profile *p = slice->profile;
    size_t places = trie_count(&p->stacks);
    unsigned *lines_above = xcalloc(places, sizeof *lines_above);
    for (size_t place = 1; place < places; place++) {
        const struct frame *frame = &p->frames.v[place];
        bool shown =
            frame->file == file && frame->line >= first && frame->line < first + LINES_SHOWN;
        lines_above[place] =
            lines_above[p->stacks.nodes.v[place].parent] | (shown ? BIT(frame->line - first) : 0);
    }
    int64_t *values = slice_site_values(slice, METRIC_MICROS, VIEW_CODE);
    for (size_t id = 1; id < p->sites.n; id++) {
        unsigned lines = lines_above[p->sites.v[id].place[VIEW_CODE]];
        for (int i = 0; lines; i++, lines >>= 1)
            times[i] += lines & 1 ? (double)values[id] / (double)slice_divisor(slice) : 0;
    }
    free(values);
    free(lines_above);
}

/* The lines from `first` on, with tabs as spaces. */
static text_vec cut_lines(const char *text, int64_t first)
{
    text_vec lines = {0};
    for (int64_t number = 1; *text && number < first + LINES_SHOWN; number++) {
        size_t length = strcspn(text, "\n");
        struct buf line = {0};
        for (size_t i = 0; number >= first && i < MIN(length, LONGEST_LINE) && text[i] != '\r'; i++)
            buf_add(&line, text[i] == '\t' ? "    " : &text[i], text[i] == '\t' ? 4 : 1);
        if (number >= first)
            vec_push(&lines, buf_take(&line));
        text += length + (text[length] == '\n');
    }
    return lines;
}

/* The indent that all the lines share is left off. */
static void add_lines(const char *text, const struct slice *slice, const struct frame *frame,
                      struct page *page)
{
    int64_t first = MAX((int64_t)frame->line - LINES_BEFORE, 1);
    double times[LINES_SHOWN] = {0};
    time_lines(slice, frame->file, first, times);
    text_vec lines = cut_lines(text, first);
    size_t indent = SIZE_MAX;
    vec_each(line, &lines)
        indent = (*line)[strspn(*line, " ")] ? MIN(indent, strspn(*line, " ")) : indent;
    for (size_t i = 0; i < lines.n; i++) {
        bool current = first + (int64_t)i == frame->line;
        page_add(page, current ? ENTRY_CURRENT : ENTRY_SOURCE,
                 times[i] > 0 ? units_time(times[i]).text : "", "%4d%s %s", (int)(first + i),
                 current ? " ▶" : "  ", lines.v[i] + strnlen(lines.v[i], indent));
    }
    text_vec_free(&lines);
}

void source_describe(const struct explorer_setup *setup, const struct slice *slice, uint32_t place,
                     struct page *page)
{
    const struct profile *p = slice->profile;
    if (!(place = source_place(p, place)))
        return;
    const struct frame *frame = &p->frames.v[place];
    bool built_in = is_built_in(setup, p, frame);
    char *path = built_in ? NULL : find_source(setup, p, frame);
    struct input in = {0};
    struct error error;
    if (built_in)
        input_open_memory(&in, "", setup->built_in_source->data, setup->built_in_source->size);
    bool found = built_in || (path && input_open(&in, path, NULL, &error));
    page_add(page, ENTRY_FACT, "source", "%s:%d%s%s%s", profile_text(p, frame->file), frame->line,
             frame->function ? " in " : "", profile_text(p, frame->function),
             found ? "" : " (not found here; try --source_root)");
    if (found) {
        input_fill(&in, LARGEST_SOURCE);
        add_lines((const char *)in.at, slice, frame, page);
    }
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
    char *path =
        frame->file && !is_built_in(&x->setup, p, frame) ? find_source(&x->setup, p, frame) : NULL;
    /* An absolute path cannot be taken for an option or a command. */
    char *absolute = path ? realpath(path, NULL) : NULL;
    struct error error;
    if (!frame->file)
        explorer_say(x, "no source line is recorded for this row");
    else if (is_built_in(&x->setup, p, frame))
        explorer_say(x, "the demo's source is built in; the details pane shows it");
    else if (!absolute)
        explorer_complain(x, "%s is not found here; try --source_root",
                          profile_text(p, frame->file));
    else if (!x->host.edit(absolute, MAX(frame->line, 1), &error))
        explorer_complain(x, "%s", error.text);
    free(path);
    free(absolute);
}
