#include "symbols/die_name.h"

#include "base/text.h"
#include "symbols/demangle.h"

#include <dwarf.h>

enum { NESTING_LIMIT = 32 };

const char *die_text(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute value;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &value));
}

static const char *linkage_name(Dwarf_Die *die)
{
    const char *name = die_text(die, DW_AT_linkage_name);
    return name ? name : die_text(die, DW_AT_MIPS_linkage_name);
}

/* The entry that stands inside the function's namespace or class. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute link;
    Dwarf_Die next;
    for (int left = NESTING_LIMIT; left &&
                                   (dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
                                    dwarf_attr(&die, DW_AT_specification, &link)) &&
                                   dwarf_formref_die(&link, &next);
         left--)
        die = next;
    return die;
}

/* Entries do not point to their parents, but each lies before its parent's next sibling. */
static bool child_toward(Dwarf_Die *parent, const Dwarf_Die *target, Dwarf_Die *out)
{
    bool found = false;
    FOR_EACH_CHILD (child, parent) {
        if ((const char *)child.addr > (const char *)target->addr)
            break;
        *out = child;
        found = true;
    }
    return found;
}

static void add_qualified_name(struct buffer *out, Dwarf_Die *die, int depth);

static void add_scope(struct buffer *out, Dwarf_Die *scope, int depth)
{
    int tag = dwarf_tag(scope), line = 0;
    const char *name = die_text(scope, DW_AT_name);
    if (tag == DW_TAG_lexical_block)
        return;
    if (tag == DW_TAG_subprogram) {
        out->size = 0;
        add_qualified_name(out, scope, depth + 1);
    } else if (name) {
        buffer_print(out, name);
    } else if (tag == DW_TAG_namespace) {
        buffer_print(out, "(anonymous namespace)");
    } else {
        /* The place tells a function's lambdas apart. GCC puts it on their members only. */
        int column = 0;
        Dwarf_Die placed = *scope;
        FOR_EACH_CHILD (member, scope)
            if (!dwarf_hasattr(&placed, DW_AT_decl_line))
                placed = member;
        dwarf_decl_line(&placed, &line);
        dwarf_decl_column(&placed, &column);
        buffer_printf(out, "{lambda@%d:%d}", line, column);
    }
    buffer_print(out, "::");
}

static void add_qualified_name(struct buffer *out, Dwarf_Die *die, int depth)
{
    Dwarf_Die declaration = declaration_of(*die), scope;
    const char *name = die_text(die, DW_AT_name);
    if (depth < NESTING_LIMIT && dwarf_diecu(&declaration, &scope, NULL, NULL))
        for (Dwarf_Die child;
             child_toward(&scope, &declaration, &child) && child.addr != declaration.addr;
             scope = child)
            add_scope(out, &child, depth);
    buffer_print(out, name ? name : "{unnamed}");
}

/* Rust's older mangling tells the instances of a generic function apart only by a hash. */
static char *with_generic_arguments(char *demangled, const char *linkage, const char *plain)
{
    enum { HASH_LENGTH = 20 };
    size_t length = strlen(linkage);
    const char *arguments = plain ? strchr(plain, '<') : NULL;
    if (!arguments || length < HASH_LENGTH ||
        !text_starts_with(linkage + length - HASH_LENGTH, "17h"))
        return demangled;
    SCOPED(heap) char *owned = demangled;
    return xasprintf("%s%s", owned, arguments);
}

char *die_function_name(Dwarf_Die *die, bool has_scopes, const char *symbol)
{
    const char *linkage = linkage_name(die), *plain = die_text(die, DW_AT_name);
    if (linkage && is_mangled(linkage))
        return with_generic_arguments(demangle(linkage), linkage, plain);
    /* Without ".cold" or ".constprop.0": the debug information says that these are one function. */
    SCOPED(heap) char *bare_symbol = symbol ? xstrndup(symbol, strcspn(symbol, ".")) : NULL;
    if (bare_symbol && is_mangled(bare_symbol))
        return demangle(bare_symbol);
    const char *name = plain ? plain : linkage;
    if (!name)
        return NULL;
    /* The C library's __libc_malloc is known to its users as malloc. */
    if (bare_symbol && *bare_symbol && *name == '_' &&
        strspn(bare_symbol, "_") <= strspn(name, "_"))
        return TAKE(bare_symbol);
    if (!has_scopes)
        return xstrdup(name);
    struct buffer out = {0};
    add_qualified_name(&out, die, 0);
    return buffer_take_text(&out);
}
