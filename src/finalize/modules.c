#include "finalize/modules.h"

#include "finalize/guess.h"
#include "finalize/module_files.h"
#include "unwind/code_end.h"

static struct module_work *work_for(struct module_set *set, uint32_t stream_id)
{
    struct module_work *module = map_get_pointer(&set->by_stream_id, stream_id);
    if (!module) {
        module = xcalloc(1, sizeof *module);
        module->info = (struct module_info){.kind = MODULE_ANONYMOUS, .path = xstrdup("[unknown]")};
        module->kernel_symbols = set->kernel_symbols;
        map_put_pointer(&set->by_stream_id, stream_id, module);
        vector_push(&set->all, module);
    }
    return module;
}

void module_set_state(struct module_set *set, uint32_t stream_id, const struct module_info *info)
{
    if (info->kind == MODULE_KERNEL_SYMBOLS)
        set->kernel_symbols = info->identity;
    struct module_work *module = work_for(set, stream_id);
    module_info_cleanup(&module->info);
    module_info_copy(&module->info, info);
    if (module_may_be_generated(info))
        module->info.kind = MODULE_ANONYMOUS;
    module_forecast_files(set, &module->info);
}

void module_set_add_name(struct module_set *set, const struct module_name *name)
{
    struct function_table *table = &work_for(set, name->module)->recorded;
    uint64_t end = name->file_offset + MIN(name->size, UINT64_MAX - name->file_offset);
    if (end > name->file_offset)
        vector_push(&table->symbols,
                    (struct function_symbol){name->file_offset, end,
                                             .name = arena_text(&table->names, name->name)});
}

bool module_is_kernel(const struct module_work *module)
{
    return module->info.kind == MODULE_KERNEL || module->info.kind == MODULE_DRIVER;
}

const segment_list *module_segments(const struct module_work *module)
{
    return module->info.segments.count || !module->tables ? &module->info.segments
                                                          : &module->tables->segments;
}

uint64_t module_key_of(const struct module_info *info)
{
    /* Windows spells one file in many ways: by drive or by device, and in any letter case. */
    const char *path = info->identity.kind == IDENTITY_PE ? "" : info->path;
    uint64_t key =
        hash_pair(hash_bytes(bytes_of_text(path)), hash_bytes(identity_bytes(&info->identity)));
    FOR_EACH (anchor, &info->anchors)
        key += hash_u64(anchor->runtime_addr);
    return key;
}

/* A library inside an APK keeps the archive's name: base.apk!/lib/x86_64/libgame.so. */
static const char *module_name(const char *path)
{
    const char *name = strstr(path, ".apk!/");
    if (!name)
        return path_base_name(path);
    while (name > path && name[-1] != '/')
        name--;
    return name;
}

/* The replay meanwhile reads only the module's tables and segments, and its code by address. */
static void open_debug_info(void *context)
{
    struct module_work *module = context;
    module->debug_error =
        debug_info_open(&module->binary, images_find(&module->binary.images, HAS_DWARF),
                        module->search, &module->debug_info);
}

struct error *module_debug_info(struct module_set *set, struct module_work *module,
                                struct image *image, struct debug_info **out)
{
    if (!module->opening.work || image != images_find(&module->binary.images, HAS_DWARF))
        return debug_info_open(&module->binary, image, &set->locator->search, out);
    backlog_await(set->backlog, &module->opening);
    *out = TAKE(module->debug_info);
    return TAKE(module->debug_error);
}

struct module_work *module_set_reach(struct module_set *set, uint32_t stream_id)
{
    struct module_work *module = work_for(set, stream_id);
    if (module->row)
        return module;
    struct module_work *same = map_get_pointer(&set->by_key, module_key_of(&module->info));
    if (same) {
        map_put_pointer(&set->by_stream_id, stream_id, same);
        /* The capture may name other functions under each id. */
        FOR_EACH (symbol, &module->recorded.symbols)
            vector_push(&same->recorded.symbols, *symbol);
        if (module->recorded.symbols.count)
            functions_finish(&same->recorded, &(range_list){0});
        return same;
    }
    map_put_pointer(&set->by_key, module_key_of(&module->info), module);
    functions_finish(&module->recorded, &(range_list){0});
    bool is_imported = *profile_property(set->builder->profile, "imported_format");
    if (is_imported && !module->info.identity.kind &&
        (module->info.kind == MODULE_FILE ||
         (module->info.kind == MODULE_KERNEL && module->info.anchors.count)))
        module_guess_identity(set, module);
    if (module->info.identity.kind)
        module_find_files(set, module);
    if (!module->info.identity.kind && module->info.kind == MODULE_FILE &&
        !module->recorded.symbols.count)
        binary_note(&module->binary, module->info.path,
                    is_imported ? VERDICT_OTHER_BUILD : VERDICT_UNUSABLE, "unidentified: %s",
                    is_imported
                        ? "the recording has no build id for it, and no file here is known to be "
                          "the one that ran"
                        : "on the target it was no ELF file, unreadable, or already replaced");
    const struct arch *arch = module->tables ? module->tables->image->arch : NULL;
    module->row = builder_module(
        set->builder,
        (struct profile_module){.name = module_name(module->info.path),
                                .path = module->info.path,
                                .identity = identity_format(&module->info.identity).text,
                                .kind = module->info.kind,
                                .arch = arch ? arch->id : module->info.arch});
    vector_resize(&set->by_row, module->row + 1);
    set->by_row.items[module->row] = module;
    if (module->binary.contents & HAS_DWARF && module_segments(module)->count) {
        module->search = &set->locator->search;
        module->opening = (struct chore){.work = open_debug_info, .context = module};
        backlog_add(set->backlog, &module->opening, CHORE_CERTAIN);
    }
    return module;
}

struct unwind_module module_set_for_unwinding(void *set, uint32_t stream_id)
{
    /* It gets no row unless some of it stays without a name. */
    if (work_for(set, stream_id)->info.kind == MODULE_ANONYMOUS)
        return (struct unwind_module){.is_generated = true};
    struct module_work *module = module_set_reach(set, stream_id);
    const char *path = module->info.path;
    if (module->tables && !module->rules)
        module->rules = rule_book_open(module->tables,
                                       strstr(path, "musl") || text_ends_with(path, "/libc.so"));
    return (struct unwind_module){module->rules, module_segments(module), false};
}

void module_set_cleanup(struct module_set *set)
{
    backlog_cleanup(&set->backlog);
    module_files_cleanup(set);
    FOR_EACH (item, &set->all) {
        struct module_work *module = *item;
        debug_info_cleanup(&module->debug_info);
        error_free(module->debug_error);
        if (module->rules)
            rule_book_close(module->rules);
        tables_cleanup(&module->tables);
        binary_cleanup(&module->binary);
        function_table_cleanup(&module->recorded);
        module_info_cleanup(&module->info);
        free(module);
    }
    jit_naming_cleanup(&set->jit_naming);
    jit_index_cleanup(&set->jit);
    vector_free(&set->all);
    vector_free(&set->by_row);
    map_cleanup(&set->by_stream_id);
    map_cleanup(&set->by_key);
    string_list_cleanup(&set->guessed);
}
