/*
 * resolve FILE [SEARCH-DIR...] <ADDRESSES: prints what Sonde makes of each hexadecimal address, in
 * the form of llvm-symbolizer: a function and a place for each frame, innermost first.
 *
 * To time it, take the wall time of the whole run, with the output sent to /dev/null and an empty
 * XDG_CACHE_HOME, so that compressed sections are expanded too. Give it distinct addresses from all
 * over .text, sorted as finalization has them. FILE is an absolute path, of a debug file or of a
 * binary whose debug package is installed: libc.so.6 with libc6-dbg, or python3.11 with
 * python3.11-dbg. It uses all cores, or $SONDE_THREADS.
 */
#include "symbols/debug_info.h"
#include "symbols/demangle.h"

#include <stdio.h>

static void print_frames(const struct function_table *symbols, const struct resolution *resolution)
{
    const struct function_symbol *symbol = functions_find(symbols, resolution->elf_addr);
    for (size_t left = MAX(resolution->frames.count, 1); left--;) {
        struct source_frame frame =
            resolution->frames.count ? resolution->frames.items[left] : (struct source_frame){0};
        SCOPED(heap)
        char *symbol_name = frame.function ? NULL : demangle(symbol ? symbol->name : "??");
        printf("%s\n%s:%u\n", frame.function ? frame.function->name : symbol_name,
               frame.file ? frame.file->path : "??", frame.line);
    }
    putchar('\n');
}

static struct error *resolve(char *path, struct locator *locator)
{
    SCOPED(image) struct image *image = NULL;
    TRY(image_open(path, &image));
    SCOPED(binary) struct binary binary = {0};
    binary_locate(
        &binary, locator,
        &(struct module_info){.kind = MODULE_FILE, .path = path, .identity = image->build_id},
        NULL);
    if (!(binary.contents & HAS_DWARF))
        return error_new("no debug information");
    SCOPED(function_table) struct function_table symbols = {0};
    FOR_EACH (file, &binary.images)
        functions_add_symbols(&symbols, *file);
    functions_finish(&symbols, &(range_list){0});
    SCOPED(debug_info) struct debug_info *info = NULL;
    TRY(debug_info_open(&binary, images_find(&binary.images, HAS_DWARF), &locator->search, &info));
    SCOPED(resolutions) resolution_list resolutions = {0};
    for (char line[32]; fgets(line, sizeof line, stdin);)
        vector_push(&resolutions, (struct resolution){.elf_addr = strtoull(line, NULL, 16)});
    debug_info_resolve(info, &symbols, &resolutions);
    FOR_EACH (resolution, &resolutions)
        print_frames(&symbols, resolution);
    FOR_EACH (attempt, &binary.attempts)
        if (attempt->kind == VERDICT_UNUSABLE)
            return error_new("%s: %s", attempt->path, attempt->verdict);
    return NULL;
}

int main(int count, char **arguments)
{
    SCOPED(locator) struct locator locator = {0};
    for (int i = 2; i < count; i++)
        string_list_add(&locator.search.roots, arguments[i]);
    SCOPED(error)
    struct error *error = count < 2 ? error_usage("usage: resolve FILE [SEARCH-DIR...]")
                                    : resolve(arguments[1], &locator);
    if (error)
        fprintf(stderr, "resolve: %s\n", error->message);
    return error ? 1 : 0;
}
