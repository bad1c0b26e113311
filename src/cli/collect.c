#include "base/io.h"
#include "capture/reader.h"
#include "cli/actions.h"
#include "cli/front.h"
#include "cli/plan.h"
#include "cli/project.h"
#include "cli/report.h"
#include "cli/status_line.h"
#include "cli/vocabulary.h"
#include "os/terminal.h"
#include "target/check.h"

static void show_progress(void *context, const struct collect_progress *progress)
{
    struct status_line *line = context;
    SCOPED(buffer) struct buffer detail = {0};
    if (progress->is_paused && progress->phase == PHASE_SAMPLING)
        buffer_print(&detail, ", paused until 'sonde command resume'");
    if (progress->lost_samples)
        buffer_printf(&detail, ", %s lost", figure_count(progress->lost_samples).text);
    if (progress->file)
        buffer_printf(&detail, ", %s %s (%s)",
                      progress->phase == PHASE_UPLOADING ? "uploading" : "fetching",
                      path_base_name(progress->file), figure_bytes(progress->file_bytes).text);
    /* While connecting, the terminal is ssh's, for its prompts. */
    if (progress->phase == PHASE_UPLOADING)
        status_line_show(line, "Connected%s", buffer_text(&detail));
    else if (progress->phase == PHASE_WAITING)
        status_line_show(line, "Waiting for the process to start; Ctrl-C gives up");
    else if (progress->phase >= PHASE_SAMPLING)
        status_line_show(line, "%.1f s, %s samples, %s%s; Ctrl-C %s",
                         (double)progress->elapsed_ns / (double)NS_PER_SECOND,
                         figure_count(progress->samples).text,
                         figure_bytes(progress->received_bytes).text, buffer_text(&detail),
                         progress->phase == PHASE_SAMPLING ? "stops" : "skips the files");
}

static void tell_progress(void *front, const struct collect_progress *progress)
{
    front_tell_progress(front, progress);
}

static void show_notice(void *context, const char *text)
{
    (void)context;
    complain("%s", text);
}

static struct error *finalize_and_report(const struct settings *settings, struct reading *reading,
                                         struct status_line *line)
{
    status_line_show(line, "Unwinding stacks and finding names...");
    struct error *error = reading_load(reading, settings, (struct finalize_options){0});
    status_line_cleanup(line);
    TRY(error);
    /* The program's last line may have no end. */
    if (settings_flag(settings, OPTION_SUMMARY) && !settings->front)
        putchar('\n');
    return report_outcome(reading, settings);
}

static void note_end(void *context, uint64_t time_ns, const struct run_end *end)
{
    (void)time_ns;
    *(int *)context = run_end_status(end);
}

static struct error *read_exit_status(const struct result *result, int *status)
{
    SCOPED(heap) char *capture = result_path(result, CAPTURE_NAME);
    struct capture_health health;
    return capture_read(capture, &(struct stream_listener){.end = note_end}, status, &health);
}

/* Nobody should wonder why a command ran something, or somewhere, that it did not name. */
static void announce_stored_subject(const struct settings *settings,
                                    const struct collect_options *plan)
{
    const char *program = settings_text(settings, OPTION_PROGRAM), *target = plan->target.address;
    bool is_stored = (program && !settings->given[OPTION_PROGRAM].count) ||
                     (target && !settings->given[OPTION_TARGET_SYSTEM].count);
    if (is_stored && !settings_flag(settings, OPTION_QUIET))
        complain("as remembered here: %s%s%s on %s", plan->analysis->name, program ? " of " : "",
                 program ? program : "", target ? target : "this machine");
}

static struct error *print_events(const struct collect_options *plan)
{
    SCOPED(target) struct target *target = NULL;
    SCOPED(string_list) string_list lines = {0};
    TRY(target_new(&plan->target, &target));
    target->notice = show_notice;
    interrupts_catch(true);
    struct error *error = target_list_events(target, &lines);
    interrupts_catch(false);
    FOR_EACH (line, &lines)
        puts(*line);
    return error;
}

struct error *run_collect(const struct settings *settings, int *status)
{
    SCOPED(plan) struct collect_options plan = {0};
    size_t is_deferred = 0;
    TRY(plan_from_settings(settings, &plan));
    TRY(settings_choice(settings, OPTION_FINALIZATION_MODE, finalization_modes, &is_deferred));

    if (request_lists_events(&plan.request))
        return print_events(&plan);
    announce_stored_subject(settings, &plan);
    SCOPED(status_line)
    struct status_line line = status_line_open(settings_flag(settings, OPTION_QUIET));
    SCOPED(reading) struct reading reading = {0};
    struct collect_listener listener = {show_progress, show_notice, &line};
    if (settings->front)
        listener = (struct collect_listener){tell_progress, show_notice, settings->front};
    SCOPED(error) struct error *breakage = collect_run(&plan, &listener, &reading.result);
    if (!reading.result)
        return TAKE(breakage);
    SCOPED(error) struct error *forgotten = project_remember(settings, plan.request.watches_system);
    if (forgotten)
        complain("the project does not remember this run: %s", forgotten->message);
    SCOPED(error)
    struct error *error = is_deferred ? NULL : finalize_and_report(settings, &reading, &line);
    status_line_cleanup(&line);
    if (breakage || error)
        return breakage ? TAKE(breakage) : TAKE(error);
    if (is_deferred && !settings_flag(settings, OPTION_QUIET)) {
        SCOPED(heap)
        char *command = command_for_result("report summary", reading.result->directory);
        complain("collected; to finalize and read it: %s", command);
    }
    return settings_flag(settings, OPTION_RETURN_APP_EXITCODE)
               ? read_exit_status(reading.result, status)
               : NULL;
}
