/*
 * One end of the connection between the host and a collector. It never blocks: chunks wait in
 * a queue for each channel, and the most urgent queue is written first.
 */
#pragma once

#include "stream/chunk.h"

/* The host runs only a collector of its own build, so messages may change with this number. */
enum { LINK_VERSION = 2 };

enum message_tag {
    /* Control, from the collector. HELLO keeps its tag and its fields for ever. */
    MESSAGE_HELLO = 1,     /* link version, release */
    MESSAGE_STARTED = 3,   /* nothing */
    MESSAGE_FAILED = 5,    /* text */
    MESSAGE_MISUSED = 49,  /* text: the same, where the command line was at fault */
    MESSAGE_STATE = 29,    /* how many commands it has obeyed, whether it is paused */
                           /* Control, from the host. */
    MESSAGE_COMMAND = 7,   /* enum command, text */
    MESSAGE_WANT_FILE = 9, /* enum file_role, module, build id, count, paths */
    MESSAGE_GOODBYE = 11,  /* nothing */
    /* Control, both ways. */
    MESSAGE_CREDIT = 13,    /* channel, bytes */
    MESSAGE_HEARTBEAT = 15, /* nothing */
    /* The program's I/O. */
    MESSAGE_IO = 17,       /* descriptor, bytes; none closes it */
    MESSAGE_IO_ENDED = 19, /* nothing */
    /* Files. Wanted ones come back in the order asked. START follows the uploads. */
    MESSAGE_UPLOAD = 21,    /* relative path, mode, whether it is a directory */
    MESSAGE_FILE_DATA = 23, /* bytes */
    MESSAGE_FILE_END = 25,  /* path, problem */
    MESSAGE_START = 27,     /* struct request */
    /* Control: a question from the host in place of a run, and its answer. */
    MESSAGE_INSPECT = 41,     /* nothing */
    MESSAGE_FINDINGS = 43,    /* for each: enum finding_kind, name, text */
    MESSAGE_LIST_EVENTS = 45, /* nothing */
    MESSAGE_EVENT_LIST = 47,  /* lines of text */
};

/* The text of a YES is a caveat or empty; that of a NO is its cause and the remedy. */
enum finding_kind { FINDING_TEXT, FINDING_NUMBER, FINDING_YES, FINDING_NO };

enum command {
    COMMAND_PAUSE,
    COMMAND_RESUME,
    COMMAND_MARK,
    COMMAND_STOP,
    COMMAND_DETACH,
    COMMAND_STOP_AT_LIMIT
};

static inline bool command_ends_run(enum command command)
{
    return command >= COMMAND_STOP;
}

enum file_role { FILE_ROLE_MODULE, FILE_ROLE_DEBUG };

enum { LINK_PIECE_SIZE = 32 << 10 };

struct link {
    int in_fd, out_fd;
    bool is_closed, escapes_output;
    enum { INPUT_UNKNOWN, INPUT_PLAIN, INPUT_ESCAPED, INPUT_AFTER_ESCAPE } input;
    uint64_t heard_ns, spoke_ns, checked_ns;
    struct buffer received;
    size_t parsed;
    struct buffer sending; /* the rest of a chunk that is partly written */
    struct {
        struct buffer queue;
        uint32_t next_out, next_in;
        uint64_t unpaid; /* bytes sent that the other side has not yet consumed */
    } channels[CHANNEL_COUNT];
};

/* The caller keeps ownership of the descriptors. */
void link_open(struct link *link, int in_fd, int out_fd);
/* For a transport that obeys "~." in what it is given. Call it before anything is sent. */
void link_avoid_tildes(struct link *link);
void link_cleanup(struct link *link);

void link_send_chunk(struct link *link, enum channel channel, uint8_t flags, struct bytes records);
void link_send(struct link *link, enum channel channel, enum message_tag tag, struct bytes body);
void link_send_text(struct link *link, enum message_tag tag, const char *text);

/* Flow control for I/O and files, which must not fill the transport ahead of samples. */
bool link_has_credit(const struct link *link, enum channel channel);
void link_spend(struct link *link, enum channel channel, size_t size);
void link_give_credit(struct link *link, enum channel channel, size_t size);
void link_take_credit(struct link *link, struct reader *body);

size_t link_backlog(const struct link *link);
/* Writes what the transport takes now, and a heartbeat if nothing was said for a second. */
void link_write(struct link *link);
void link_read(struct link *link);
/*
 * How long the other side has said nothing. Ask at least once a second: a longer gap means that
 * this side was not listening, as after Ctrl-Z, and counts as one second.
 */
uint64_t link_silence_ns(struct link *link);
/* The next chunk received, valid until link_read. *found is false when there is none yet. */
MUST_USE struct error *link_next(struct link *link, struct chunk *chunk, bool *found);
