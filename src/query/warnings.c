#include "query/warnings.h"

#include "base/io.h"
#include "events/analysis.h"
#include "image/locate.h"
#include "profile/windows.h"
#include "query/carried.h"
#include "query/hw_warnings.h"
#include "query/summary.h"
#include "stream/request.h"
#include "symbols/source_finder.h"
#include "unwind/unwinder.h"

#include <inttypes.h>

/* Below these shares a shortfall cannot change what the reader concludes. */
#define NOTABLE_PERCENT 1.0
#define MAJOR_PERCENT 10.0

enum { LISTED_ATTEMPTS_LIMIT = 3 };

void warning_add(warning_list *warnings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vector_push(warnings, (struct warning){0});
    string_list_take(&vector_last(warnings)->lines, xvasprintf(format, arguments));
    va_end(arguments);
}

void warning_explain(warning_list *warnings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    string_list_take(&vector_last(warnings)->lines, xvasprintf(format, arguments));
    va_end(arguments);
}

void warning_list_cleanup(warning_list *warnings)
{
    FOR_EACH (warning, warnings)
        string_list_cleanup(&warning->lines);
    vector_free(warnings);
}

char *command_for_result(const char *action, const char *result_directory)
{
    struct buffer command = {0};
    buffer_printf(&command, "sonde %s -r ", action);
    text_shell_quote(&command, result_directory);
    return buffer_take_text(&command);
}

static double seconds(uint64_t time_ns)
{
    return (double)time_ns / (double)NS_PER_SECOND;
}

static void warn_of_state(const struct profile_run *run, warning_list *out)
{
    if (!run->has_end || run->end.reason == END_BROKEN)
        warning_add(out, "the run was broken off, so this result is partial: it ends at %.1f s",
                    seconds(run->end_ns));
    if (run->damaged_bytes || run->unusable_chunks) {
        warning_add(out,
                    "the capture is damaged, so samples are missing: %" PRIu64
                    " bytes are unreadable and %" PRIu64 " chunks unusable",
                    run->damaged_bytes, run->unusable_chunks);
        warning_explain(out, "If it was copied, copy it again");
    }
    if (run->cut_bytes)
        warning_add(out,
                    "the capture's last %" PRIu64 " bytes are no whole chunk, and were left out",
                    run->cut_bytes);
}

/* Sonde's knobs are no remedy for what another program recorded. */
static bool is_imported(const struct profile *profile)
{
    return *profile_property(profile, "imported_format");
}

static void warn_of_losses(const struct profile *profile, const struct summary *summary,
                           warning_list *out)
{
    const struct profile_run *run = &profile->run;
    static const char *const causes[] = {
        [LOSS_RING_FULL] = "the collector fell behind and the kernel's buffers overflowed",
        [LOSS_LINK_SLOW] = "the link to the host was too slow",
    };
    for (size_t cause = 0; cause < COUNT_OF(causes); cause++) {
        if (!run->losses[cause])
            continue;
        warning_add(out, "%" PRIu64 " samples were lost (%.1f%%): %s", run->losses[cause],
                    percent_of(run->losses[cause], summary->run_samples + summary->lost_samples),
                    causes[cause]);
        warning_explain(
            out,
            is_imported(profile)
                ? "Record at a lower frequency, or with larger buffers (-m)"
                : "Collect with a longer --knob sampling-interval or a smaller --knob stack-size");
    }
    if (run->losses[LOSS_THROTTLED]) {
        warning_add(out, "the kernel throttled sampling %" PRIu64 " times, so samples are missing",
                    run->losses[LOSS_THROTTLED]);
        warning_explain(out, "%s, or raise the sysctl kernel.perf_event_max_sample_rate",
                        is_imported(profile) ? "Record at a lower frequency"
                                             : "Collect with a longer --knob sampling-interval");
    }
    if (run->losses[LOSS_SIDE_BAND]) {
        warning_add(out,
                    "%" PRIu64 " records of new threads and libraries were lost, so short-lived "
                    "processes may lack names",
                    run->losses[LOSS_SIDE_BAND]);
        warning_explain(out, "Processes started faster than the collector could follow; a higher "
                             "ulimit -l, or root's priority, helps it to keep up");
    }
}

static void warn_of_unsampled_time(const struct view *view, const struct summary *summary,
                                   warning_list *out)
{
    if (!view->time)
        return;
    const struct profile_event *event = &view->profile->events.items[view->time - COST_FIRST_EVENT];
    uint64_t unexplained_ns = event_unexplained(
        &summary->events, &summary->events.list.items[view->time - COST_FIRST_EVENT],
        summary->lost_samples);
    double share = percent_of(unexplained_ns, summary->counted_ns);
    bool is_major = share >= MAJOR_PERCENT && unexplained_ns > 10 * event->period;
    const char *modifiers = strchrnul(event->name, ':');
    if (strchr(modifiers, 'u') && !strchr(modifiers, 'k')) {
        warning_add(out, "%s samples only user code; %.3f s of CPU time (%.0f%%) has no samples",
                    event->name, seconds(unexplained_ns), share);
        vector_last(out)->is_minor = !is_major;
    } else if (event->flags & EVENT_USER_ONLY) {
        warning_add(out,
                    "only user code was sampled, as kernel.perf_event_paranoid hides the kernel "
                    "from this user; %.3f s of CPU time (%.0f%%) has no samples",
                    seconds(unexplained_ns), share);
        warning_explain(out, SEE_KERNEL_ADVICE);
        vector_last(out)->is_minor = !is_major;
    } else if (is_major) {
        warning_add(out,
                    "%.3f s of CPU time (%.0f%%) has no samples: threads shorter than the sampling "
                    "interval get almost none, nor does time that a hypervisor took",
                    seconds(unexplained_ns), share);
        warning_explain(out, "For short threads, collect with a shorter --knob sampling-interval");
    }
}

static void suggest_search(warning_list *out, const char *advice, const char *result_directory)
{
    SCOPED(heap) char *command = command_for_result("finalize", result_directory);
    warning_explain(out, "%s:  %s --search-dir DIR", advice, command);
}

/* A stripped V8 still exports the functions through which its code is entered. */
static bool holds_v8(const struct profile *profile, uint32_t module)
{
    FOR_EACH (function, &profile->functions)
        if (function->module == module && text_starts_with(function->name, "v8::"))
            return true;
    return false;
}

static void explain_missing_tables(const struct profile *profile, uint32_t module,
                                   const char *result_directory, warning_list *out)
{
    if (holds_v8(profile, module))
        warning_explain(out, "V8's built-ins have only frame pointers in every build, so neither a "
                             "rebuild nor a debug file would give them tables");
    else
        suggest_search(out, "Rebuild it with -funwind-tables, or point to its debug file",
                       result_directory);
}

static void explain_stop(const struct profile *profile, const struct profile_stop *stop,
                         const char *result_directory, warning_list *out)
{
    uint32_t reason = stop->reason;
    uint64_t stack_size = 0;
    text_to_u64(profile_property(profile, "stack_size"), &stack_size);
    bool could_hold_more =
        reason == STOP_SNAPSHOT_FULL && stack_size && stack_size < STACK_SIZE_MAX;
    if (is_imported(profile) && (could_hold_more || reason == STOP_NOT_COLLECTED))
        warning_explain(out, "Record with --call-graph dwarf,65528, or collect with Sonde");
    else if (could_hold_more)
        warning_explain(out,
                        "Snapshots held %" PRIu64
                        " bytes; collect with a larger --knob stack-size, up to 65536",
                        stack_size);
    else if (reason == STOP_SNAPSHOT_FULL)
        warning_explain(out, "The kernel copies at most 64 KB of stack; the innermost frames are "
                             "right, under " STACK_CUT_NAME);
    else if (reason == STOP_UNREADABLE_PAGE)
        warning_explain(out, "The kernel's copy stops at a page that was never written, as in a "
                             "large local array; -fstack-clash-protection touches each");
    else if (reason == STOP_OTHER_STACK)
        warning_explain(out, "Only the stack in use is copied, so a handler on an alternate stack "
                             "or a coroutine ends there");
    else if (reason == STOP_NOT_COLLECTED)
        warning_explain(
            out,
            "Stacks need --knob enable-stack-collection=true, and a thread that has a user stack");
    else if (reason == STOP_NO_BINARY)
        suggest_search(out, "Point to the binary", result_directory);
    else if (reason == STOP_FILTERED_REGISTER)
        warning_explain(out, "Collect with --knob stack-filter=false");
    else if (reason == STOP_UNKNOWN_CODE)
        warning_explain(out, "Generated code can be unwound only if it keeps frame pointers");
    else
        explain_missing_tables(profile, stop->module, result_directory, out);
}

static void warn_of_stacks(const struct profile *profile, const struct summary *summary,
                           const char *result_directory, warning_list *out)
{
    const struct analysis *analysis = analysis_find(profile_property(profile, "analysis"));
    FOR_EACH (stop, &profile->stops) {
        double share = percent_of(stop->samples, summary->run_samples);
        bool is_by_design =
            stop->reason == STOP_NOT_COLLECTED && analysis && analysis->omits_stacks;
        if (stop->reason == STOP_WHOLE || is_by_design || share < NOTABLE_PERCENT)
            continue;
        warning_add(out, "%.1f%% of stacks are not whole: %s%s%s", share,
                    stop_reason_text(stop->reason), stop->module ? ", in " : "",
                    stop->module ? profile->modules.items[stop->module].name : "");
        if (!unwind_stop_is_cut(stop->reason) && stop->module &&
            profile->modules.items[stop->module].kind == MODULE_ANONYMOUS)
            warning_explain(out, "Generated code can be unwound only if it keeps frame pointers, "
                                 "as with java -XX:+PreserveFramePointer");
        else
            explain_stop(profile, stop, result_directory, out);
        vector_last(out)->is_minor =
            share < MAJOR_PERCENT || stop->samples == 1 || stop->reason == STOP_NOT_COLLECTED;
    }
    FOR_EACH (module, &profile->modules) {
        double share = percent_of(module->guessed_samples, summary->run_samples);
        /* Generated code never has tables. */
        if (share < NOTABLE_PERCENT || module->kind == MODULE_ANONYMOUS)
            continue;
        warning_add(out,
                    "%.1f%% of stacks pass through code of %s that has no unwind tables; its "
                    "callers were inferred from its instructions and frame pointers",
                    share, module->name);
        explain_missing_tables(profile, (uint32_t)(module - profile->modules.items),
                               result_directory, out);
        vector_last(out)->is_minor = true;
    }
}

void warning_explain_module(warning_list *warnings, const struct profile *profile, uint32_t module,
                            const char *result_directory)
{
    const struct profile_module *row = &profile->modules.items[module];
    size_t listed = 0;
    FOR_EACH (attempt, &profile->attempts)
        if (attempt->module == module && attempt->kind != VERDICT_ABSENT &&
            listed++ < LISTED_ATTEMPTS_LIMIT)
            warning_explain(warnings, "%s: %s", attempt->path, attempt->verdict);
    if (listed > LISTED_ATTEMPTS_LIMIT)
        warning_explain(warnings, "and %zu more, which 'sonde report modules' lists",
                        listed - LISTED_ATTEMPTS_LIMIT);
    if (profile_is_made(profile))
        warning_explain(warnings, "Names and lines come from the imported file alone; make it "
                                  "again where the debug files are");
    else if (module_pe_identity(row))
        warning_explain(warnings, "Sonde does not read PE and PDB files, so it knows only the "
                                  "names that the capture carries");
    else if (text_starts_with(row->name, "memfd:sonde-itt"))
        warning_explain(warnings, "It is Sonde's own library, which records the program's ITT "
                                  "calls; fewer and longer tasks cost less");
    else if (row->kind == MODULE_ANONYMOUS)
        warning_explain(
            warnings,
            row->symbols == SYMBOLS_NONE
                ? "It is generated code. Have the runtime name it: node --perf-basic-prof, java "
                  "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
                  "-XX:+PreserveFramePointer, PYTHONPERFSUPPORT=1, DOTNET_PerfMapEnabled=1"
                : "A perf map gives only names; lines and machine code come from jitdump, as with "
                  "node --perf-prof");
    else
        suggest_search(
            warnings,
            row->kind == MODULE_KERNEL
                ? "Point to the matching vmlinux"
                : "Point to the matching unstripped binary or its debug file (built with -g)",
            result_directory);
}

static bool has_attempt(const struct profile *profile, size_t module, enum verdict_kind kind)
{
    FOR_EACH (attempt, &profile->attempts)
        if (attempt->module == module && attempt->kind == kind)
            return true;
    return false;
}

struct module_share {
    uint32_t module;
    uint64_t weight, unnamed;
};

static int module_share_compare(const void *left, const void *right)
{
    const struct module_share *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->module, b->module);
}

static void warn_of_module(const struct view *view, const struct module_share *share,
                           const char *result_directory, warning_list *out)
{
    const struct profile *profile = view->profile;
    const struct profile_module *module = &profile->modules.items[share->module];
    double percent = percent_of(share->weight, view->total[view->weight]);
    double unnamed_percent = percent_of(share->unnamed, view->total[view->weight]);
    bool is_damaged = has_attempt(profile, share->module, VERDICT_UNUSABLE);
    bool lacks_names = module->symbols < SYMBOLS_DEBUG_INFO && unnamed_percent >= NOTABLE_PERCENT;
    /* Few have the debug files of the kernel or the C library, or need them. */
    bool lacks_lines = module->symbols < SYMBOLS_DEBUG_INFO && percent >= MAJOR_PERCENT &&
                       !profile_lacks(profile, LACKS_LINES) && module->kind != MODULE_MEMORY &&
                       module->kind != MODULE_ANONYMOUS;
    if (!is_damaged && !lacks_names && !lacks_lines)
        return;
    if (lacks_names)
        warning_add(out, "no function names for %s (%.0f%% of the cost)", module->name,
                    unnamed_percent);
    else if (module->symbols < SYMBOLS_DEBUG_INFO)
        warning_add(out, "no source lines for %s (%.0f%% of the cost)", module->name, percent);
    else
        warning_add(out, "a file of %s could not be used (%.0f%% of the cost)", module->name,
                    percent);
    warning_explain_module(out, profile, share->module, result_directory);
    vector_last(out)->is_minor =
        !is_damaged && (view->is_system[share->module] || percent < MAJOR_PERCENT);
}

static void warn_of_modules(const struct view *view, const char *result_directory,
                            warning_list *out)
{
    const struct profile *profile = view->profile;
    SCOPED(vector) VECTOR(struct module_share) shares = {0};
    vector_resize(&shares, profile->modules.count);
    for (uint32_t module = 0; module < shares.count; module++)
        shares.items[module].module = module;
    FOR_EACH (tally, &view->tallies) {
        struct module_share *share =
            &shares.items[profile->locations.items[tally->location].module];
        uint64_t weight = view_cost(view, tally)[view->weight];
        share->weight += weight;
        if (profile->functions.items[profile->frames.items[tally->frame].function].kind ==
            FUNCTION_UNNAMED)
            share->unnamed += weight;
    }
    vector_sort(&shares, module_share_compare);
    FOR_EACH (share, &shares)
        if (share->module &&
            !text_equal(profile->modules.items[share->module].name, "[sonde-collector]"))
            warn_of_module(view, share, result_directory, out);
}

static void warn_of_edited_sources(const struct view *view, warning_list *out)
{
    const struct profile *profile = view->profile;
    SCOPED(heap) uint64_t *weights = xcalloc(profile->files.count + 1, sizeof *weights);
    FOR_EACH (tally, &view->tallies)
        weights[profile->frames.items[tally->frame].file] += view_cost(view, tally)[view->weight];
    for (size_t file = 1; file < profile->files.count; file++) {
        if (profile->files.items[file].state == SOURCE_EDITED &&
            percent_of(weights[file], view->total[view->weight]) >= NOTABLE_PERCENT) {
            warning_add(out, "%s was edited after the build, so its lines may be off",
                        profile->files.items[file].found_path);
            vector_last(out)->is_minor = true;
        }
    }
}

void warnings_of(const struct view *view, const char *result_directory, warning_list *out)
{
    const struct profile *profile = view->profile;
    SCOPED(summary) struct summary summary = summary_of(view);
    warn_of_state(&profile->run, out);
    if (!view->tallies.count && summary.run_samples)
        warning_add(out, "no sample passes the filters; 'sonde report hotspots --group-by KEY' "
                         "lists a key's values");
    FOR_EACH (notice, &profile->notices)
        warning_add(out, "%s", notice->text);
    carried_warn_of_weights(profile, out);
    warn_of_modules(view, result_directory, out);
    warn_of_losses(profile, &summary, out);
    warn_of_stacks(profile, &summary, result_directory, out);
    warn_of_unsampled_time(view, &summary, out);
    warn_of_events(view, &summary, out);
    warn_of_edited_sources(view, out);
}
