#include "collector/kernel.h"

#include "base/io.h"
#include "collector/elf_probe.h"
#include "collector/line_file.h"
#include "collector/procfs.h"

#include <dirent.h>

/* No kernel's code is longer; the list of symbols tells the host where it really ends. */
#define KERNEL_TEXT_LIMIT (UINT64_C(128) << 20)

/* Enough to find one in each of a driver's sections. */
enum { FUNCTION_ANCHOR_LIMIT = 1024 };

struct driver {
    const char *name;
    uint64_t start, size;
    bool is_loading; /* /sys may lack its sections and its build id as yet */
    struct module_info module;
};

typedef VECTOR(struct driver) driver_list;

/* _stext is among the first text symbols, so this reads only a little of the file. */
static uint64_t find_text_start(void)
{
    SCOPED(line_file) struct line_file symbols = line_file_open("/proc/kallsyms");
    for (const char *line; (line = line_file_next(&symbols));)
        if (text_ends_with(line, " _stext"))
            return strtoull(line, NULL, 16);
    return 0;
}

static struct identity build_id_in(const char *notes_path)
{
    SCOPED(buffer) struct buffer notes = {0};
    error_free(file_read(notes_path, &notes));
    return elf_notes_build_id(buffer_bytes(&notes));
}

static void add_anchor(struct module_info *module, const char *name, uint64_t runtime_addr)
{
    vector_push(&module->anchors, (struct anchor){xstrdup(name), runtime_addr});
}

static void map_module(struct encoder *encoder, struct module_info *module, uint64_t start,
                       uint64_t size)
{
    struct mapping mapping = {.start = start,
                              .end = start + MIN(size, UINT64_MAX - start),
                              .module = encoder_add_module(encoder, module)};
    address_space_insert(&encoder_tasks(encoder)->kernel.space, mapping);
}

static void add_text_sections(struct module_info *module, const char *driver)
{
    SCOPED(heap) char *directory = xasprintf("/sys/module/%s/sections", driver);
    DIR *listing = opendir(directory);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        /* Init code is freed after loading, and its addresses are given to others. */
        bool is_code = strstr(entry->d_name, ".text") || text_equal(entry->d_name, ".plt");
        if (!is_code || text_starts_with(entry->d_name, ".init"))
            continue;
        SCOPED(heap) char *address = procfs_line("%s/%s", directory, entry->d_name);
        uint64_t runtime_addr = address ? strtoull(address, NULL, 16) : 0;
        if (runtime_addr)
            add_anchor(module, entry->d_name, runtime_addr);
    }
    closedir(listing);
}

static struct identity driver_build_id(const struct driver *driver)
{
    SCOPED(heap) char *notes = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", driver->name);
    return build_id_in(notes);
}

/* Only root may read where a driver's sections are, but its functions tell the host the same. */
static void add_function_anchors(const struct map *by_label)
{
    SCOPED(line_file) struct line_file symbols = line_file_open("/proc/kallsyms");
    for (char *line; (line = line_file_next(&symbols));) {
        char *label = strchr(line, '\t'), *rest;
        struct module_info *module =
            label ? map_get_pointer(by_label, hash_bytes(bytes_of_text(label))) : NULL;
        if (!module || module->anchors.count > FUNCTION_ANCHOR_LIMIT)
            continue;
        *label = '\0';
        uint64_t runtime_addr = strtoull(line, &rest, 16);
        if ((text_starts_with(rest, " t ") || text_starts_with(rest, " T ")) &&
            !strchr("$.", rest[3]))
            add_anchor(module, rest + 3, runtime_addr);
    }
}

static void map_drivers(struct encoder *encoder, driver_list *drivers)
{
    SCOPED(map) struct map without_sections = {0};
    FOR_EACH (driver, drivers) {
        driver->module = (struct module_info){.kind = MODULE_DRIVER,
                                              .path = xasprintf("%s.ko", driver->name),
                                              .identity = driver_build_id(driver)};
        add_anchor(&driver->module, "", driver->start);
        add_text_sections(&driver->module, driver->name);
        SCOPED(heap) char *label = xasprintf("\t[%s]", driver->name);
        if (driver->module.anchors.count == 1)
            map_put_pointer(&without_sections, hash_bytes(bytes_of_text(label)), &driver->module);
    }
    if (without_sections.count)
        add_function_anchors(&without_sections);
    FOR_EACH (driver, drivers)
        map_module(encoder, &driver->module, driver->start, driver->size);
}

static int driver_compare(const void *left, const void *right)
{
    return COMPARE(((const struct driver *)left)->start, ((const struct driver *)right)->start);
}

/* "name size users dependents state address", pointing into the text. */
static void parse_drivers(char *text, driver_list *drivers)
{
    for (char *line; (line = strsep(&text, "\n"));) {
        const char *address = strstr(line, " 0x");
        struct driver driver = {.start = address ? strtoull(address, NULL, 16) : 0};
        driver.is_loading = strstr(line, " Loading ");
        driver.name = strsep(&line, " ");
        driver.size = line ? strtoull(line, NULL, 10) : 0;
        if (driver.start)
            vector_push(drivers, driver);
    }
    /* A size includes data that may lie elsewhere; in this order each one's start wins. */
    vector_sort(drivers, driver_compare);
}

static struct identity symbols_identity(uint64_t text_start, const driver_list *drivers)
{
    SCOPED(heap) char *boot_id = procfs_line("/proc/sys/kernel/random/boot_id");
    SCOPED(buffer) struct buffer facts = {0};
    buffer_string(&facts, boot_id);
    buffer_varint(&facts, text_start);
    if (!boot_id) /* nothing tells this boot from another, so no earlier list may be reused */
        buffer_varint(&facts, wall_clock_ns());
    FOR_EACH (driver, drivers) {
        struct identity build_id = driver_build_id(driver);
        buffer_string(&facts, driver->name);
        buffer_varint(&facts, driver->start);
        buffer_blob(&facts, identity_bytes(&build_id));
    }
    struct sha256 sha = sha256_start();
    sha256_add(&sha, buffer_bytes(&facts));
    return identity_of_digest(IDENTITY_BOOT, &sha);
}

static void describe_kernel(struct kernel_view *view, struct encoder *encoder)
{
    SCOPED(heap) char *text = file_read_text("/proc/modules");
    SCOPED(vector) driver_list drivers = {0};
    parse_drivers(text, &drivers);
    uint64_t layout = 1;
    FOR_EACH (driver, &drivers)
        layout = hash_pair(layout + hash_bytes(bytes_of_text(driver->name)),
                           driver->start + driver->size + driver->is_loading);
    if (layout == view->layout)
        return;
    view->layout = layout;

    struct module_info symbols = {.kind = MODULE_KERNEL_SYMBOLS,
                                  .path = xstrdup("/proc/kallsyms"),
                                  .identity = symbols_identity(view->text_start, &drivers)};
    encoder_add_module(encoder, &symbols);
    address_space_cleanup(&encoder_tasks(encoder)->kernel.space);
    struct module_info kernel = {.kind = MODULE_KERNEL,
                                 .path = xstrdup("vmlinux"),
                                 .identity = build_id_in("/sys/kernel/notes")};
    add_anchor(&kernel, "_stext", view->text_start);
    map_module(encoder, &kernel, view->text_start, KERNEL_TEXT_LIMIT);
    map_drivers(encoder, &drivers);
}

void kernel_view_update(struct kernel_view *view, struct encoder *encoder, struct chain chain,
                        uint64_t now_ns)
{
    if (!view->checked_ns && !(view->text_start = find_text_start()))
        encoder_notice(encoder, "the kernel hides its addresses, so its functions have no names; "
                                "collect as root, or set the sysctl kernel.kptr_restrict=0");
    bool is_known = address_space_find(&encoder_tasks(encoder)->kernel.space, chain.addresses[0]);
    if (view->checked_ns && now_ns - view->checked_ns < (is_known ? NS_PER_SECOND : 50 * NS_PER_MS))
        return;
    view->checked_ns = now_ns;
    if (view->text_start)
        describe_kernel(view, encoder);
}
