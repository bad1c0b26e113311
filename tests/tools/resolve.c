/*
 * resolve FILE [SEARCH-DIR...] <ADDRESSES: prints what Sonde makes of each hexadecimal address, in
 * the form of llvm-symbolizer: a function and a place for each frame, innermost first.
 */
#include "symbols/debug_info.h"
#include "symbols/demangle.h"

#include <stdio.h>

static void print_frames(struct debug_info *info, const struct function_table *symbols,
                         uint64_t elf_addr)
{
    SCOPED(vector) source_frame_list frames = {0};
    debug_info_frames(info, elf_addr, symbols, &frames);
    if (!frames.count)
        vector_push(&frames, (struct source_frame){0});
    const struct function_symbol *symbol = functions_find(symbols, elf_addr);
    SCOPED(heap) char *symbol_name = demangle(symbol ? symbol->name : "??");
    while (frames.count) {
        const struct source_frame *frame = &frames.items[--frames.count];
        printf("%s\n%s:%u\n", frame->function ? frame->function->name : symbol_name,
               frame->file ? frame->file->path : "??", frame->line);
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
    for (char line[32]; fgets(line, sizeof line, stdin);)
        print_frames(info, &symbols, strtoull(line, NULL, 16));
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
