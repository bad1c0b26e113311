#include "cli/actions.h"
#include "cli/console.h"
#include "cli/reading.h"
#include "cli/vocabulary.h"
#include "collect/control.h"
#include "os/file.h"
#include "query/choice.h"
#include "result/names.h"

static struct error *find_collection(const struct settings *settings, char **directory)
{
    const char *given = settings_text(settings, OPTION_RESULT_DIR);
    SCOPED(heap) char *name = given ? result_named(settings, given) : NULL;
    if (name && file_is_directory(name)) {
        *directory = xstrdup(name);
        return NULL;
    }
    if (name) {
        SCOPED(result) struct result *result = NULL;
        TRY(result_find(name, &result));
        *directory = xstrdup(result->directory);
        return NULL;
    }
    SCOPED(string_list) string_list running = {0};
    TRY(control_find_running(&running));
    SCOPED(heap) char *all = string_list_join(&running, ", ");
    if (running.count > 1)
        return error_new("%zu collections are running; choose one with -r: %s", running.count, all);
    if (!running.count)
        return error_new("no collection of yours is running; 'sonde collect' starts one");
    *directory = TAKE(all);
    return NULL;
}

static uint64_t number_in(const json_t *status, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(status, key));
}

static void print_status(const json_t *status)
{
    const char *result = json_string_value(json_object_get(status, "result"));
    const char *state = json_string_value(json_object_get(status, "state"));
    console_line(&(struct console){.file = stdout}, TONE_PLAIN,
                 "%s: %s, %.1f s, %s samples, %s lost, %s stored", result ? result : "",
                 state ? state : "", json_number_value(json_object_get(status, "elapsed_time")),
                 figure_count(number_in(status, "samples")).text,
                 figure_count(number_in(status, "lost_samples")).text,
                 figure_bytes(number_in(status, "capture_bytes")).text);
}

struct error *run_command(const struct settings *settings, int *status)
{
    (void)status;
    if (!settings->operands.count)
        return error_usage(
            "command needs one of pause, resume, stop, cancel, detach, mark and status");
    size_t command, is_json = 0;
    TRY(CHOOSE("command", settings->operands.items[0], control_commands, &command));
    TRY(settings_expect_operands(settings, command == CONTROL_MARK ? 2 : 1));
    TRY(settings_choice(settings, OPTION_FORMAT, status_formats, &is_json));
    SCOPED(heap) char *directory = NULL;
    SCOPED(json) json_t *answer = NULL;
    TRY(find_collection(settings, &directory));
    TRY(control_send(directory, (enum control_command)command,
                     settings->operands.count > 1 ? settings->operands.items[1] : "", &answer));
    if (is_json) {
        json_dumpf(answer, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
        putchar('\n');
    } else if (command == CONTROL_STATUS || !settings_flag(settings, OPTION_QUIET)) {
        print_status(answer);
    }
    return NULL;
}
