#include "explore/export.h"

#include <sys/stat.h>

#include "explore/actions.h"
#include "explore/jobs.h"
#include "query/options.h"

const struct export_format export_formats[] = {
    {"text", OUTPUT_TABLE, "an aligned table"},
    {"markdown", OUTPUT_MARKDOWN, "a table for an issue or a report"},
    {"csv", OUTPUT_CSV, "exact figures, for a spreadsheet"},
    {"json", OUTPUT_JSON, "exact figures, as a tree"},
    {"timeline", OUTPUT_TIMELINE, "these rows' events, for Perfetto"},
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

static void offer_formats(struct explorer *x)
{
    enum output_format own = x->panes[x->tab].type->exports_as,
                       likely = own ? own : x->query.output.format;
    static const char *const titles[VIEW_COUNT] = {"Export the scope view", "Export the code view",
                                                   "Export the graph view", "Export the op view"};
    menu_open(x, titles[x->query.view]);
    for (const struct export_format *f = export_formats; f->name; f++) {
        x->menu.list.cursor = f->format == likely ? x->menu.items.n : x->menu.list.cursor;
        menu_add(x, xasprintf("%-9s %s", f->name, f->help), xasprintf("export %s", f->name), false);
    }
}

static void ask_for_file(struct explorer *x, enum output_format format)
{
    const struct output *set = &x->query.output;
    char *name = xasprintf("opscope-%s%s", view_names[x->query.view], report_extension(format));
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
    if (!name)
        offer_formats(x);
    else if (!f->name)
        explorer_complain(
            x,
            "unknown format '%s'; there are text, markdown, csv, json, timeline, pprof and folded",
            name);
    else if (*rest)
        export_to(x, f->format, rest);
    else
        ask_for_file(x, f->format);
}

static void prepare_export(struct explorer *x, struct job *job)
{
    const struct tree_pane *pane = explorer_tree(x);
    job->query.output = x->export;
    if (!pane)
        return;
    job->shown = shown_hold(pane->shown);
    job->line = tree_pane_report(pane).top;
    /* A flame graph has no folds, and nor has the timeline. */
    if (!x->export_whole && !x->flame && explorer_tree_in_sight(x)) {
        size_t count = pane->shown->result->tree->count;
        job->open = memcpy(xmalloc(count, sizeof *job->open), pane->open, count);
    }
}

static bool run_export(struct job *job)
{
    if (!job->shown)
        return error_set(&job->error, "there are no rows to export");
    struct report report = {.result = job->shown->result, .top = job->line, .open = job->open};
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

const struct job_type export_job = {QUEUE_OTHER,         .needs_result = true,
                                    .doing = "writing…", .prepare = prepare_export,
                                    .run = run_export,   .finish = finish_export};
