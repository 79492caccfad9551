/* The steps of each rank, and where their wall time went. */
#include <inttypes.h>

#include "analysis/breakdown.h"
#include "report/pprof_file.h"
#include "report/report.h"
#include "report/sheet.h"
#include "syntax/json_writer.h"

typedef VEC(const struct breakdown *) row_vec;

static void fill_sheet(const struct profile *p, const row_vec *rows, struct sheet *sheet)
{
    static const char *const keys[PART_COUNT] = {[PART_COMPUTE] = "compute_micros",
                                                 [PART_COMMUNICATION] = "communication_micros",
                                                 [PART_INPUT] = "input_micros",
                                                 [PART_IDLE] = "idle_micros"};
    buf_printf(&sheet->title, "%s: where each step's wall time went", profile_text(p, p->title));
    sheet_column(sheet, "step", "step", SHEET_ID);
    sheet_column(sheet, "rank", p->ranks.n > 1 ? "rank" : NULL, SHEET_ID);
    sheet_column(sheet, "micros", "wall", SHEET_TIME);
    for (int part = 0; part < PART_COUNT; part++)
        sheet_column(sheet, keys[part], part_names[part], SHEET_TIME);
    sheet_column(sheet, "outlier", NULL, SHEET_ID);
    sheet_column(sheet, "straggler", NULL, SHEET_ID);
    sheet_column(sheet, NULL, "note", SHEET_TEXT);
    vec_each(each, rows) {
        const struct breakdown *row = *each;
        sheet_number(sheet, (double)p->steps.v[row->step].number);
        sheet_number(sheet, (double)p->ranks.v[row->rank].number);
        sheet_number(sheet, (double)row->wall);
        for (int part = 0; part < PART_COUNT; part++)
            sheet_number(sheet, (double)row->parts[part]);
        sheet_number(sheet, row->outlier);
        sheet_number(sheet, row->straggler);
        sheet_text(sheet, row->straggler                  ? "straggler"
                          : row->outlier                  ? "outlier"
                          : p->steps.v[row->step].is_stub ? (p->counts_steps ? "partial" : "empty")
                                                          : "");
    }
}

static void put_span(struct json_writer *w, const char *name, int64_t rank, picos start,
                     picos length)
{
    json_open_line(w, "\n");
    json_put_text(w, "ph", "X");
    json_put_integer(w, "pid", rank);
    json_put_integer(w, "tid", 0);
    json_put_text(w, "name", name);
    json_put_literal(w, "ts", units_plain(UNIT_TIME, (double)start).text);
    json_put_literal(w, "dur", units_plain(UNIT_TIME, (double)length).text);
    json_close(w, "}");
}

/* A step's parts lie end to end, as in its bar, and not where they happened. */
static void put_trace(const struct profile *p, const row_vec *rows, FILE *out)
{
    struct json_writer w = {.out = out};
    json_open(&w, NULL, '{');
    json_open(&w, "traceEvents", '[');
    vec_each(each, rows) {
        const struct breakdown *row = *each;
        const struct rank *rank = &p->ranks.v[row->rank];
        char *name = xasprintf("step %" PRId64, p->steps.v[row->step].number);
        picos start = sat_sub(row->start, rank->start);
        put_span(&w, name, rank->number, start, row->wall);
        for (int part = 0; part < PART_COUNT; start = sat_add(start, row->parts[part++]))
            if (row->parts[part])
                put_span(&w, part_names[part], rank->number, start, row->parts[part]);
        free(name);
    }
    json_finish(&w, "\n]}\n");
}

/* A stack of step, rank and part for each part: in pprof's format, or else folded. */
static void put_stacks(const struct profile *p, const row_vec *rows, struct pprof_file *pprof,
                       FILE *out)
{
    vec_each(each, rows) {
        const struct breakdown *row = *each;
        char *step = xasprintf("step %" PRId64, p->steps.v[row->step].number);
        char *rank = xasprintf("rank %" PRId64, p->ranks.v[row->rank].number);
        for (int part = 0; part < PART_COUNT; part++) {
            int64_t nanos = row->parts[part] / PICOS_PER_NANO;
            const char *names[] = {part_names[part], rank, step};
            uint64_t stack[COUNT_OF(names)];
            for (size_t i = 0; pprof && nanos && i < COUNT_OF(names); i++)
                stack[i] = pprof_add_location(pprof, names[i], "", 0, 0);
            if (nanos && pprof)
                pprof_add_sample(pprof, &(struct pprof_sample){stack, COUNT_OF(stack), &nanos,
                                                               .value_count = 1});
            else if (nanos)
                fprintf(out, "%s;%s;%s %" PRId64 "\n", step, rank, part_names[part],
                        (nanos + 500) / 1000);
        }
        free(step);
        free(rank);
    }
}

bool write_steps(const struct slice *slice, enum output_format format, int width, FILE *out,
                 struct error *error)
{
    const struct profile *p = slice->profile;
    struct sheet sheet = {.name = "steps"};
    row_vec rows = {0};
    vec_each(row, breakdown_of(p))
        if (slice_has_step(slice, row->step) && slice_has_rank(slice, row->rank))
            vec_push(&rows, row);
    bool ok = rows.n || error_set(error, "%s: holds no timed steps", profile_text(p, p->title));
    if (ok && format == OUTPUT_TIMELINE) {
        put_trace(p, &rows, out);
    } else if (ok && format == OUTPUT_PPROF) {
        struct pprof_file *pprof = pprof_open(out);
        pprof_add_type(pprof, "wall", "nanoseconds");
        put_stacks(p, &rows, pprof, out);
        pprof_close(pprof);
    } else if (ok && format == OUTPUT_FOLDED) {
        put_stacks(p, &rows, NULL, out);
    } else if (ok) {
        fill_sheet(p, &rows, &sheet);
        ok = sheet_put(&sheet, format, width, out, error);
    }
    sheet_free(&sheet);
    vec_free(&rows);
    return ok;
}
