/* Keeps the machine code and the line table of each function that a stack has reached. */
#include "finalize/naming.h"

/* A symbol that is longer than this is a section's mark, not a function. */
enum { ROUTINE_SIZE_LIMIT = 16 << 20 };

static void add_line(void *context, uint64_t elf_addr, const struct line_file *file, uint32_t line)
{
    struct naming *naming = context;
    vector_push(
        &naming->builder->profile->code_lines,
        (struct profile_code_line){naming->module->row, naming_file(naming, file), line, elf_addr});
}

static void copy_lines(struct naming *naming, const struct profile_routine *old)
{
    const struct profile *from = naming->earlier->profile;
    const struct profile_code_line *last = profile_line_at(from, old->module,
                                                           old->address + old->size - 1),
                                   *line = last;
    while (line && line > from->code_lines.items && line[-1].module == old->module &&
           line[-1].address >= old->address)
        line--;
    for (; line && line <= last; line++)
        vector_push(
            &naming->builder->profile->code_lines,
            (struct profile_code_line){naming->module->row,
                                       earlier_copy_file(naming->earlier, line->file,
                                                         naming->builder, naming->module->row),
                                       line->line, line->address});
}

static void keep_routine(struct naming *naming, uint64_t address, struct piece_list *code)
{
    const struct function_symbol *symbol = functions_find(naming->functions, address);
    const struct profile_routine *old =
        naming->earlier_row
            ? profile_routine_at(naming->earlier->profile, naming->earlier_row, address)
            : NULL;
    const struct image *image = module_segments(naming->module)->count
                                    ? images_find(&naming->module->binary.images, HAS_CODE)
                                    : NULL;
    struct profile_routine routine = {
        .module = naming->module->row,
    };
    struct bytes bytes = symbol && image ? image_bytes_at(image, symbol->start) : (struct bytes){0};
    if (bytes.size) {
        bytes.size = (size_t)MIN(bytes.size, symbol->end - symbol->start);
        routine.address = symbol->start;
        routine.is_thumb = image->arch && image->arch->id == ARCH_ARMV7 &&
                           code_is_thumb(symbol, symbol->start, bytes);
    } else if (old) {
        bytes = earlier_code(naming->earlier, old);
        routine.address = old->address;
        routine.is_thumb = old->is_thumb;
    }
    struct profile *profile = naming->builder->profile;
    const struct profile_routine *last =
        profile->routines.count ? vector_last(&profile->routines) : NULL;
    if (!bytes.size || bytes.size > ROUTINE_SIZE_LIMIT ||
        (last && last->module == routine.module && last->address >= routine.address))
        return;
    routine.size = bytes.size;
    routine.code_offset = piece_list_add(code, bytes);
    vector_push(&profile->routines, routine);
    vector_push(&naming->routines,
                (struct kept_routine){{routine.address, routine.address + routine.size}, old});
}

void keep_routines(struct naming *naming, struct piece_list *code)
{
    struct profile *profile = naming->builder->profile;
    FOR_EACH (place, &naming->places) {
        uint64_t address = profile->locations.items[place->location].address;
        if (!profile_routine_at(profile, naming->module->row, address))
            keep_routine(naming, address, code);
    }
}

void keep_routine_lines(struct naming *naming)
{
    FOR_EACH (routine, &naming->routines) {
        if (naming->debug_info)
            debug_info_each_line(naming->debug_info, routine->range, add_line, naming);
        else if (routine->earlier)
            copy_lines(naming, routine->earlier);
    }
}
