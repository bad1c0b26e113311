/* The field numbers of pprof's profile.proto, and what Sonde's exports and imports agree on. */
#pragma once

enum {
    PPROF_SAMPLE_TYPE = 1,
    PPROF_SAMPLE,
    PPROF_MAPPING,
    PPROF_LOCATION,
    PPROF_FUNCTION,
    PPROF_STRING,
    PPROF_DROP_FRAMES,
    PPROF_KEEP_FRAMES,
    PPROF_TIME_NS,
    PPROF_DURATION_NS,
    PPROF_PERIOD_TYPE,
    PPROF_PERIOD,
    PPROF_COMMENT,
    PPROF_DEFAULT_TYPE,
    PPROF_FIELD_LIMIT
};

/* Of mappings, locations and functions alike. */
enum { PPROF_ID = 1 };
enum { PPROF_TYPE_NAME = 1, PPROF_TYPE_UNIT };
enum { PPROF_SAMPLE_LOCATIONS = 1, PPROF_SAMPLE_VALUES, PPROF_SAMPLE_LABEL };
enum { PPROF_LABEL_KEY = 1, PPROF_LABEL_TEXT, PPROF_LABEL_NUMBER };
enum { PPROF_LOCATION_MAPPING = 2, PPROF_LOCATION_ADDRESS, PPROF_LOCATION_LINE };
enum { PPROF_LINE_FUNCTION = 1, PPROF_LINE_NUMBER };

enum {
    PPROF_FUNCTION_NAME = 2,
    PPROF_FUNCTION_SYSTEM_NAME,
    PPROF_FUNCTION_FILE,
    PPROF_FUNCTION_LINE
};

enum {
    PPROF_MAPPING_START = 2,
    PPROF_MAPPING_LIMIT,
    PPROF_MAPPING_OFFSET,
    PPROF_MAPPING_PATH,
    PPROF_MAPPING_BUILD_ID,
    PPROF_MAPPING_HAS_FUNCTIONS,
    PPROF_MAPPING_HAS_FILES,
    PPROF_MAPPING_HAS_LINES,
    PPROF_MAPPING_HAS_INLINES
};

/* Go's names for these sample types, which servers look for. */
#define PPROF_SAMPLES_TYPE "samples"
#define PPROF_CPU_TYPE "cpu"

/* How comments begin. */
#define PPROF_COMMAND_COMMENT "command: "
#define PPROF_WARNING_COMMENT "sonde warning: "
#define PPROF_EXIT_COMMENT "sonde: exit status "
#define PPROF_SIGNAL_COMMENT "sonde: killed by signal "
#define PPROF_PARTIAL_COMMENT "sonde: partial result"
