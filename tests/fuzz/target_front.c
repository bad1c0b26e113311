/* What the front ends read: settings, and requests to the server. Neither runs a command. */
#include "fuzz.h"

#include "cli/plan.h"
#include "cli/reading.h"
#include "cli/stored.h"
#include "os/file.h"
#include "result/project.h"
#include "server/library.h"
#include "server/routes.h"

static bool apply_settings(const char *action, unsigned action_bit)
{
    SCOPED(settings) struct settings settings = {.action = action, .action_bit = action_bit};
    if (!succeeded(stored_apply(&settings)))
        return false;
    if (action_bit == FOR_COLLECT) {
        SCOPED(plan) struct collect_options plan = {0};
        return succeeded(plan_from_settings(&settings, &plan));
    }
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

/* The routes of jobs and of the project are left out: they start programs and change files. */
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
    {"http", run_http, seed_http, 400},
    {0},
};
