/* A writer for each output format. Each is a row of the table in report.c. */
#pragma once

#include "report/report.h"

typedef bool report_writer(const struct report *report, FILE *out, struct error *error);

report_writer write_table, write_markdown, write_csv, write_json, write_folded;
/* tfprof's text report, and its timelines: flame charts, and the graph view's threads. */
report_writer write_tfprof, write_tfprof_timeline;
/* Chrome trace JSON of the real events of the rows shown. */
report_writer write_timeline;
report_writer write_pprof;

/* Writes text so that Markdown shows it as it is, in a table's cell too. */
void report_markdown(FILE *out, const char *text);
