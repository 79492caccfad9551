/* The lines that cost most, with their text, for the summary of a profile that has exact lines. */
#include "base/text.h"
#include "query/line_costs.h"
#include "report/report.h"

enum { MOST_LINES = 5, USUAL_WIDTH = 100 };

static void add_text(struct buf *out, const char *source, int32_t line)
{
    while (source && --line > 0)
        source = (source = strchr(source, '\n')) ? source + 1 : NULL;
    if (!source)
        return;
    source += strspn(source, " \t");
    text_clean(out, source, strcspn(source, "\r\n"));
}

void write_costliest_lines(const struct slice *slice, enum metric metric, int width, FILE *out)
{
    const struct profile *p = slice->profile;
    line_cost_vec costs = line_costs(slice, metric);
    double whole = 0;
    int64_t *values = slice_site_values(slice, metric, VIEW_CODE);
    for (size_t site = 1; site < p->sites.n; site++)
        whole += p->sites.v[site].place[VIEW_CODE] ? (double)values[site] : 0;
    whole /= (double)slice_divisor(slice);
    size_t count = 0;
    char *places[MOST_LINES];
    int widest = 0;
    for (; count < MIN(costs.n, MOST_LINES) && costs.v[count].own > whole / 200; count++) {
        const struct line_cost *cost = &costs.v[count];
        places[count] = xasprintf("%s:%d", text_basename(profile_text(p, cost->file)), cost->line);
        widest = MAX(widest, text_width(places[count]));
    }
    if (count)
        fputs("The lines that cost most:\n", out);
    struct buf text = {0}, fitted = {0};
    for (size_t i = 0; i < count; i++, text.n = fitted.n = 0) {
        const struct line_cost *cost = &costs.v[i];
        buf_printf(&text, "%10s %5.1f%%  %s%*s  ", units_time(cost->own).text,
                   100 * ratio(cost->own, whole), places[i], widest - text_width(places[i]), "");
        add_text(&text, line_source(p, cost->file), cost->line);
        text_fit(&fitted, buf_text(&text), width ? width : USUAL_WIDTH, "...");
        fprintf(out, "%s\n%s", buf_text(&fitted), i + 1 == count ? "\n" : "");
        free(places[i]);
    }
    buf_free(&text);
    buf_free(&fitted);
    free(values);
    vec_free(&costs);
}
