#include "query/choice.h"
#include "server/body.h"
#include "server/jobs.h"
#include "server/routes.h"

static struct error *get_jobs(struct exchange *exchange)
{
    return exchange_reply(exchange,
                          json_pack("{s:o}", "jobs", jobs_list(exchange->services->jobs)));
}

static struct error *post_jobs(struct exchange *exchange)
{
    static const char *const actions[] = {"collect", "import", "finalize", "target", NULL};
    SCOPED(string_list) string_list arguments = {0};
    size_t action;
    uint64_t id = 0;
    TRY(body_texts(exchange->body, "arguments", &arguments));
    if (!arguments.count)
        return error_usage("the request needs 'arguments', starting with an action");
    TRY(CHOOSE("action", arguments.items[0], actions, &action));
    text_replace(&arguments.items[0], actions[action]);
    TRY(jobs_start(exchange->services->jobs, &arguments, &id));
    return exchange_reply(exchange, json_pack("{s:I}", "id", (json_int_t)id));
}

static struct error *get_job(struct exchange *exchange)
{
    uint64_t id = 0, output_from = 0;
    json_t *job = NULL;
    TRY(exchange_number(exchange, "id", UINT64_MAX, &id));
    TRY(exchange_number(exchange, "output-from", UINT64_MAX, &output_from));
    TRY(jobs_describe(exchange->services->jobs, id, output_from, &job));
    return exchange_reply(exchange, job);
}

static struct error *post_command(struct exchange *exchange)
{
    uint64_t id = 0;
    size_t command;
    const char *name, *text = json_string_value(json_object_get(exchange->body, "text"));
    TRY(body_number(exchange->body, "id", &id));
    TRY(body_text(exchange->body, "command", &name));
    TRY(CHOOSE("command", name, control_commands, &command));
    TRY(jobs_command(exchange->services->jobs, id, (enum control_command)command,
                     text ? text : ""));
    return exchange_reply(exchange, json_object());
}

static struct error *post_answer(struct exchange *exchange)
{
    uint64_t id = 0, prompt_id = 0;
    TRY(body_number(exchange->body, "id", &id));
    TRY(body_number(exchange->body, "prompt", &prompt_id));
    TRY(jobs_answer(exchange->services->jobs, id, prompt_id,
                    json_string_value(json_object_get(exchange->body, "answer"))));
    return exchange_reply(exchange, json_object());
}

const struct route job_routes[] = {
    {"GET", "/api/jobs", get_jobs},
    {"POST", "/api/jobs", post_jobs},
    {"GET", "/api/job", get_job},
    {"POST", "/api/job/command", post_command},
    {"POST", "/api/job/answer", post_answer},
    {0},
};
