#include "formats/pprof_labels.h"

enum { LISTED_KEYS_LIMIT = 10 };

enum meaning { MEANS_THREAD, MEANS_PROCESS, MEANS_TID, MEANS_PID, MEANS_HOST, MEANS_OTHER };

/* The format reserves no keys. These are Sonde's and the usual ones, with '_' for ' ' and '.'. */
static const char *const keys[MEANS_OTHER] = {
    [MEANS_THREAD] = "thread thread_name thread_comm",
    [MEANS_PROCESS] = "process process_name comm",
    [MEANS_TID] = "tid thread_id thread",
    [MEANS_PID] = "pid process_id process_pid process",
    [MEANS_HOST] = "host hostname host_name",
};

static enum meaning meaning_of(const char *key, bool is_text, bool is_id)
{
    SCOPED(heap) char *word = xstrdup(key);
    for (char *at = word; (at = strpbrk(at, " ."));)
        *at = '_';
    for (enum meaning meaning = 0; meaning < MEANS_OTHER; meaning++)
        if (*word && text_has_word(keys[meaning], word) &&
            (meaning == MEANS_TID || meaning == MEANS_PID ? is_id : is_text))
            return meaning;
    return MEANS_OTHER;
}

static void list_key(string_list *list, const char *key)
{
    if (list->count < LISTED_KEYS_LIMIT)
        string_list_add_once(list, key);
}

void pprof_labels_add(struct pprof_labels *labels, struct bytes message)
{
    struct pprof_numbers label = pprof_numbers(labels->file, message);
    const char *key = pprof_string(labels->file, label.of[PPROF_LABEL_KEY]),
               *text = pprof_string(labels->file, label.of[PPROF_LABEL_TEXT]);
    uint64_t number = label.of[PPROF_LABEL_NUMBER];
    bool is_id = (!*text || text_to_u64(text, &number)) && number <= UINT32_MAX;
    switch (meaning_of(key, *text, is_id)) {
    case MEANS_THREAD:
        labels->thread.name = text;
        break;
    case MEANS_PROCESS:
        labels->thread.process = text;
        break;
    case MEANS_TID:
        labels->thread.tid = (uint32_t)number;
        break;
    case MEANS_PID:
        labels->thread.pid = (uint32_t)number;
        break;
    case MEANS_HOST:
        labels->has_several_hosts |= labels->host && !text_equal(labels->host, text);
        labels->host = text;
        break;
    case MEANS_OTHER:
        if (*text) {
            buffer_printf(&labels->others, "%s%s=%s", labels->others.size ? " " : "", key, text);
            list_key(&labels->other_keys, key);
        } else if (number && !text_equal(key, "bytes")) { /* Go's heap: the size of each object */
            list_key(&labels->dropped_keys, key);
        }
    }
}

uint32_t pprof_labels_take_thread(struct pprof_labels *labels)
{
    struct made_thread thread = labels->thread;
    if (labels->others.size && !thread.name && !thread.tid) {
        thread.name = buffer_text(&labels->others);
        labels->has_others_as_threads = true;
    } else {
        FOR_EACH (key, &labels->other_keys)
            list_key(&labels->dropped_keys, *key);
    }
    uint32_t id = made_thread(&labels->file->made, thread);
    labels->thread = (struct made_thread){0};
    labels->others.size = 0;
    string_list_cleanup(&labels->other_keys);
    return id;
}

void pprof_labels_finish(struct pprof_labels *labels)
{
    struct profile *profile = labels->file->made.builder.profile;
    if (labels->has_several_hosts)
        profile_add_notice(profile, "the samples of several hosts are added up; pprof -proto "
                                    "-tagfocus=KEY=HOST writes those of one");
    else if (labels->host)
        profile_set_property(profile, "hostname", labels->host);
    if (labels->has_others_as_threads)
        profile_add_notice(profile, "the file's labels stand in for threads; 'sonde report "
                                    "hotspots --group-by thread' lists them");
    if (labels->dropped_keys.count) {
        SCOPED(heap) char *list = string_list_join(&labels->dropped_keys, ", ");
        SCOPED(heap)
        char *notice = xasprintf("the samples are kept without these labels: %s", list);
        profile_add_notice(profile, notice);
    }
}

void pprof_labels_cleanup(struct pprof_labels *labels)
{
    buffer_cleanup(&labels->others);
    string_list_cleanup(&labels->dropped_keys);
    string_list_cleanup(&labels->other_keys);
}
