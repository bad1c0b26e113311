#include "finalize/references.h"

#include "image/relocations.h"
#include "image/slot_uses.h"
#include "image/stubs.h"

#include <inttypes.h>

static void add_reference(struct naming *naming, uint64_t address, const char *name)
{
    struct profile *profile = naming->builder->profile;
    if (profile_routine_at(profile, naming->module->row, address))
        vector_push(&profile->references, (struct profile_reference){naming->module->row, address,
                                                                     profile_text(profile, name)});
}

struct driver_walk {
    struct naming *naming;
    struct image *image;
};

/* A reference from one section of a driver to another names only the section and an offset. */
static void add_relocation(void *context, const struct relocation *relocation)
{
    const struct driver_walk *walk = context;
    const char *name = relocation->symbol.name;
    GElf_Shdr section;
    if (!gelf_getshdr(relocation->patched, &section) || !(section.sh_flags & SHF_EXECINSTR))
        return;
    uint64_t address = section.sh_addr + relocation->offset, target;
    /* It covers auipc and jalr, and the second is the call. */
    if (walk->image->arch->id == ARCH_RISCV64 &&
        (relocation->type == R_RISCV_CALL || relocation->type == R_RISCV_CALL_PLT))
        address += 4;
    if (*name && *name != '.') {
        add_reference(walk->naming, address, name);
    } else if (relocation_code_target(walk->image, relocation, &target)) {
        const struct function_symbol *callee = functions_find(walk->naming->functions, target);
        SCOPED(heap)
        char *place = !callee ? xasprintf("0x%" PRIx64, target)
                      : target == callee->start
                          ? xstrdup(callee->name)
                          : xasprintf("%s+0x%" PRIx64, callee->name, target - callee->start);
        add_reference(walk->naming, address, place);
    }
}

static bool is_not_debug_data(const char *section_name)
{
    return !strstr(section_name, ".debug_");
}

static void add_slot_uses(struct naming *naming, struct image *image)
{
    struct slot_search search = {.got = image_section(image, ".got"),
                                 .got_base = image_got_base(image)};
    FOR_EACH (routine, &naming->routines) {
        struct bytes code = image_bytes_at(image, routine->range.start);
        code.size = (size_t)MIN(code.size, routine->range.end - routine->range.start);
        slot_uses_find(&search, image->arch, (struct section){routine->range.start, code});
    }
    SCOPED(slot_names) struct slot_names slots = {.image = image, .functions = naming->functions};
    if (search.uses.count)
        slot_names_read(&slots);
    FOR_EACH (use, &search.uses) {
        const char *name = map_get_pointer(&slots.names, use->slot);
        SCOPED(heap)
        char *marked = name ? xasprintf("%.*s@got", (int)strcspn(name, "@"), name) : NULL;
        if (marked)
            add_reference(naming, use->elf_addr, marked);
    }
    vector_free(&search.uses);
}

void keep_references(struct naming *naming)
{
    struct image *image = images_find(&naming->module->binary.images, HAS_CODE);
    if (image && image->arch && image->is_relocatable) {
        image_each_relocation(image, is_not_debug_data, add_relocation,
                              &(struct driver_walk){naming, image});
    } else if (image && image->arch) {
        add_slot_uses(naming, image);
    } else if (naming->earlier_row) {
        FOR_EACH (reference, &naming->earlier->profile->references)
            if (reference->module == naming->earlier_row)
                add_reference(naming, reference->address, reference->name);
    }
}
