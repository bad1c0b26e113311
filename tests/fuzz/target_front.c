/* What the front ends read: settings, command lines and queries. None starts a program. */
#include "fuzz.h"

#include "cli/actions.h"
#include "cli/plan.h"
#include "cli/reading.h"
#include "cli/stored.h"
#include "cli/vtune.h"
#include "collector/record_options.h"
#include "events/event_codes.h"
#include "os/file.h"
#include "query/choice.h"
#include "result/project.h"
#include "server/library.h"
#include "server/routes.h"
#include "target/target.h"

static bool plan_collection(const struct settings *settings)
{
    SCOPED(plan) struct collect_options plan = {0};
    SCOPED(target) struct target *target = NULL;
    return succeeded(plan_from_settings(settings, &plan)) &&
           succeeded(target_new(&plan.target, &target));
}

static bool apply_settings(const char *action, unsigned action_bit)
{
    SCOPED(settings) struct settings settings = {.action = action, .action_bit = action_bit};
    if (!succeeded(stored_apply(&settings)))
        return false;
    if (action_bit == FOR_COLLECT)
        return plan_collection(&settings);
    SCOPED(reading) struct reading reading = {0};
    succeeded(reading_find(&reading, &settings));
    return true;
}

/* A value that Sonde writes must be the one that it reads. */
static void rewrite_settings(struct ini *ini)
{
    SCOPED(string_list) string_list values = {0};
    FOR_EACH (entry, &ini->entries)
        if (entry->value)
            string_list_add(&values, entry->value);
    ini_set(ini, "rewritten", "key", &values);
    size_t count = 0;
    FOR_EACH (entry, &ini->entries)
        if (text_equal(entry->section, "rewritten") && text_equal(entry->key, "key"))
            require(count < values.count && text_equal(entry->value, values.items[count++]),
                    "a written value is read back");
    require(count == values.count, "every written value is read back");
}

static bool run_settings(struct bytes input)
{
    SCOPED(ini) struct ini ini = {0};
    write_file(PROJECT_NAME, input);
    if (!succeeded(ini_load(&ini, PROJECT_NAME)))
        return false;
    SCOPED(heap) char *sensitive = stored_sensitive_entries(&ini);
    require_success(project_approve(sensitive));
    rewrite_settings(&ini);
    apply_settings("report", FOR_REPORT);
    return apply_settings("collect", FOR_COLLECT);
}

static const char *const results[] = {KEPT_DIRECTORY "/made", KEPT_DIRECTORY "/again",
                                      KEPT_DIRECTORY "/stored"};

/* Copies, since a command may change a result. */
static void copy_results(void)
{
    static const char *const names[] = {MANIFEST_NAME, CAPTURE_NAME, PROFILE_NAME};
    FOR_EACH_IN_ARRAY (name, names) {
        copy_file(results[0], *name, "a");
        copy_file(results[0], *name, "b");
    }
}

bool try_command(char *const *arguments)
{
    SCOPED(vtune_command) struct vtune_command vtune = {0};
    bool is_vtunes = vtune_is_spelling(arguments);
    if (is_vtunes && !succeeded(vtune_translate(arguments, &vtune)))
        return false;
    char *const *words = is_vtunes ? vtune.words.items : arguments;
    size_t index;
    if (!succeeded(CHOOSE("action", *words, actions, &index)))
        return false;
    const struct action *action = &actions[index];
    SCOPED(settings)
    struct settings settings = {action->name, action->bit, .vtune = is_vtunes ? &vtune : NULL};
    if (!succeeded(settings_parse(&settings, words + 1)))
        return false;
    if (settings_flag(&settings, OPTION_HELP))
        return succeeded(
            help_print(action, settings.operands.count ? *settings.operands.items : NULL));
    if (is_vtunes)
        vtune_apply_defaults(&settings);
    if (action->bit == FOR_COLLECT)
        return plan_collection(&settings);
    if (action->run != run_help && action->bit != FOR_REPORT)
        return true;
    /* It may name any place. */
    if (settings_is_set(&settings, OPTION_OUTPUT))
        return true;
    copy_results();
    return succeeded(action->run(&settings, &(int){0}));
}

/* A word a line. */
static bool run_arguments(struct bytes input)
{
    SCOPED(heap) char *text = xstrndup((const char *)input.data, input.size);
    SCOPED(string_list) string_list words = {0};
    for (char *rest = text; rest;)
        string_list_add(&words, strsep(&rest, "\n"));
    if (!text_equal(words.items[0], "record"))
        return try_command(words.items);
    SCOPED(request) struct request request;
    struct record_options parsed = {0};
    request_set_defaults(&request);
    bool is_sound = succeeded(record_options_parse(words.items + 1, &parsed, &request));
    free(parsed.path);
    return is_sound;
}

static void seed_arguments(input_list *seeds)
{
    static const char *const lines[] = {
        "collect hotspots -t ssh:me@[::1]:22 -k sampling-interval=0.5 --env A=b -- ./app -x",
        "collect threading -t=exec:a\\b'c' --target-pid 7 -d 1.5 --ring-buffer=3 --cpu-mask 0,2-5",
        "-collect hotspot \u2013knob stack-size=4096 -data-limit=9 -r r@@@{at} -- app",
        "-collect-with runsa -knob event-config=cycles:sa=1000 -target-process app",
        "record --analysis=events -k event-config=cycles --resume-after 2 -o run -- app",
        "report hotspots -r a --group-by=thread,function --filter module!=x --time-filter 0:.5",
        "report top-down -r a --format csv --csv-delimiter=; --limit 3 --source-map /a=b",
        "report hotspots -r a -r b --fail-on-regression 5 --format=json",
        "-R hotspots -r a -column time -sort-desc Function -report-width 40 -show-as percent",
        "help collect hotspots",
    };
    specimen_result(results[0], "threading");
    FOR_EACH_IN_ARRAY (line, lines) {
        SCOPED(string_list) string_list words = {0};
        string_list_split(&words, *line, " ");
        SCOPED(heap) char *text = string_list_join(&words, "\n");
        input_add(seeds, bytes_of_text(text));
    }
}

/* A list of events, and then what some files of /sys hold. */
static bool run_events(struct bytes input)
{
    static const char *const files[] = {"format/event", "format/umask", "events/stalls", "cpus"};
    struct reader rest = reader_of(input);
    SCOPED(heap) char *text = piece_text(&rest);
    SCOPED(event_list) event_list list = {0};
    if (!succeeded(event_list_parse(text, &list)))
        return false;
    FOR_EACH_IN_ARRAY (file, files) {
        SCOPED(heap) char *path = path_join("bus/event_source/devices/cpu", *file);
        SCOPED(heap) char *contents = piece_text(&rest);
        write_file(path, bytes_of_text(contents));
    }
    SCOPED(event_sources) struct event_sources sources = {0};
    SCOPED(event_codes) event_codes codes = {0};
    event_sources_read(&sources, ".");
    bool are_known = true;
    FOR_EACH (spec, &list)
        are_known &= succeeded(event_codes_find(&sources, spec, &codes));
    return are_known;
}

static void seed_events(input_list *seeds)
{
    static const char *const pieces[] = {
        "{cycles:sa=1000,r1a8}:u,cpu/event=0x3c,umask=1,name=mine/pp,stalls", "config:0-7,32-35\n",
        "config1:8-15\n", "event=0xa3,umask=4\n", "0-3\n"};
    struct buffer *input = input_add(seeds, (struct bytes){0});
    FOR_EACH_IN_ARRAY (piece, pieces)
        piece_add(input, bytes_of_text(*piece));
}

/* The other routes change files: target_server.c has them. */
static const struct route *find_route(const char *path)
{
    static const struct route *const tables[] = {reading_routes, comparing_routes};
    FOR_EACH_IN_ARRAY (table, tables)
        for (const struct route *route = *table; route->path; route++)
            if (text_equal(route->path, path))
                return route;
    return NULL;
}

/* "PATH?NAME=VALUE&...", where a number stands for each result. */
static bool ask(struct services *services, char *request)
{
    const struct route *route = find_route(strsep(&request, "?"));
    SCOPED(exchange) struct exchange exchange = {.services = services, .body = json_object()};
    for (char *value; (value = strsep(&request, "&"));) {
        const char *name = strsep(&value, "="), *text = value ? value : "";
        if (text_has_word("result baseline candidate", name))
            text = results[(unsigned char)*text % COUNT_OF(results)];
        string_list_add(&exchange.names, name);
        string_list_add(&exchange.values, text);
    }
    if (!route || !succeeded(route->handle(&exchange)))
        return false;
    if (text_equal(exchange.content_type, "application/json")) {
        SCOPED(json)
        json_t *reply = json_loadb((const char *)exchange.reply.data, exchange.reply.size,
                                   JSON_DECODE_INT_AS_REAL, NULL);
        require(reply, "a reply is JSON");
    }
    return true;
}

/* A request a line. The results stay open between inputs, as they do in a server. */
static bool run_http(struct bytes input)
{
    static struct services services;
    if (!services.library)
        services.library = library_new();
    SCOPED(heap) char *text = xstrndup((const char *)input.data, input.size);
    bool is_answered = true;
    for (char *rest = text; rest && *rest;)
        is_answered &= ask(&services, strsep(&rest, "\n"));
    return is_answered;
}

static void seed_http(input_list *seeds)
{
    static const char *const requests[] = {
        "/api/overview?result=0&inline-mode=off&call-stack-mode=user-plus-one",
        "/api/summary?result=2&filter=thread!=worker&time-filter=0.001:0.5",
        "/api/outline?result=0&shape=thread&path=&limit=5&search=a&sort=samples&ascending=1",
        "/api/outline?result=0&shape=top-down&any-event=1&event=cycles",
        "/api/outline?result=2&shape=callers&path=1&filter=module=app",
        "/api/stacks?result=0&shape=wait-kind&limit=3&wakers=1&wait-stack=waker",
        "/api/flame?result=0&inverted=1&search=hot&resolution=100&event=wall-time",
        "/api/timeline?result=0&range=0:0.02&cells=20&first=0&count=9&open=[events]",
        "/api/listing?result=2&function=work",
        "/api/export?result=0&format=json&report=hotspots&group-by=task,cpuid&limit=2",
        "/api/export?result=2&format=folded",
        "/api/comparison?baseline=0&candidate=1&threshold=5",
        "/api/comparison/table?baseline=0&candidate=1&group-by=module&sort=change&significant=1",
        "/api/comparison/flame?baseline=0&candidate=1&widths=baseline&inverted=1&resolution=9",
        "/api/comparison/export?baseline=0&candidate=1&format=csv",
    };
    SCOPED(buffer) struct buffer archive = {0};
    specimen_result(results[0], "threading");
    specimen_result(results[1], "threading");
    read_fixture("archive", &archive);
    require(use_file(buffer_bytes(&archive), (struct bytes){0}) &&
                path_rename_new("result", results[2]),
            "the stored result is imported");
    FOR_EACH_IN_ARRAY (request, requests)
        input_add(seeds, bytes_of_text(*request));
}

const struct fuzz_target front_targets[] = {
    {"settings", run_settings, NULL, 150},
    {"arguments", run_arguments, seed_arguments, 100},
    {"events", run_events, seed_events, 100},
    {"http", run_http, seed_http, 400},
    {0},
};
