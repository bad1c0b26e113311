/* The host's end of the link, from the collector's hello to our goodbye. */
#pragma once

#include "capture/writer.h"
#include "collect/steering.h"
#include "collect/uploader.h"
#include "target/target.h"

/* Everything is borrowed. */
struct dialogue_setting {
    struct target *target; /* with its collector started */
    const struct request *request;
    const struct result *result;
    struct uploader *uploader;
    struct capture_writer *writer;
    struct steering *steering;
    uint64_t data_limit;
    const struct collect_listener *listener;
    int interrupts_before;
};

/* Ends with the target disconnected, and with all that arrived in the capture, even on an error. */
MUST_USE struct error *dialogue_run(const struct dialogue_setting *setting);
