/* tfprof's pprof profile: the code view, with a sample for each graph node. */
#pragma once

#include "report/writers.h"

report_writer write_tfprof_pprof;
/* "microseconds", "bytes" or "count". */
const char *pprof_unit(enum metric metric);
