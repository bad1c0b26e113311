/* What the stream says of a recording as a whole: its properties, events, losses and warnings. */
#pragma once

#include "formats/perf_data_stacks.h"
#include "stream/encoder.h"

/* Gives each event that has samples its stream_id. */
void perf_facts_state(struct perf_survey *survey, struct encoder *encoder);
/* Those that show only once the samples are converted. */
void perf_facts_state_last(const struct perf_stacks *stacks, struct encoder *encoder);
/* Whether each of the event's samples is a thread leaving its CPU. */
bool perf_event_is_switch(const struct perf_event *event);
/* Whether the file ends before the recording did. */
bool perf_survey_is_partial(const struct perf_survey *survey);
