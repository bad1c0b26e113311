#include "collect/fetcher.h"

#include "collect/gather.h"
#include "finalize/finalize.h"
#include "target/target.h"

#include <inttypes.h>

/* Bounds on what one run's target can make the host remember and store. */
enum { MODULE_LIMIT = 100000, PATH_LENGTH_LIMIT = 4096 };
#define RUN_SIZE_LIMIT (UINT64_C(32) << 30)

struct fetcher {
    struct gathering gathering;
    struct worker *worker;
    VECTOR(struct used_module *) modules;
    struct map noted; /* by module id */
    size_t next_module;
    struct pull *pull; /* asked of the collector, and not yet ended */
    char *pull_name;
    uint64_t pull_size, total_size;
    bool is_abandoned;
};

struct error *fetcher_start(const struct result *result, bool is_remote, struct fetcher **out)
{
    SCOPED(fetcher) struct fetcher *fetcher = xcalloc(1, sizeof *fetcher);
    fetcher->gathering =
        (struct gathering){.locator = locator_for(&result->search), .is_remote = is_remote};
    SCOPED(heap)
    char *capture = result_path(result, CAPTURE_NAME), *profile = result_path(result, PROFILE_NAME);
    cache_hold_open(&fetcher->gathering.hold, result_created_ns(result), capture, profile);
    TRY(worker_start(gather_files, &fetcher->gathering, &fetcher->worker));
    *out = TAKE(fetcher);
    return NULL;
}

void fetcher_free(struct fetcher *fetcher)
{
    worker_cleanup(&fetcher->worker);
    FOR_EACH (module, &fetcher->modules) {
        module_info_cleanup(&(*module)->info);
        free(*module);
    }
    vector_free(&fetcher->modules);
    map_cleanup(&fetcher->noted);
    locator_cleanup(&fetcher->gathering.locator);
    cache_hold_cleanup(&fetcher->gathering.hold);
    string_list_cleanup(&fetcher->gathering.warnings);
    free(fetcher->pull_name);
    free(fetcher);
}

void fetcher_note_module(struct fetcher *fetcher, uint32_t id, const struct module_info *module)
{
    bool has_file = module->kind == MODULE_FILE || module->kind == MODULE_MEMORY ||
                    module->kind == MODULE_KERNEL_SYMBOLS;
    /* One without an identity is stated again when its hash is known. */
    if (!has_file || !module->identity.kind || map_get(&fetcher->noted, id) ||
        fetcher->modules.count == MODULE_LIMIT)
        return;
    map_put(&fetcher->noted, id, true);
    struct used_module *used = xmalloc(sizeof *used);
    *used = (struct used_module){id,
                                 {.kind = module->kind,
                                  .arch = module->arch,
                                  .path = xstrndup(module->path, PATH_LENGTH_LIMIT),
                                  .identity = module->identity}};
    vector_push(&fetcher->modules, used);
}

/* Takes the problem, if there is one. */
static void end_pull(struct fetcher *fetcher, struct error *problem)
{
    TAKE(fetcher->pull)->problem = problem;
    worker_answer(fetcher->worker);
}

static struct error *store_data(struct fetcher *fetcher, struct bytes data)
{
    fetcher->pull_size += data.size;
    fetcher->total_size += data.size;
    if (fetcher->pull_size > fetcher->pull->size_limit)
        return error_new("it is larger than %" PRIu64 " MB", fetcher->pull->size_limit >> 20);
    if (fetcher->total_size > RUN_SIZE_LIMIT)
        return error_new("the run's files are larger than %" PRIu64 " GB", RUN_SIZE_LIMIT >> 30);
    return cache_entry_write(&fetcher->pull->entry, data);
}

void fetcher_take_data(struct fetcher *fetcher, struct link *link, struct bytes data)
{
    if (!fetcher->pull)
        return;
    struct error *problem = store_data(fetcher, data);
    if (!problem) {
        link_give_credit(link, CHANNEL_FILES, data.size);
        return;
    }
    /* Only withholding credit stops a file that may be endless, and that stops them all. */
    end_pull(fetcher, problem);
    fetcher_abandon(fetcher);
}

void fetcher_take_end(struct fetcher *fetcher, struct reader *message)
{
    if (!fetcher->pull)
        return;
    fetcher->pull->found_path = reader_string(message);
    SCOPED(heap) char *problem = target_quote(reader_blob(message));
    end_pull(fetcher, *problem ? error_new("%s", problem) : NULL);
}

static void begin_pull(struct fetcher *fetcher, struct link *link, struct pull *pull)
{
    SCOPED(buffer) struct buffer wish = {0};
    buffer_varint(&wish, pull->role);
    buffer_varint(&wish, pull->module->id);
    buffer_blob(&wish, identity_bytes(&pull->build_id));
    buffer_varint(&wish, pull->places.count);
    FOR_EACH (place, &pull->places)
        buffer_string(&wish, *place);
    link_send(link, CHANNEL_CONTROL, MESSAGE_WANT_FILE, buffer_bytes(&wish));
    fetcher->pull = pull;
    fetcher->pull_size = 0;
    free(fetcher->pull_name);
    fetcher->pull_name = target_quote(bytes_of_text(path_base_name(pull->module->info.path)));
}

void fetcher_prepare(const struct fetcher *fetcher, wait_list *waits)
{
    if (!fetcher->is_abandoned)
        wait_list_add(waits, worker_fd(fetcher->worker), READY_TO_READ);
}

void fetcher_pump(struct fetcher *fetcher, struct link *link, bool has_run_ended)
{
    struct gather_question *question =
        fetcher->is_abandoned || fetcher->pull ? NULL : worker_question(fetcher->worker);
    if (!question)
        return;
    if (question->pull) {
        begin_pull(fetcher, link, question->pull);
        return;
    }
    if (fetcher->next_module < fetcher->modules.count)
        question->module = fetcher->modules.items[fetcher->next_module++];
    if (question->module || has_run_ended)
        worker_answer(fetcher->worker);
}

bool fetcher_is_done(const struct fetcher *fetcher)
{
    return fetcher->is_abandoned || worker_is_done(fetcher->worker);
}

const char *fetcher_transit(const struct fetcher *fetcher, uint64_t *size)
{
    *size = fetcher->pull ? fetcher->pull_size : 0;
    return *size ? fetcher->pull_name : NULL;
}

void fetcher_abandon(struct fetcher *fetcher)
{
    fetcher->is_abandoned = true;
    fetcher->pull = NULL;
}

const string_list *fetcher_finish(struct fetcher *fetcher)
{
    fetcher_abandon(fetcher);
    worker_dismiss(TAKE(fetcher->worker));
    return &fetcher->gathering.warnings;
}
