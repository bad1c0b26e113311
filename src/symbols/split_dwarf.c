#include "symbols/split_dwarf.h"

#include "os/file.h"
#include "symbols/die_name.h"

#include <dwarf.h>
#include <fcntl.h>
#include <unistd.h>

const char *split_dwarf_name(Dwarf_Die *skeleton)
{
    const char *name = die_text(skeleton, DW_AT_dwo_name);
    return name ? name : die_text(skeleton, DW_AT_GNU_dwo_name);
}

static bool linked_unit(Dwarf_Die *skeleton, Dwarf_Die *out)
{
    return dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, out, NULL, NULL, NULL) == 0 && out->addr;
}

/*
 * libdw looks only in the compile directory and beside the binary, which it locates through its
 * descriptor. So once the file is mapped, the descriptor is pointed at something under the root.
 */
static Dwarf *open_rooted(const struct image *image, const char *root, const char *name)
{
    SCOPED(heap) char *entry = xasprintf("%s/%.*s", root, (int)strcspn(name, "/"), name);
    SCOPED(fd) int fd = file_open_regular(image->path), anchor = open(entry, O_PATH | O_CLOEXEC);
    Elf *elf = fd >= 0 && anchor >= 0 ? elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL) : NULL;
    Dwarf *dwarf = elf && dup2(anchor, fd) == fd ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (dwarf)
        elf_cntl(elf, ELF_C_FDDONE);
    else
        elf_end(elf);
    return dwarf;
}

static Dwarf *handle_for(struct split_dwarf *split, const struct image *image, const char *root,
                         const char *name)
{
    for (size_t i = 0; i < split->roots.count; i++)
        if (text_equal(split->roots.items[i], root))
            return split->handles.items[i];
    string_list_add(&split->roots, root);
    vector_push(&split->handles, open_rooted(image, root, name));
    return *vector_last(&split->handles);
}

bool split_dwarf_find(struct split_dwarf *split, const struct image *image,
                      struct search_path *search, Dwarf_Die *skeleton, Dwarf_Die *out)
{
    if (linked_unit(skeleton, out))
        return true;
    const char *written = split_dwarf_name(skeleton);
    SCOPED(heap) char *name = path_normalize(written ? written : "");
    SCOPED(heap) char *suffix = xasprintf("/%s", name);
    SCOPED(string_list) string_list paths = {0};
    search_path_find_name(search, path_base_name(name), &paths);
    FOR_EACH (path, &paths) {
        if (!text_ends_with(*path, suffix))
            continue;
        SCOPED(heap) char *root = xstrndup(*path, strlen(*path) - strlen(suffix));
        Dwarf *dwarf = handle_for(split, image, root, name);
        Dwarf_Die same;
        if (dwarf && dwarf_offdie(dwarf, dwarf_dieoffset(skeleton), &same) &&
            linked_unit(&same, out))
            return true;
    }
    return false;
}

void split_dwarf_cleanup(struct split_dwarf *split)
{
    FOR_EACH (handle, &split->handles) {
        Elf *elf = *handle ? dwarf_getelf(*handle) : NULL;
        dwarf_end(*handle);
        elf_end(elf);
    }
    vector_free(&split->handles);
    string_list_cleanup(&split->roots);
}
