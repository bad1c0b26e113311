/* Names and where they come from: the kernel's list, the files of runtimes, and archives. */
#include "fuzz.h"

#include "collector/zip_probe.h"
#include "symbols/demangle.h"
#include "symbols/jit_dump.h"
#include "symbols/jit_name.h"
#include "symbols/kernel_symbols.h"

static bool run_code_file(enum code_file_kind kind, struct bytes input)
{
    SCOPED(jit_file) struct jit_file file = {0};
    SCOPED(jit_code) struct jit_code code = {0};
    SCOPED(vector) jit_line_list lines = {0};
    struct code_piece piece = {.kind = kind, .earlier = {10, 100}, .later = {5000, 9000}};
    /* In pieces that overlap, as after a new epoch. */
    for (size_t at = 0, step = 1 + input.size / 3; at < input.size; at += step) {
        piece.offset = at;
        piece.since_ns = piece.until_ns;
        piece.until_ns += 1000;
        jit_file_add(&file, &piece,
                     (struct bytes){input.data + at, MIN(step + 5, input.size - at)});
    }
    struct jit_damage damage = {0};
    jit_file_read(&file, &code, &damage);
    SCOPED(vector) u64_vector addresses = {0};
    FOR_EACH (entry, &code.entries) {
        SCOPED(jit_name) struct jit_name name = jit_name_parse(entry->name);
        require(name.function, "every name has a function");
        jit_dump_lines(entry, &lines);
        vector_push(&addresses, entry->start + entry->size / 2);
    }
    FOR_EACH (address, &addresses) {
        const struct jit_entry *entry = jit_code_find(&code, *address, *address % 4000).entry;
        require(!entry || *address - entry->start < entry->size, "an answer covers its address");
    }
    return addresses.count && !damage.bad_lines && !damage.bad_records;
}

static bool run_perf_map(struct bytes input)
{
    return run_code_file(CODE_FILE_PERF_MAP, input);
}

static bool run_jitdump(struct bytes input)
{
    return run_code_file(CODE_FILE_JITDUMP, input);
}

static void add_dump_record(struct buffer *dump, uint32_t type, const uint64_t *fields,
                            size_t count, const char *text)
{
    buffer_u32(dump, type);
    buffer_u32(dump, (uint32_t)(8 + count * 8 + strlen(text) + 1));
    buffer_append(dump, (struct bytes){(const uint8_t *)fields, count * 8});
    buffer_append(dump, (struct bytes){(const uint8_t *)text, strlen(text) + 1});
}

/* Each record's first field is its time. */
static void seed_jitdump(input_list *seeds)
{
    enum { LOAD, MOVE, LINES };
    const uint32_t header[] = {0x4a695444, 1, 40, 62, 0, 1, 0, 0, 0, 0};
    struct buffer *dump = input_add(seeds, (struct bytes){(const uint8_t *)header, sizeof header});
    add_dump_record(dump, LINES, (uint64_t[]){100, 0x1000, 1, 0x1000, 7}, 5, "/app/x.js");
    add_dump_record(dump, LOAD, (uint64_t[]){200, 0, 0x1000, 0x1000, 16, 1}, 6, "JS:*f x.js:1:1");
    add_dump_record(dump, MOVE, (uint64_t[]){300, 0, 0x2000, 0x1000, 0x2000, 16, 1}, 7, "");
    add_dump_record(dump, LOAD, (uint64_t[]){400, 0, 0x1008, 0x1008, 32, 2}, 6, "py::g:/a.py");
}

static bool run_kernel_symbols(struct bytes input)
{
    uint64_t offsets[] = {0x10, 0x120, 0x5000};
    struct anchor anchors[] = {{"_text", 0xffffffff81000000}, {".text", 0xffffffffc0000000}};
    size_t count = 0;
    for (size_t is_driver = 0; is_driver < 2; is_driver++) {
        SCOPED(function_table) struct function_table table = {0};
        struct module_info module = {is_driver ? MODULE_DRIVER : MODULE_KERNEL, ARCH_X86_64,
                                     is_driver ? "spin" : "vmlinux",
                                     .anchors = {&anchors[is_driver], 1, 1}};
        kernel_symbols_functions(input, &module, &(u64_vector){offsets, COUNT_OF(offsets), 0},
                                 &table);
        count += table.symbols.count;
    }
    return count;
}

/* A name a line. */
static bool run_names(struct bytes input)
{
    SCOPED(heap) char *text = xstrndup((const char *)input.data, input.size);
    bool are_demangled = true;
    for (char *rest = text, *name; (name = strsep(&rest, "\n")) && *name;) {
        SCOPED(heap) char *whole = demangle(name), *bare = name_without_parameters(whole);
        SCOPED(heap) char *shown = name_shorten(whole, 10 + strlen(name) % 50);
        require(strlen(bare) <= strlen(whole) && *shown, "something of a name is left to show");
        are_demangled &= !is_mangled(whole);
    }
    return are_demangled;
}

static bool run_zip(struct bytes input)
{
    enum { DATA_OFFSET = 40 }; /* in the seed */
    write_file("app.apk", input);
    SCOPED(fd) int fd = file_open_regular("app.apk");
    struct zip_member member = {0};
    bool is_found = zip_is_archive(fd) && zip_find_member(fd, input.size, DATA_OFFSET, &member);
    free(member.name);
    return is_found;
}

const struct fuzz_target symbol_targets[] = {
    {"perf-map", run_perf_map, NULL, 300},
    {"jitdump", run_jitdump, seed_jitdump, 300},
    {"kallsyms", run_kernel_symbols, NULL, 300},
    {"zip", run_zip, NULL, 150},
    {"names", run_names, NULL, 300},
    {0},
};
