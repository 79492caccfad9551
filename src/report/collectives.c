#include "report/collectives.h"

#include <math.h>

#include "model/collectives.h"

void tabulate_collectives(const struct slice *slice, const traffic_vec *rows, struct sheet *sheet)
{
    const struct profile *p = slice->profile;
    bool has_groups = false, has_purposes = false, has_waits = false;
    vec_each(row, rows) {
        has_groups |= row->exchange->group != 0;
        has_purposes |= row->exchange->purpose != 0;
        has_waits |= !isnan(row->wait);
    }
    sheet->name = "collectives";
    buf_printf(&sheet->title, "%s: collectives, ", profile_text(p, p->title));
    slice_describe(slice, &sheet->title);
    if (!has_waits)
        buf_puts(&sheet->title, "; with no other member's trace, times include waiting");
    sheet_column(sheet, "group", has_groups ? "group" : NULL, SHEET_TEXT);
    sheet_column(sheet, "description", has_purposes ? "for" : NULL, SHEET_TEXT);
    sheet_column(sheet, "kind", "kind", SHEET_TEXT);
    sheet_column(sheet, "ranks", "ranks", SHEET_ID);
    sheet_column(sheet, "bytes", "size", SHEET_BYTES);
    sheet_column(sheet, "count", "count", SHEET_COUNT);
    sheet_column(sheet, "transfer_micros", "transfer", SHEET_TIME);
    sheet_column(sheet, "wait_micros", has_waits ? "wait" : NULL, SHEET_TIME);
    sheet_column(sheet, "bus_gigabytes_per_second", "bus GB/s", SHEET_COUNT);
    sheet_column(sheet, "hidden_percent", "hidden", SHEET_PERCENT);
    sheet_column(sheet, "last_rank", has_waits ? "last" : NULL, SHEET_ID);
    sheet_column(sheet, "last_percent", has_waits ? "of them" : NULL, SHEET_PERCENT);
    vec_each(row, rows) {
        const struct exchange *x = row->exchange;
        sheet_text(sheet, profile_text(p, x->group));
        sheet_text(sheet, profile_text(p, x->purpose));
        sheet_text(sheet, collective_names[x->kind]);
        sheet_number(sheet, row->members ? (double)row->members : NAN);
        sheet_number(sheet, x->bytes ? (double)x->bytes : NAN);
        sheet_number(sheet, row->count);
        sheet_number(sheet, row->transfer);
        sheet_number(sheet, row->wait);
        sheet_number(sheet, row->bandwidth / 1e9);
        sheet_number(sheet, 100 * row->hidden);
        sheet_number(sheet,
                     isnan(row->last_share) ? NAN : (double)p->ranks.v[row->last_rank].number);
        sheet_number(sheet, 100 * row->last_share);
    }
}

bool write_collectives(const struct slice *slice, enum output_format format, int width, FILE *out,
                       struct error *error)
{
    const struct profile *p = slice->profile;
    if (!p->members.n)
        return error_set(error, "%s: holds no collectives", profile_text(p, p->title));
    struct sheet sheet = {0};
    traffic_vec rows = traffic_sum(slice);
    tabulate_collectives(slice, &rows, &sheet);
    bool ok = sheet_put(&sheet, format, width, out, error);
    sheet_free(&sheet);
    vec_free(&rows);
    return ok;
}
