#include "base/text.h"

#include <ctype.h>

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

bool text_has_word(const char *words, const char *word)
{
    for (size_t length = 0; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (strncmp(words, word, length) == 0 && !word[length])
            return true;
    }
    return false;
}

void text_replace(char **slot, const char *text)
{
    char *copy = text ? xstrdup(text) : NULL;
    free(*slot);
    *slot = copy;
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = 0;
    return text;
}

char *text_hex(struct bytes bytes)
{
    static const char digits[] = "0123456789abcdef";
    char *text = xcalloc(bytes.size * 2 + 1, 1);
    for (size_t i = 0; i < bytes.size; i++) {
        text[2 * i] = digits[bytes.data[i] >> 4];
        text[2 * i + 1] = digits[bytes.data[i] & 15];
    }
    return text;
}

bool text_to_u64(const char *text, uint64_t *out)
{
    uint64_t value = 0;
    for (const char *at = text; *at; at++)
        if (!isdigit((unsigned char)*at) || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *at - '0', &value))
            return false;
    *out = value;
    return *text != 0;
}

bool text_to_number_list(const char *text, u32_vector *out)
{
    enum { LARGEST = 65535 };
    SCOPED(heap) char *copy = xstrdup(text);
    for (char *rest = copy, *range; (range = strsep(&rest, ","));) {
        char *first_text = text_trim(strsep(&range, "-"));
        uint64_t first, last;
        if (!text_to_u64(first_text, &first) ||
            !text_to_u64(range ? text_trim(range) : first_text, &last) || last < first ||
            last > LARGEST)
            return false;
        while (first <= last)
            vector_push(out, (uint32_t)first++);
    }
    return true;
}

void text_shell_quote(struct buffer *out, const char *word)
{
    bool plain = *word != 0;
    for (const char *at = word; *at; at++)
        plain &= isalnum((unsigned char)*at) || strchr("_-+./:,@", *at);
    if (plain) {
        buffer_print(out, word);
        return;
    }
    buffer_u8(out, '\'');
    for (const char *at = word; *at; at++) {
        if (*at == '\'')
            buffer_print(out, "'\\''");
        else
            buffer_u8(out, (uint8_t)*at);
    }
    buffer_u8(out, '\'');
}

size_t utf8_length(const char *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    size_t length = (size_t)__builtin_clz(~((uint32_t)bytes[0] << 24));
    if (length < 2 || length > 4)
        return length == 0;
    uint32_t point = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    return point >= smallest[length] && point <= 0x10ffff && point >> 11 != 0xd800 >> 11 ? length
                                                                                         : 0;
}

bool utf8_is_control(const char *text)
{
    const uint8_t *bytes = (const uint8_t *)text;
    return *bytes < ' ' || *bytes == 0x7f || (*bytes == 0xc2 && bytes[1] < 0xa0);
}

int text_compare(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

const char *path_base_name(const char *path)
{
    const char *base = path;
    for (const char *at = path; *at; at++)
        if (*at == '/' || (*at == '\\' && *path != '/'))
            base = at + 1;
    return base;
}

char *path_directory(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return xstrdup(".");
    return xstrndup(path, slash == path ? 1 : (size_t)(slash - path));
}

char *path_join(const char *directory, const char *name)
{
    if (*name == '/' || !*directory)
        return xstrdup(name);
    return xasprintf("%s%s%s", directory, text_ends_with(directory, "/") ? "" : "/", name);
}

char *path_normalize(const char *path)
{
    SCOPED(string_list) string_list parts = {0};
    SCOPED(vector) VECTOR(const char *) kept = {0};
    string_list_split(&parts, path, "/");
    FOR_EACH (part, &parts) {
        bool is_parent = text_equal(*part, "..");
        if (is_parent && kept.count && !text_equal(*vector_last(&kept), ".."))
            kept.count--;
        else if (!text_equal(*part, ".") && !(is_parent && *path == '/'))
            vector_push(&kept, *part);
    }
    struct buffer out = {0};
    FOR_EACH (part, &kept) {
        if (out.size || *path == '/')
            buffer_u8(&out, '/');
        buffer_print(&out, *part);
    }
    if (!out.size)
        buffer_print(&out, *path == '/' ? "/" : ".");
    return buffer_take_text(&out);
}

bool path_is_within(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    return text_starts_with(path, directory) &&
           (text_ends_with(directory, "/") || path[length] == '/' || !path[length]);
}

void string_list_take(string_list *list, char *text)
{
    vector_reserve(list, list->count + 2);
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void string_list_add(string_list *list, const char *text)
{
    string_list_take(list, xstrdup(text));
}

void string_list_add_all(string_list *list, const string_list *more)
{
    FOR_EACH (text, more)
        string_list_add(list, *text);
}

bool string_list_has(const string_list *list, const char *text)
{
    FOR_EACH (item, list)
        if (text_equal(*item, text))
            return true;
    return false;
}

bool string_list_add_once(string_list *list, const char *text)
{
    if (string_list_has(list, text))
        return false;
    string_list_add(list, text);
    return true;
}

void string_list_split(string_list *list, const char *text, const char *separators)
{
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        size_t length = strcspn(text, separators);
        string_list_take(list, xstrndup(text, length));
        text += length;
    }
}

char *string_list_join(const string_list *list, const char *separator)
{
    struct buffer out = {0};
    FOR_EACH (item, list)
        buffer_printf(&out, "%s%s", item == list->items ? "" : separator, *item);
    return buffer_take_text(&out);
}

char *string_list_quote(const string_list *list)
{
    struct buffer out = {0};
    FOR_EACH (item, list) {
        if (out.size)
            buffer_u8(&out, ' ');
        text_shell_quote(&out, *item);
    }
    return buffer_take_text(&out);
}

void string_list_cleanup(string_list *list)
{
    FOR_EACH (item, list)
        free(*item);
    vector_free(list);
}
