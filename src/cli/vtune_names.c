#include "cli/vtune_names.h"

#include "base/text.h"
#include "events/analysis.h"

#include <strings.h>

#define SAME(text) .name = (text), .ours = (text)
#define NO_GUESTS "profile inside the guest, with -target-system ssh:GUEST"
#define NO_DEVICES "it profiles only CPUs; -collect threading shows where threads wait for a device"
#define FRAME_TIMES "-report tasks has the times of frames"
#define MEMORY_EVENTS                                                                              \
    "the nearest is -collect uarch-exploration, which has the ratios of cache misses"

const struct vtune_name vtune_options[] = {
    {SAME("archive"), .is_flag = true, .is_action = true},
    {SAME("collect"), .is_action = true, .letter = 'c'},
    {"collect-with", "collect", .is_action = true},
    {SAME("command"), .is_action = true, .letter = 'C'},
    {SAME("finalize"), .is_flag = true, .is_action = true, .letter = 'I'},
    {SAME("help"), .is_flag = true, .is_action = true, .letter = 'h'},
    {SAME("import"), .is_action = true},
    {SAME("report"), .is_action = true, .letter = 'R'},
    {SAME("version"), .is_flag = true, .is_action = true, .letter = 'V'},

    {"allow-multiple-runs", .harmless = "*", .is_flag = true},
    {"analyze-kvm-guest", NULL, "false", NO_GUESTS, .is_flag = true},
    {SAME("analyze-system"), .is_flag = true},
    {SAME("app-working-dir")},
    {"auto-finalize", .harmless = "*", .is_flag = true},
    {SAME("call-stack-mode"), "all",
     .advice = "give it to -report, as a result keeps whole stacks"},
    {SAME("column")},
    {SAME("cpu-mask")},
    {SAME("csv-delimiter")},
    {"cumulative-threshold-percent", .advice = "give it to -report"},
    {"custom-collector", .advice = "run that program beside Sonde; -command mark notes a moment"},
    {SAME("data-limit")},
    {"discard-raw-data", NULL, "false", "drop it, as a result needs its capture", .is_flag = true},
    {SAME("duration"), .letter = 'd'},
    {"fast-frames-threshold", .advice = FRAME_TIMES},
    {SAME("filter")},
    {SAME("finalization-mode"), "full fast", .advice = "drop it, as this action always finalizes"},
    {SAME("follow-child"), .is_flag = true},
    {SAME("format"), "text", .advice = "give it to -report"},
    {SAME("group-by")},
    {SAME("inline-mode"), "on",
     .advice = "give it to -report, as a result keeps inlined functions"},
    {SAME("knob"), .letter = 'k'},
    {"kvm-guest-kallsyms", .advice = NO_GUESTS},
    {"kvm-guest-modules", .advice = NO_GUESTS},
    {SAME("limit")},
    {"loop-mode", NULL, "function-only", .advice = "-group-by source-line shows the hot loops"},
    {"mrte-mode", NULL, "auto native mixed",
     .advice = "drop it: generated and native code are both shown"},
    {"option-file", .advice = "put the options in sonde.ini; see 'sonde help project'"},
    {SAME("quiet"), .is_flag = true, .letter = 'q'},
    {"report-knob", .advice = "give it to -report"},
    {SAME("report-output"), .advice = "give it to -report"},
    {"report-width", .advice = "give it to -report"},
    {SAME("result-dir"), .letter = 'r'},
    {SAME("resume-after")},
    {SAME("return-app-exitcode"), .is_flag = true},
    {SAME("ring-buffer")},
    {"run-pass-thru", .advice = "drop it, as it speaks to VTune's own collector"},
    {SAME("search-dir")},
    {SAME("show-as")},
    {"slow-frames-threshold", .advice = FRAME_TIMES},
    {SAME("sort-asc"), .letter = 's'},
    {SAME("sort-desc"), .letter = 'S'},
    {"source-object", .advice = "give -report hotspots -source-object function=NAME"},
    {SAME("source-search-dir")},
    {"stack-size", .advice = "give it to -collect"},
    {SAME("start-paused"), .is_flag = true},
    {"strategy", NULL, ":trace:trace",
     .advice = "use -no-follow-child, or report with -filter process=NAME"},
    {SAME("summary"), .is_flag = true},
    {SAME("target-duration-type")},
    {SAME("target-install-dir")},
    {"target-package", .advice = "use -target-process NAME, with -wait-for-process for its start"},
    {SAME("target-pid")},
    {SAME("target-process")},
    {SAME("target-system")},
    {"target-tmp-dir", .harmless = "*"},
    {SAME("time-filter")},
    {"trace-mpi", NULL, "false", "give each rank a result of its own with -r", .is_flag = true},
    {"unplugged-mode", NULL, "false", "run 'sonde-collector record' there, and import its file",
     .is_flag = true},
    {.name = "user-data-dir"},
    {"verbose", .harmless = "*", .is_flag = true, .letter = 'v'},
    {0},
};

const struct vtune_name vtune_types[] = {
    {SAME("advanced-hotspots")},
    {SAME("general-exploration")},
    {SAME("hotspots")},
    {SAME("lightweight-hotspots")},
    {SAME("locksandwaits")},
    {SAME("threading")},
    {SAME("uarch-exploration")},
    {"concurrency", .ours = "threading"},
    {"anomaly-detection", .advice = "mark the code as tasks; -report tasks has the longest"},
    {"bandwidth", .advice = MEMORY_EVENTS},
    {"cpugpu-concurrency", .advice = NO_DEVICES},
    {"disk-io", .advice = "-collect threading shows who waits for input and output"},
    {"fpga-interaction", .advice = NO_DEVICES},
    {"gpu-hotspots", .advice = NO_DEVICES},
    {"gpu-offload", .advice = NO_DEVICES},
    {"graphics-rendering", .advice = NO_DEVICES},
    {"hpc-performance", .advice = MEMORY_EVENTS},
    {"io", .advice = "-collect threading shows who waits for input and output"},
    {"memory-access", .advice = MEMORY_EVENTS},
    {"memory-consumption",
     .advice = "-collect-with runsa -knob event-config=page-faults shows who touches new memory"},
    {"performance-snapshot", .advice = "start with -collect hotspots, whose summary has findings"},
    {"platform-profiler", .advice = "the nearest is -collect hotspots -analyze-system"},
    {"sgx-hotspots", .advice = "the nearest is -collect hotspots"},
    {"system-overview", .advice = "the nearest is -collect hotspots -analyze-system"},
    {"tsx-exploration", .advice = "name the CPU's events with -collect-with runsa"},
    {"tsx-hotspots", .advice = "name the CPU's events with -collect-with runsa"},
    {"xpu-offload", .advice = NO_DEVICES},
    {0},
};

const struct vtune_name vtune_collectors[] = {
    {"runsa", .ours = "events"},
    {"runss", .ours = "hotspots"},
    {0},
};

const struct vtune_name vtune_knobs[] = {
    {SAME("enable-stack-collection")},
    {SAME("event-config")},
    {SAME("sampling-interval")},
    {SAME("sampling-mode")},
    {SAME("stack-size")},
    {"accurate-cpu-time-detection", .harmless = "*"},
    {"analyze-loops", NULL, "false", .advice = "-group-by source-line shows the hot loops"},
    {"analyze-mem-objects", NULL, "false", .advice = MEMORY_EVENTS},
    {"analyze-openmp", NULL, "false", .advice = "-collect threading shows the waits at barriers"},
    {"collect-bad-speculation", .harmless = "*"},
    {"collect-core-bound", .harmless = "*"},
    {"collect-frontend-bound", .harmless = "*"},
    {"collect-memory-bandwidth", NULL, "false", .advice = MEMORY_EVENTS},
    {"collect-memory-bound", .harmless = "*"},
    {"collect-retiring", .harmless = "*"},
    {"collect-signals", .harmless = "*"},
    {"collection-detail", .advice = "it counts no calls; give stack-sampling"},
    {"cpu-samples-mode", NULL, "stack", .advice = "use -knob enable-stack-collection"},
    {"dram-bandwidth-limits", .harmless = "*"},
    {"enable-call-counts", NULL, "false", .advice = "-report tasks counts what the program marks"},
    {"enable-characterization-insights", .harmless = "*"},
    {"enable-context-switches", NULL, "false", .advice = "-collect threading records them"},
    {"enable-driverless-collection", .harmless = "*"},
    {"enable-gpu-runtimes", NULL, "false", .advice = NO_DEVICES},
    {"enable-gpu-usage", NULL, "false", .advice = NO_DEVICES},
    {"enable-trip-counts", NULL, "false", .advice = "-group-by source-line shows the hot loops"},
    {"enable-user-sync", NULL, "false",
     .advice = "-collect threading shows every wait that blocks"},
    {"enable-user-tasks", .harmless = "*"},
    {"event-mode", NULL, "all", .advice = "put :u or :k after each event of event-config"},
    {"pmu-collection-mode", .harmless = "*"},
    {"sampling-and-waits", .harmless = "sw hw", .advice = "it takes sw or hw"},
    {"stack-type", NULL, "software", .advice = "drop it, as stacks are unwound on the host"},
    {"uncore-sampling-interval", .harmless = "*"},
    {0},
};

const struct vtune_name vtune_report_knobs[] = {
    {"show-issues", .harmless = "*"},
    {0},
};

const struct vtune_name vtune_reports[] = {
    {SAME("callstacks")},
    {SAME("gprof-cc")},
    {SAME("hotspots")},
    {SAME("hw-events")},
    {SAME("summary")},
    {SAME("top-down")},
    {"perf", .ours = "hotspots"},
    {"pmu-events", .ours = "hw-events"},
    {"wait-time", .ours = "waits"},
    {"affinity", .advice = "the nearest is -report hotspots -group-by thread,cpuid"},
    {"exec-query", .advice = "every report has -format json"},
    {"perf-detail", .advice = "the nearest is -report hotspots -group-by module,function"},
    {"platform-power-analysis", .advice = "it measures no power; try -report hotspots"},
    {"timeline", .advice = "use 'sonde gui', or 'sonde export --format perfetto'"},
    {"vectspots", .advice = "-source-object function=NAME -group-by address shows instructions"},
    {0},
};

const struct vtune_name vtune_keys[] = {
    {SAME("address")},
    {SAME("cpuid")},
    {SAME("function")},
    {SAME("module")},
    {SAME("process")},
    {SAME("source-file")},
    {SAME("source-line")},
    {SAME("task")},
    {SAME("thread")},
    {"function-full", .ours = "function"},
    {"module-path", .ours = "module"},
    {"process-id", .ours = "process"},
    {"source-file-path", .ours = "source-file"},
    {"source-function", .ours = "function"},
    {"sync-object", .ours = "wait-object"},
    {"thread-id", .ours = "thread"},
    {"basic-block", .advice = "the nearest is address"},
    {"callstack", .advice = "use -report callstacks"},
    {"class", .advice = "the nearest is function"},
    {"computing-task", .advice = "it profiles only CPUs; the nearest is task"},
    {"core", .advice = "the nearest is cpuid"},
    {"frame", .advice = "-report tasks has the frames"},
    {"frame-domain", .advice = "-report tasks has the frames"},
    {"function-callstack", .advice = "use -report callstacks"},
    {"package", .advice = "the nearest is cpuid"},
    {"region", .advice = "the nearest is task"},
    {0},
};

const struct vtune_name *vtune_name_exact(const struct vtune_name *names, const char *word)
{
    for (; names->name; names++)
        if (strcasecmp(names->name, word) == 0 || (*word && *word == names->letter && !word[1]))
            return names;
    return NULL;
}

enum fit { FITS_NOT, FITS_FIRST_WORDS, FITS_EVERY_WORD };

static enum fit fit_of(const char *word, const char *name)
{
    for (;; word++, name++) {
        size_t length = strcspn(word, "-");
        if (!length || strncasecmp(word, name, length) != 0)
            return FITS_NOT;
        word += length;
        name += strcspn(name, "-");
        if (!*word)
            return *name ? FITS_FIRST_WORDS : FITS_EVERY_WORD;
        if (!*name)
            return FITS_NOT;
    }
}

struct error *vtune_name_find(const struct vtune_name *names, const char *what, const char *word,
                              const struct vtune_name **out)
{
    SCOPED(string_list) string_list candidates = {0};
    *out = vtune_name_exact(names, word);
    for (enum fit fit = FITS_EVERY_WORD; fit && !*out; fit--) {
        for (const struct vtune_name *name = names; name->name; name++) {
            if (fit_of(word, name->name) == fit) {
                string_list_add(&candidates, name->name);
                *out = name;
            }
        }
    }
    SCOPED(heap) char *all = string_list_join(&candidates, ", ");
    return candidates.count > 1
               ? error_usage("the %s '%s' is ambiguous; write one of: %s", what, word, all)
               : NULL;
}

bool vtune_name_is_harmless(const struct vtune_name *name, const char *value)
{
    bool is_on;
    if (parse_boolean(value, &is_on) && !text_equal(value, "on"))
        value = is_on ? "true" : "false";
    return name->harmless &&
           (text_equal(name->harmless, "*") || text_has_word(name->harmless, value));
}

struct error *vtune_name_refusal(const struct vtune_name *name, const char *prefix,
                                 const char *value)
{
    return error_usage("Sonde cannot honour VTune's %s%s%s%s; %s", prefix, name->name,
                       value ? "=" : "", value ? value : "", name->advice);
}
