#include "target/places.h"

#include "base/digest.h"
#include "os/file.h"
#include "os/user.h"

/* As the shell reads them. */
static const char *const lasting_directories[] = {
    "\"${HOME:+$HOME/.sonde}\"", "/var/lib/sonde", "/opt/sonde", "/data/sonde", NULL,
};
static const char *const temporary_directories[] = {
    "\"$TMPDIR\"", "/tmp", "/dev/shm", "/run", "/var/volatile", "/var/tmp", "\"$HOME\"", NULL,
};

static const char survey_functions[] =
    "sonde_version() {\n"
    "    sonde_said=$(ulimit -c 0; \"$1\" version)\n"
    "    case $sonde_said in 'sonde-collector '*) sonde_said=${sonde_said#* };;\n"
    "        *) sonde_said=unknown; esac\n"
    "    echo \"${sonde_said%%[!0-9A-Za-z.+~-]*}\"\n"
    "}\n"
    /* The last mount above the nearest directory that exists. */
    "sonde_is_in_memory() (\n"
    "    until [ -d \"$1/\" ]; do case $1 in */*) set -- \"${1%/*}\";; *) set -- .; esac; done\n"
    "    cd -P \"$1/\" && while read -r device mount type rest; do\n"
    "        case $PWD/ in \"${mount%/}\"/*) found=$type; esac\n"
    "    done </proc/mounts && case $found in tmpfs|ramfs|rootfs) ;; *) false; esac\n"
    ")\n"
    /* One line: whether it is in memory, if $2 asks, then the version of its collector, if any. */
    "sonde_look() {\n"
    "    if [ -n \"$2\" ] && sonde_is_in_memory \"$1\"; then sonde_line=m; else sonde_line=-; fi\n"
    "    set -- \"$1\" \"$1/.sonde-collector-$sonde_uid\"\n"
    "    case $1 in /*) ;; *) false; esac && [ -f \"$2\" ] &&\n"
    "        sonde_is_guarded \"$1\" && sonde_is_ours \"$2\" &&\n"
    "        sonde_line=$sonde_line$(sonde_version \"$2\")\n"
    "    echo \"$sonde_line\"\n"
    "}\n";

#define USABLE "usable "

static const char packaged_script[] =
    "sonde_is_roots() {\n"
    "    set -- $(ls -ldn \"$1\")\n"
    "    case $1 in [-d]????[!w]??[!w]*) [ \"$3\" = 0 ];; *) false; esac\n"
    "}\n"
    "sonde_is_sealed() {\n"
    "    sonde_is_roots \"${1:-/}\" && { [ -z \"$1\" ] || sonde_is_sealed \"${1%/*}\"; }\n"
    "}\n"
    "for sonde_file in /usr/local/bin/sonde-collector /usr/bin/sonde-collector; do\n"
    "    [ -f \"$sonde_file\" ] && sonde_is_sealed \"$sonde_file\" || continue\n"
    "    [ \"$(\"$sonde_file\" identify)\" != \"$sonde_hash\" ] ||\n"
    "        { echo \"" USABLE "$sonde_file\"; break; }\n"
    "    echo \"$sonde_file is version $(sonde_version \"$sonde_file\")\"\n"
    "done";

static void add_all(place_list *places, enum place_kind kind, const char *const *shell_words)
{
    for (; shell_words && *shell_words; shell_words++)
        vector_push(places, (struct place){kind, .shell_word = xstrdup(*shell_words)});
}

static void add_path(place_list *places, enum place_kind kind, const char *directory)
{
    struct buffer word = {0};
    bool is_in_home = text_equal(directory, "~") || text_starts_with(directory, "~/");
    buffer_print(&word, is_in_home ? "\"$HOME\"" : "");
    /* Or a command could take it for an option. */
    buffer_print(&word, is_in_home || *directory == '/' ? "" : "\"$PWD\"/");
    text_shell_quote(&word, directory + is_in_home);
    vector_push(places, (struct place){kind, .shell_word = buffer_take_text(&word)});
}

static char *record_path(const struct target *target)
{
    SCOPED(heap)
    char *key =
        xasprintf("%s\n%s", target->options.address ? target->options.address : "", target->name);
    SCOPED(heap) char *hash = sha256_hex(bytes_of_text(key));
    SCOPED(heap) char *name = xasprintf("installed/%.32s", hash);
    return user_path(PLACE_STATE, name);
}

struct error *places_remember(const struct target *target, const char *directory)
{
    SCOPED(heap) char *path = record_path(target), *parent = path_directory(path);
    TRY(directory_make_all(parent));
    return file_replace(path, bytes_of_text(directory));
}

static void list_places(const struct target *target, place_list *places)
{
    const struct target_options *options = &target->options;
    if (options->install_directory)
        add_path(places, PLACE_CHOSEN, options->install_directory);
    if (options->install_directory && target->is_installing)
        return;
    SCOPED(heap) char *record = record_path(target), *remembered = file_read_text(record);
    if (remembered)
        add_path(places, PLACE_LASTING, remembered);
    if (target->is_installing)
        add_all(places, PLACE_TRANSPORT, target->own_directories);
    add_all(places, PLACE_LASTING, lasting_directories);
    if (target->is_installing)
        return;
    add_all(places, PLACE_TRANSPORT, target->own_directories);
    add_all(places, PLACE_TEMPORARY, temporary_directories);
}

struct error *places_survey(struct shell *shell, place_list *places)
{
    SCOPED(buffer) struct buffer script = {0};
    SCOPED(heap) char *answer = NULL;
    list_places(shell->target, places);
    buffer_print(&script, survey_functions);
    FOR_EACH (place, places)
        buffer_printf(&script, "sonde_look %s %s\n", place->shell_word,
                      shell->target->is_installing ? "yes" : "''");
    TRY(shell_run(shell, buffer_text(&script), &answer));
    char *rest = answer;
    FOR_EACH (place, places) {
        const char *line = rest ? strsep(&rest, "\n") : "";
        place->is_in_memory = *line == 'm';
        if (*line && line[1])
            place->found_version = target_quote(bytes_of_text(line + 1));
    }
    return NULL;
}

struct error *places_find_packaged(struct shell *shell, bool *is_usable, char **description)
{
    SCOPED(heap) char *answer = NULL;
    TRY(shell_run(shell, packaged_script, &answer));
    char *last_line = strrchr(answer, '\n') ? strrchr(answer, '\n') + 1 : answer;
    *is_usable = text_starts_with(last_line, USABLE);
    if (*is_usable) {
        free(shell->target->collector_path);
        shell->target->collector_path = target_quote(bytes_of_text(last_line + strlen(USABLE)));
    }
    answer[strcspn(answer, "\n")] = 0;
    *description = *answer ? target_quote(bytes_of_text(answer)) : NULL;
    return NULL;
}

void place_list_cleanup(place_list *places)
{
    FOR_EACH (place, places) {
        free(place->shell_word);
        free(place->found_version);
    }
    vector_free(places);
}
