/* Where the samples channel arrives: it is stored as it comes, and skimmed for how the run goes. */
#pragma once

#include "capture/writer.h"
#include "collect/fetcher.h"
#include "stream/decoder.h"

struct intake {
    struct capture_writer *writer;
    struct fetcher *fetcher; /* hears of each module */
    struct decoder *decoder;
    uint64_t received_bytes, lost_samples;
    bool has_ended;
};

/* The intake must not move afterwards. */
void intake_open(struct intake *intake, struct capture_writer *writer, struct fetcher *fetcher);
MUST_USE struct error *intake_take(struct intake *intake, const struct chunk *chunk);
uint64_t intake_samples(const struct intake *intake);
/* Adds what only the host knows, its warnings included, and writes everything out. */
MUST_USE struct error *intake_finish(struct intake *intake, const string_list *warnings);
void intake_cleanup(struct intake *intake);
