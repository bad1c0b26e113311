#include "server/body.h"

struct error *body_text(const json_t *body, const char *key, const char **out)
{
    *out = json_string_value(json_object_get(body, key));
    return *out && **out ? NULL : error_usage("the request needs a text as '%s'", key);
}

struct error *body_number(const json_t *body, const char *key, uint64_t *out)
{
    const json_t *value = json_object_get(body, key);
    if (!json_is_integer(value) || json_integer_value(value) < 0)
        return error_usage("the request needs a whole number as '%s'", key);
    *out = (uint64_t)json_integer_value(value);
    return NULL;
}

struct error *body_texts(const json_t *body, const char *key, string_list *out)
{
    const json_t *list = json_object_get(body, key);
    bool is_valid = !list || json_is_array(list);
    for (size_t i = 0; is_valid && i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));
        is_valid = text != NULL;
        if (text)
            string_list_add(out, text);
    }
    return is_valid ? NULL : error_usage("the request needs a list of texts as '%s'", key);
}
