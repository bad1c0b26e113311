#include "server/exchange.h"

#include <strings.h>

const char *exchange_text(const struct exchange *exchange, const char *name)
{
    for (size_t i = exchange->names.count; i--;)
        if (text_equal(exchange->names.items[i], name))
            return *exchange->values.items[i] ? exchange->values.items[i] : NULL;
    return NULL;
}

bool exchange_flag(const struct exchange *exchange, const char *name)
{
    static const char *const refusals[] = {"0", "false", "no", "off"};
    const char *text = exchange_text(exchange, name);
    FOR_EACH_IN_ARRAY (refusal, refusals)
        if (text && strcasecmp(text, *refusal) == 0)
            return false;
    return text;
}

void exchange_texts(const struct exchange *exchange, const char *name, string_list *values)
{
    for (size_t i = 0; i < exchange->names.count; i++)
        if (text_equal(exchange->names.items[i], name))
            string_list_add(values, exchange->values.items[i]);
}

struct error *exchange_number(const struct exchange *exchange, const char *name, uint64_t limit,
                              uint64_t *out)
{
    const char *text = exchange_text(exchange, name);
    if (text && !text_to_u64(text, out))
        return error_usage("'%s' takes a whole number, not '%s'", name, text);
    *out = MIN(*out, limit);
    return NULL;
}

static int append_to_reply(const char *text, size_t size, void *reply)
{
    buffer_append(reply, (struct bytes){(const uint8_t *)text, size});
    return 0;
}

struct error *exchange_reply(struct exchange *exchange, json_t *value)
{
    exchange->reply.size = 0;
    exchange->content_type = "application/json";
    json_dump_callback(value, append_to_reply, &exchange->reply,
                       JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(value);
    return NULL;
}

void exchange_cleanup(struct exchange *exchange)
{
    string_list_cleanup(&exchange->names);
    string_list_cleanup(&exchange->values);
    json_decref(exchange->body);
    buffer_cleanup(&exchange->reply);
}
