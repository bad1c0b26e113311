/* What the recorder says beside the kernel's records: in sections of a file, or in a pipe's
 * records. */
#pragma once

#include "formats/perf_data_survey.h"

/* Reads the events and features in a file's header. */
MUST_USE struct error *perf_features_read_header(struct perf_survey *survey);
/* For any record of the recorder's own. */
void perf_features_read_record(struct perf_survey *survey, struct perf_record record);
