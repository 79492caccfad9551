#include "explore/export.h"

#include <sys/stat.h>

#include "base/outfile.h"
#include "base/text.h"
#include "explore/jobs.h"
#include "query/options.h"

const struct export_format export_formats[] = {
    {"text", OUTPUT_TABLE, "an aligned table"},
    {"markdown", OUTPUT_MARKDOWN, "a table for an issue or a report"},
    {"csv", OUTPUT_CSV, "exact figures, for a spreadsheet"},
    {"json", OUTPUT_JSON, "exact figures, for a program"},
    {"timeline", OUTPUT_TIMELINE, "a trace, for Perfetto"},
    {"pprof", OUTPUT_PPROF, "for go tool pprof"},
    {"folded", OUTPUT_FOLDED, "stacks for flame graph tools"},
    {0},
};

void export_start(struct explorer *x, const struct output *output, bool whole)
{
    memmove(&x->export, output, sizeof x->export);
    x->export_whole = whole;
    explorer_want(x, JOB_EXPORT);
}

void export_to(struct explorer *x, enum output_format format, const char *typed)
{
    char *path = editor_typed_path(typed);
    struct stat info;
    if (!*path || !strcmp(path, "-") || strlen(path) >= sizeof x->export.file) {
        explorer_complain(x, "export needs a file's name");
    } else if (explorer_awaits(x, JOB_EXPORT)) {
        explorer_complain(x, "the last export is still being written");
    } else {
        x->export.format = format;
        x->export_whole = false;
        snprintf(x->export.file, sizeof x->export.file, "%s", path);
        if (!stat(path, &info) && S_ISREG(info.st_mode))
            prompt_open(x, PROMPT_OVERWRITE, "");
        else
            export_start(x, &x->export, false);
    }
    free(path);
}

static unsigned formats_of(const struct pane_type *type)
{
    return type->write        ? type->formats
           : type->tabulate   ? SHEET_FORMATS
           : type->shows_tree ? ~0U
                              : 0;
}

static void offer_formats(struct explorer *x)
{
    const struct pane *pane = &x->panes[x->tab];
    enum output_format likely =
        pane->type->exports_as ? pane->type->exports_as : x->query.output.format;
    menu_open(x, "Export");
    for (const struct export_format *f = export_formats; f->name; f++) {
        if (!(formats_of(pane->type) & BIT(f->format)))
            continue;
        x->menu.list.cursor = f->format == likely ? x->menu.items.n : x->menu.list.cursor;
        menu_add(x, xasprintf("%-9s %s", f->name, f->help), xasprintf("export %s", f->name), false);
    }
    snprintf(x->menu.heading, sizeof x->menu.heading, "Export the %s view", pane->command);
    x->menu.title = x->menu.heading;
}

static void ask_for_file(struct explorer *x, enum output_format format)
{
    const struct output *set = &x->query.output;
    char *name = xasprintf("opscope-%s%s", x->panes[x->tab].command, report_extension(format));
    x->export.format = format;
    prompt_open(x, PROMPT_FILE, set->format == format && set->file[0] ? set->file : name);
    free(name);
}

void act_export(struct explorer *x, char *rest)
{
    const char *name = language_word(&rest);
    const struct export_format *f = export_formats;
    while (name && f->name && strcasecmp(name, f->name) != 0 &&
           strcmp(name, output_names[f->format]) != 0)
        f++;
    rest += strspn(rest, " ");
    if (!formats_of(x->panes[x->tab].type))
        explorer_say(x, "this view has nothing to export");
    else if (!name)
        offer_formats(x);
    else if (!f->name)
        explorer_complain(
            x,
            "unknown format '%s'; there are text, markdown, csv, json, timeline, pprof and folded",
            name);
    else if (!(formats_of(x->panes[x->tab].type) & BIT(f->format)))
        explorer_complain(x, "the %s view cannot be written as %s", x->panes[x->tab].command,
                          f->name);
    else if (*rest)
        export_to(x, f->format, rest);
    else
        ask_for_file(x, f->format);
}

static bool write_sheet(struct job *job, FILE *out)
{
    return sheet_put(job->made, job->query.output.format, 0, out, &job->error);
}

static void discard_sheet(void *sheet)
{
    sheet_free(sheet);
    free(sheet);
}

static void prepare_export(struct explorer *x, struct job *job)
{
    const struct tree_pane *pane = explorer_tree(x);
    struct pane *tab = &x->panes[x->tab];
    job->query.output = x->export;
    job->item = explorer_item(x, PANE_MAIN);
    if ((job->write = tab->type->write))
        return;
    if (tab->type->tabulate) {
        struct sheet *sheet = job->made = xcalloc(1, sizeof *sheet);
        sheet->name = tab->command;
        tab->type->tabulate(x, tab, sheet);
        job->write = write_sheet;
    }
    if (job->write || !pane)
        return;
    job->shown = shown_hold(pane->shown);
    job->line = tree_pane_report(pane).top;
    /* A flame graph has no folds. */
    if (!x->export_whole && !x->flame) {
        size_t count = pane->shown->result->tree->count;
        job->open = memcpy(xmalloc(count, sizeof *job->open), pane->open, count);
    }
}

/* Programs get the recorded rows, with the folds and the zoom of those of the same name on screen.
 */
static bool write_recorded(struct job *job, const struct report *seen)
{
    const struct result *shown = seen->result;
    struct query query = shown->query;
    query.order_by = query_order(&query);
    query.for_people = false;
    struct result *result = engine_run(job->engine, &query, NULL, &job->error);
    if (!result)
        return false;
    struct strtab unfolded = {0};
    struct buf scratch = {0};
    uint32_t top = seen->top;
    if (top && line_has_children(shown, top) &&
        shown->tree->marks[shown->lines.v[top + 1].row] & MARK_PASS)
        top = shown->lines.v[top].parent; /* a layer has no recorded row */
    char *zoomed = xstrdup(tree_name(shown->tree, shown->lines.v[top].row, &scratch));
    for (uint32_t line = seen->top; line != NO_LINE; line = report_next(seen, line)) {
        const char *name = tree_name(shown->tree, shown->lines.v[line].row, &scratch);
        if (!report_is_leaf(seen, line))
            strtab_add(&unfolded, name, strlen(name));
    }
    bool *open = xcalloc(result->tree->count, sizeof *open);
    struct report report = {result, .open = open};
    vec_each(line, &result->lines) {
        const char *name = tree_name(result->tree, line->row, &scratch);
        open[line->row] = strtab_find(&unfolded, name, strlen(name));
        report.top = strcmp(name, zoomed) ? report.top : line - result->lines.v;
    }
    bool ok = report_write(&report, &job->query.output, &job->error);
    free(open);
    free(zoomed);
    buf_free(&scratch);
    strtab_free(&unfolded);
    result_free(result);
    return ok;
}

static bool run_export(struct job *job)
{
    struct outfile out;
    if (job->write) {
        if (!outfile_open(&out, job->query.output.file, &job->error))
            return false;
        if (job->write(job, out.stream))
            return outfile_commit(&out, &job->error);
        outfile_discard(&out);
        return false;
    }
    if (!job->shown)
        return error_set(&job->error, "there are no rows to export");
    struct report report = {.result = job->shown->result, .top = job->line, .open = job->open};
    enum output_format format = job->query.output.format;
    if (report.result->tree->titles && (format > OUTPUT_MARKDOWN || format == OUTPUT_TFPROF))
        return write_recorded(job, &report);
    return report_write(&report, &job->query.output, &job->error);
}

static void finish_export(struct explorer *x, struct job *job)
{
    if (job->ok) {
        explorer_say(x, "wrote %s", job->query.output.file);
        return;
    }
    explorer_complain(x, "%s", job->error.text);
    x->state = x->state == LEAVING ? RUNNING : x->state; /* the user must see this */
}

const struct job_type export_job = {
    QUEUE_ENGINE,      .needs_result = true,    .doing = "writing…",     .prepare = prepare_export,
    .run = run_export, .finish = finish_export, .discard = discard_sheet};

static void put_word(struct buf *out, const char *flag, const char *value)
{
    buf_putc(out, ' ');
    if (flag)
        buf_printf(out, "--%s=", flag);
    else if (value[0] == '-' && value[1])
        buf_puts(out, "./");
    text_quote_shell(out, value);
}

static void put_inputs(const struct explorer *x, struct buf *out)
{
    const struct load_request *request = &x->setup.request;
    if (x->captured) {
        put_word(out, NULL, x->captured);
        return;
    }
    if (request->memory)
        buf_puts(out, request->memory == demo_tfprof ? " --demo=tfprof" : " --demo");
    if (request->format)
        put_word(out, "format", request->format);
    for (size_t i = 0; i < request->path_count; i++)
        put_word(out, NULL, request->paths[i]);
    /* As plain paths, since tfprof's flags would bring tfprof's defaults with them. */
    for (int flag = 0; flag < LOAD_FLAGS; flag++) {
        char *copy = xstrdup(request->flags[flag] ? request->flags[flag] : ""), *rest = copy;
        for (char *path; (path = strsep(&rest, flag == LOAD_RUN_META ? "," : ""));)
            if (*path)
                put_word(out, NULL, path);
        free(copy);
    }
}

static void put_literal_pattern(const char *name, struct buf *out)
{
    for (; *name; name++) {
        if (*name == ',')
            buf_puts(out, "\\x2c");
        else
            buf_printf(out, "%s%c", strchr("\\^$.|?*+()[]{}~", *name) ? "\\" : "", *name);
    }
}

/* The query less what its view ignores, with the zoom said in patterns. */
static void flatten(const struct tree_pane *pane, struct query *query)
{
    const struct result *result = tree_pane_result(pane);
    uint32_t top = result->lines.v[tree_pane_report(pane).top].row;
    *query = result->query;
    query->fold_library = result->tree->key.fold_library;
    query->consumers = result->tree->key.consumers;
    query->references = result->tree->key.references;
    query->op_detail = result->tree->key.op_detail;
    if (!top)
        return;
    struct buf name = {0}, pattern = {0};
    struct error unused;
    put_literal_pattern(tree_name(result->tree, top, &name), &pattern);
    query_set(query, query->view == VIEW_OP ? "show_name_regexes" : "start_name_regexes",
              buf_text(&pattern), &unused);
    buf_free(&name);
    buf_free(&pattern);
}

void act_command(struct explorer *x)
{
    if (!explorer_tree(x))
        return;
    struct query query;
    struct buf line = {0}, value = {0};
    flatten(explorer_tree(x), &query);
    buf_printf(&line, "opscope %s", view_names[query.view]);
    put_inputs(x, &line);
    for (const struct option *option = options; option->name; option++) {
        value.n = 0;
        option_get(option, &query, &value);
        if (!option_is_default(option, &query) || option->type == OPTION_SELECT)
            put_word(&line, option->name, buf_text(&value));
    }
    page_add(explorer_open_pager(x, "Command"), ENTRY_FACT, "", "%s", buf_text(&line));
    buf_free(&line);
    buf_free(&value);
}

void act_copy(struct explorer *x)
{
    struct buf scratch = {0};
    struct item item = explorer_item(x, x->focus);
    item = item.name ? item : explorer_item(x, PANE_MAIN);
    const char *text = item.name;
    for (size_t i = 0; x->pager_title && i < x->pager.entries.n; i++)
        buf_join(&scratch, "\n", x->pager.entries.v[i].text);
    if (x->pager_title)
        text = buf_text(&scratch);
    else if (item.shown)
        text = tree_name(item.shown->result->tree, item.id, &scratch);
    if (text) {
        const char *doubt = x->host.copy(text);
        explorer_say(x, "copied %s%s%s", x->pager_title ? "this page" : text, doubt ? "; " : "",
                     doubt ? doubt : "");
    }
    buf_free(&scratch);
}
