#include "result/names.h"

#include "os/file.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <strings.h>

#define TYPE_FIELD "{at}"

/* Whether the name fits, with any analysis type, and which number it has. */
static bool template_matches(const char *template, const char *name, uint64_t *number)
{
    if (text_starts_with(template, TYPE_FIELD))
        return islower((unsigned char)name[0]) && islower((unsigned char)name[1]) &&
               template_matches(template + strlen(TYPE_FIELD), name + 2, number);
    size_t width = strspn(template, "@"), digits = strspn(name, "0123456789");
    if (!width)
        return *template == *name && (!*name || template_matches(template + 1, name + 1, number));
    for (digits = MIN(digits, 18); digits >= width; digits--) {
        SCOPED(heap) char *text = xstrndup(name, digits);
        if (template_matches(template + width, name + digits, number))
            return text_to_u64(text, number);
    }
    return false;
}

static char *template_expand(const char *template, const char *abbreviation, uint64_t number)
{
    struct buffer out = {0};
    for (const char *at = template; *at;) {
        size_t width = strspn(at, "@");
        if (width) {
            buffer_printf(&out, "%0*" PRIu64, (int)width, number);
            at += width;
        } else if (text_starts_with(at, TYPE_FIELD)) {
            buffer_print(&out, abbreviation);
            at += strlen(TYPE_FIELD);
        } else {
            buffer_u8(&out, (uint8_t)*at++);
        }
    }
    return buffer_take_text(&out);
}

static uint64_t next_number(const char *parent, const char *template)
{
    SCOPED(string_list) string_list names = {0};
    directory_names(parent, &names);
    uint64_t next = 0, number = 0;
    FOR_EACH (name, &names)
        if (template_matches(template, *name, &number))
            next = MAX(next, number + 1);
    return next;
}

/* A result always has its modules directory, so whoever makes that first owns the place. */
static bool claim(const char *path)
{
    SCOPED(string_list) string_list names = {0};
    SCOPED(heap) char *modules = path_join(path, MODULES_NAME);
    directory_names(path, &names);
    errno = EEXIST;
    return !names.count && directory_make_new(modules);
}

struct error *result_directory_create(const char *template, const char *abbreviation,
                                      struct new_directory *out)
{
    SCOPED(heap) char *normal = path_normalize(template);
    SCOPED(heap) char *parent = path_directory(normal);
    const char *name_template = path_base_name(normal);
    bool is_numbered = strchr(name_template, '@');
    TRY(directory_make_all(parent));
    for (uint64_t number = next_number(parent, name_template);; number++) {
        SCOPED(heap) char *name = template_expand(name_template, abbreviation, number);
        SCOPED(heap) char *path = strchr(normal, '/') ? path_join(parent, name) : xstrdup(name);
        bool is_new = directory_make_new(path);
        if ((is_new || (errno == EEXIST && !is_numbered && file_is_directory(path))) &&
            claim(path)) {
            *out = (struct new_directory){TAKE(path), !is_new};
            return NULL;
        }
        if (errno != EEXIST)
            return error_new("cannot create the result %s: %s; choose another place with -r", path,
                             strerror(errno));
        if (!is_numbered)
            return error_new("%s already exists, and Sonde never overwrites; choose another name, "
                             "or a template such as -r '%s-@@@'",
                             path, path);
    }
}

void result_directory_discard(const struct new_directory *directory)
{
    SCOPED(string_list) string_list names = {0};
    directory_names(directory->path, &names);
    FOR_EACH (name, &names) {
        SCOPED(heap) char *path = path_join(directory->path, *name);
        tree_remove(path);
    }
    if (!directory->existed)
        tree_remove(directory->path);
}

void new_directory_cleanup(struct new_directory *directory)
{
    text_replace(&directory->path, NULL);
}

static int name_compare(const void *left, const void *right)
{
    int order = strcasecmp(*(char *const *)left, *(char *const *)right);
    return order ? order : text_compare(left, right);
}

void results_list(const char *directory, result_list *out)
{
    SCOPED(string_list) string_list names = {0};
    directory_names(directory, &names);
    vector_sort(&names, name_compare);
    FOR_EACH (name, &names) {
        SCOPED(heap)
        char *path = text_equal(directory, ".") ? xstrdup(*name) : path_join(directory, *name);
        struct result *result = NULL;
        if (**name != '.' && file_is_directory(path) && succeeded(result_open_any(path, &result)))
            vector_push(out, result);
    }
}

void result_list_cleanup(result_list *results)
{
    FOR_EACH (result, results)
        result_close(*result);
    vector_free(results);
}

static struct error *open_latest(const char *directory, const char *template, struct result **out)
{
    SCOPED(result_list) result_list results = {0};
    results_list(directory, &results);
    const struct result *latest = NULL;
    uint64_t number;
    FOR_EACH (result, &results)
        if ((!template ||
             template_matches(template, path_base_name((*result)->directory), &number)) &&
            (!latest || result_created_ns(*result) >= result_created_ns(latest)))
            latest = *result;
    if (latest)
        return result_open(latest->directory, out);
    SCOPED(heap) char *manifest = path_join(directory, MANIFEST_NAME);
    if (!template && file_exists(manifest))
        return result_open(directory, out);
    return error_new(
        "there is no result %s%s%sin %s; name one with -r, or make one with 'sonde collect'",
        template ? "like " : "", template ? template : "", template ? " " : "",
        text_equal(directory, ".") ? "this directory" : directory);
}

struct error *result_find(const char *name, struct result **out)
{
    const char *base = path_base_name(name);
    if (file_exists(name) || !(strchr(base, '@') || strstr(base, TYPE_FIELD)))
        return result_open(name, out);
    SCOPED(heap) char *parent = path_directory(name);
    return open_latest(parent, base, out);
}

struct error *result_find_latest(const char *directory, struct result **out)
{
    return open_latest(directory, NULL, out);
}
