#include "symbols/demangle.h"

#include "base/text.h"

#include <setjmp.h>

/* From libiberty/demangle.h, which would also declare libiberty's own xmalloc and its kin. */
enum { DMGL_PARAMS = 1 << 0, DMGL_ANSI = 1 << 1, DMGL_NO_RECURSE_LIMIT = 1 << 18 };
typedef void text_taker(const char *text, size_t size, void *context);
typedef int demangler(const char *mangled, int options, text_taker *take, void *context);
demangler cplus_demangle_v3_callback, rust_demangle_callback;

/* A name can refer back to its own parts, and so double in length with every few bytes. */
enum { DEMANGLED_SIZE_LIMIT = 1 << 20 };

struct demangled {
    struct buffer text;
    jmp_buf too_long;
};

static void take_text(const char *text, size_t size, void *context)
{
    struct demangled *out = context;
    if (out->text.size + size > DEMANGLED_SIZE_LIMIT)
        longjmp(out->too_long, 1); /* libiberty has no other way to stop */
    buffer_append(&out->text, (struct bytes){(const uint8_t *)text, size});
}

static bool try_demangler(demangler *run, const char *name, int options, struct demangled *out)
{
    out->text.size = 0;
    if (setjmp(out->too_long))
        return false;
    return run(name, options, take_text, out);
}

bool is_mangled(const char *name)
{
    return text_starts_with(name, "_Z") || text_starts_with(name, "_R");
}

char *demangle(const char *name)
{
    if (!is_mangled(name))
        return xstrdup(name);
    const char *suffix = strchrnul(name, '@');
    SCOPED(heap) char *bare = xstrndup(name, (size_t)(suffix - name));
    /* libiberty refuses long names unless told not to. */
    enum { LONGEST_SAFE_NAME = 8192 };
    int options =
        DMGL_PARAMS | DMGL_ANSI | (strlen(bare) <= LONGEST_SAFE_NAME ? DMGL_NO_RECURSE_LIMIT : 0);
    /* Rust first: its older names are also valid C++ ones. */
    struct demangled plain = {0};
    bool is_demangled = try_demangler(rust_demangle_callback, bare, DMGL_PARAMS, &plain) ||
                        try_demangler(cplus_demangle_v3_callback, bare, options, &plain);
    char *text = is_demangled ? xasprintf("%s%s", buffer_text(&plain.text), suffix) : xstrdup(name);
    buffer_cleanup(&plain.text);
    return text;
}

/* The length of an operator's name at this place, whose brackets are not brackets; else 0. */
static size_t operator_length(const char *name, const char *at)
{
    size_t length = strlen("operator");
    if (*at != 'o' || !text_starts_with(at, "operator") || (at > name && !strchr(": ", at[-1])))
        return 0;
    if (text_starts_with(at + length, "()"))
        return length + 2;
    length += strspn(at + length, "<>=-");
    return length + (at[length] == ' ');
}

static int nesting_change(const char *at)
{
    if (*at == '-' && at[1] == '>') /* balanced by the '>' that follows */
        return 1;
    return strchr("<({[", *at) ? 1 : strchr(">)}]", *at) ? -1 : 0;
}

/* The length of the qualifiers that may follow a list of parameters. */
static size_t qualifiers_length(const char *text)
{
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    size_t length = 0;
    FOR_EACH_IN_ARRAY (qualifier, qualifiers)
        if (text_starts_with(text + length, *qualifier))
            length += strlen(*qualifier);
    return length;
}

/* Only the last list counts: a lambda's name includes its enclosing function's parameters. */
char *name_without_parameters(const char *name)
{
    const char *start = name, *list = name;
    bool is_conversion = false; /* whose type may have spaces */
    int depth = 0;
    for (const char *at = name; *at; at++) {
        size_t length = operator_length(name, at);
        if (length) {
            is_conversion |= !depth && text_starts_with(at, "operator ");
            at += length - 1;
            continue;
        }
        if (!depth && *at == ' ' && !is_conversion)
            start = at + 1;
        if (!depth && *at == '(')
            list = at;
        depth += nesting_change(at);
        if (depth || *at != ')')
            continue;
        at += qualifiers_length(at + 1);
        if (list > start && (!at[1] || at[1] == '@' || text_starts_with(at + 1, " [clone ")))
            return xasprintf("%.*s%s", (int)(list - start), start, strchrnul(at, '@'));
    }
    return xstrdup(name);
}

/* Empties the brackets that are nested deeper than `kept_depth`. */
static char *elide_brackets(const char *name, int kept_depth)
{
    struct buffer out = {0};
    int depth = 0;
    for (const char *at = name; *at; at++) {
        size_t length = MAX(operator_length(name, at), 1);
        /* Rust's "<Type as Trait>" and our "[module]" are the name itself. */
        int change = length > 1 ? 0 : nesting_change(at),
            kept = kept_depth + (*name == '<' || *name == '[');
        depth += MIN(change, 0);
        if (depth <= kept)
            buffer_append(&out, (struct bytes){(const uint8_t *)at, length});
        if (change > 0 && depth++ == kept && at[1] && nesting_change(at + 1) >= 0)
            buffer_print(&out, "...");
        at += length - 1;
    }
    return buffer_take_text(&out);
}

char *name_shorten(const char *name, size_t width)
{
    if (strlen(name) <= width)
        return xstrdup(name);
    SCOPED(heap) char *bare = name_without_parameters(name);
    SCOPED(heap) char *shorter = xstrdup(bare);
    for (int depth = 2; depth >= 0 && strlen(shorter) > width; depth--) {
        free(shorter);
        shorter = elide_brackets(bare, depth);
    }
    size_t length = strlen(shorter);
    if (length <= width)
        return TAKE(shorter);
    /* The end of a name says the most. */
    const char *tail = shorter + length - (MAX(width, 4) - 3);
    while ((*tail & 0xc0) == 0x80)
        tail++;
    return xasprintf("...%s", tail);
}
