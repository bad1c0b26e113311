#include "server/library.h"

#include "finalize/finalize.h"
#include "os/file.h"
#include "query/tally_order.h"
#include "server/routes.h"

#include <pthread.h>

enum { VOLUME_LIMIT = 3, DESK_LIMIT = 4, COMPARED_LIMIT = 100 };

const char *const side_parameters[] = {[BASELINE] = "baseline", [CANDIDATE] = "candidate", NULL};

struct volume {
    char *name;
    uint64_t stamp;
    struct result *result;
    struct profile *profile;
    struct span_rows spans;

    VECTOR(struct desk *) desks; /* the latest last */
};

struct library {
    pthread_mutex_t lock;
    VECTOR(struct volume *) volumes; /* the latest last */
    struct pairing *pairing;         /* the latest, or NULL; it reads the volumes */
};

static void desk_free(struct desk *desk)
{
    call_tree_cleanup(&desk->tree);
    metric_set_cleanup(&desk->metrics);
    view_cleanup(&desk->by_task);
    view_cleanup(&desk->view);
    view_cleanup(&desk->by_thread);
    selection_cleanup(&desk->selection);
    free(desk->event);
    free(desk->key);
    free(desk);
}

static void volume_free(struct volume *volume)
{
    FOR_EACH (desk, &volume->desks)
        desk_free(*desk);
    vector_free(&volume->desks);

    span_rows_cleanup(&volume->spans);
    profile_cleanup(&volume->profile);
    result_cleanup(&volume->result);
    free(volume->name);
    free(volume);
}

DEFINE_CLEANUP(desk, struct desk *, desk_free)
DEFINE_CLEANUP(volume, struct volume *, volume_free)

struct library *library_new(void)
{
    struct library *library = xcalloc(1, sizeof *library);
    pthread_mutex_init(&library->lock, NULL);
    return library;
}

void library_free(struct library *library)
{
    pairing_cleanup(&library->pairing);
    FOR_EACH (volume, &library->volumes)
        volume_free(*volume);
    vector_free(&library->volumes);
    pthread_mutex_destroy(&library->lock);
    free(library);
}

/* Other commands may finalize, replace or delete a result at any time. */
static uint64_t stamp_of(const struct result *result)
{
    SCOPED(heap)
    char *manifest = result_path(result, MANIFEST_NAME),
         *profile = result_path(result, PROFILE_NAME);
    return hash_pair(file_stamp(manifest), file_stamp(profile));
}

static struct error *load_volume(const char *name, struct volume **out)
{
    SCOPED(volume) struct volume *volume = xcalloc(1, sizeof *volume);
    volume->name = xstrdup(name);
    TRY(result_open(name, &volume->result));
    TRY(result_profile(volume->result, &(struct finalize_options){.needs_source = true},
                       &volume->profile));
    volume->stamp = stamp_of(volume->result);

    *out = TAKE(volume);
    return NULL;
}

static void discard_volume(struct library *library, struct volume *volume)
{
    if (library->pairing)
        pairing_free(TAKE(library->pairing));
    volume_free(volume);
}

/* The latest `kept` volumes, this one among them, stay loaded. */
static struct error *take_volume(struct library *library, const char *name, size_t kept,
                                 struct volume **out)
{
    struct volume *volume = NULL;
    for (size_t i = 0; i < library->volumes.count && !volume; i++) {
        if (text_equal(library->volumes.items[i]->name, name)) {
            volume = library->volumes.items[i];
            vector_splice(&library->volumes, i, 1, 0);
        }
    }
    if (volume && volume->stamp != stamp_of(volume->result))
        discard_volume(library, TAKE(volume));
    if (!volume) {
        TRY(load_volume(name, &volume));
        while (library->volumes.count >= MAX(kept, VOLUME_LIMIT)) {
            discard_volume(library, library->volumes.items[0]);
            vector_splice(&library->volumes, 0, 1, 0);
        }
    }
    vector_push(&library->volumes, *out = volume);
    return NULL;
}

/* The selection borrows `event`. Equal keys stand for equal selections. */
static struct error *read_selection(const struct exchange *exchange, struct selection *selection,
                                    char **event, struct buffer *key)
{
    for (const struct selection_part *part = selection_parts; part->name; part++) {
        SCOPED(string_list) string_list values = {0};
        exchange_texts(exchange, part->name, &values);
        FOR_EACH (value, &values) {
            TRY(part->apply(selection, *value));
            buffer_printf(key, "%s %zu %s", part->name, strlen(*value), *value);
        }
    }
    text_replace(event, exchange_text(exchange, "event"));
    selection->event = *event;
    buffer_printf(key, " event %s", *event ? *event : "");
    return NULL;
}

static struct error *take_desk(struct volume *volume, const struct exchange *exchange,
                               struct desk **out)
{
    SCOPED(desk) struct desk *desk = xcalloc(1, sizeof *desk);
    SCOPED(buffer) struct buffer key = {0};
    TRY(read_selection(exchange, &desk->selection, &desk->event, &key));
    desk->key = xstrdup(buffer_text(&key));
    for (size_t i = 0; i < volume->desks.count; i++) {
        if (text_equal(volume->desks.items[i]->key, desk->key)) {
            *out = volume->desks.items[i];
            vector_splice(&volume->desks, i, 1, 0);
            vector_push(&volume->desks, *out);
            return NULL;
        }
    }
    desk->result = volume->result;
    desk->spans = &volume->spans;

    const struct view *relative = NULL;
    FOR_EACH (other, &volume->desks)
        relative =
            ground_fits((*other)->view.ground, &desk->selection) ? &(*other)->view : relative;
    TRY(relative
            ? view_open_beside(&desk->view, relative, &desk->selection, BY_STACK | IN_ANY_ORDER)
            : view_open(&desk->view, volume->profile, &desk->selection, BY_STACK));
    desk->view.ground->expects_many = true;
    if (volume->desks.count == DESK_LIMIT) {
        desk_free(volume->desks.items[0]);
        vector_splice(&volume->desks, 0, 1, 0);
    }
    vector_push(&volume->desks, *out = TAKE(desk));
    return NULL;
}

static struct error *read_locked(struct library *library, struct exchange *exchange,
                                 desk_reader *read)
{
    const char *name = exchange_text(exchange, "result");
    if (!name)
        return error_usage("the parameter 'result' is missing");
    struct volume *volume = NULL;
    struct desk *desk = NULL;
    TRY(take_volume(library, name, 1, &volume));
    TRY(take_desk(volume, exchange, &desk));
    return read(exchange, desk);
}

struct error *library_read(struct exchange *exchange, desk_reader *read)
{
    struct library *library = exchange->services->library;
    pthread_mutex_lock(&library->lock);
    struct error *error = read_locked(library, exchange, read);
    pthread_mutex_unlock(&library->lock);
    return error;
}

/* A name is loaded once, since loading it again could discard what an earlier run points to. */
static struct error *add_runs(struct library *library, const struct exchange *exchange,
                              struct pairing *pairing, struct buffer *key)
{
    SCOPED(string_list) string_list names = {0};
    size_t ends[SIDE_COUNT];
    for (enum side side = BASELINE; side < SIDE_COUNT; side++) {
        if (!exchange_text(exchange, side_parameters[side]))
            return error_usage("the parameter '%s' is missing", side_parameters[side]);
        exchange_texts(exchange, side_parameters[side], &names);
        ends[side] = names.count;
    }
    if (names.count > COMPARED_LIMIT)
        return error_usage("the page compares at most %d runs; 'sonde report' takes more",
                           COMPARED_LIMIT);
    struct volume *volumes[COMPARED_LIMIT];
    for (size_t at = 0; at < names.count; at++) {
        size_t first = 0;
        while (!text_equal(names.items[first], names.items[at]))
            first++;
        if (first == at)
            TRY(take_volume(library, names.items[at], names.count, &volumes[at]));
        enum side side = at < ends[BASELINE] ? BASELINE : CANDIDATE;
        vector_push(&pairing->runs, (struct compared_run){.profile = volumes[first]->profile,
                                                          volumes[first]->result->directory,
                                                          side});
        buffer_printf(key, "%s %zu %s", side_parameters[side], strlen(names.items[at]),
                      names.items[at]);
    }
    return NULL;
}

static struct error *compare_locked(struct library *library, struct exchange *exchange,
                                    pairing_reader *read)
{
    SCOPED(pairing) struct pairing *pairing = xcalloc(1, sizeof *pairing);
    SCOPED(buffer) struct buffer key = {0};
    pairing->allows_incomplete = exchange_flag(exchange, "allow-incomplete");
    buffer_printf(&key, "%d", pairing->allows_incomplete);
    TRY(add_runs(library, exchange, pairing, &key));
    TRY(read_selection(exchange, &pairing->selection, &pairing->event, &key));
    pairing->key = xstrdup(buffer_text(&key));
    if (!library->pairing || !text_equal(library->pairing->key, pairing->key)) {
        pairing_cleanup(&library->pairing);
        library->pairing = TAKE(pairing);
    }
    return read(exchange, library->pairing);
}

struct error *library_compare(struct exchange *exchange, pairing_reader *read)
{
    struct library *library = exchange->services->library;
    pthread_mutex_lock(&library->lock);
    struct error *error = compare_locked(library, exchange, read);
    pthread_mutex_unlock(&library->lock);
    return error;
}

const struct view *desk_ordered_view(struct desk *desk)
{
    view_put_in_order(&desk->view);
    return &desk->view;
}

struct call_tree *desk_tree(struct desk *desk)
{
    if (!desk->tree.calls.count)
        call_tree_open_either(&desk->tree, &desk->view, WITH_BOTH);
    return &desk->tree;
}

const struct metric_set *desk_metrics(struct desk *desk)
{
    if (!desk->metrics.view)
        desk->metrics = metric_set_of(&desk->view);
    return &desk->metrics;
}

static const struct view *other_view(struct desk *desk, struct view *view, enum view_detail detail)
{
    /* The desk's first view has opened with the same selection, so this cannot fail. */
    if (!view->profile)
        succeeded(view_open_beside(view, &desk->view, &desk->selection, detail));
    return view;
}

const struct view *desk_thread_view(struct desk *desk)
{
    return other_view(desk, &desk->by_thread, BY_THREAD);
}

const struct view *desk_task_view(struct desk *desk)
{
    return other_view(desk, &desk->by_task, TELLS_TASKS);
}
