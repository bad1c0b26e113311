#include "server/sink.h"

struct error *sink_open(struct sink *sink)
{
    sink->file = open_memstream(&sink->text, &sink->size);
    return sink->file ? NULL : error_errno("cannot make the reply");
}

struct error *sink_reply(struct sink *sink, struct exchange *exchange, const char *content_type)
{
    fclose(sink->file);
    exchange->reply = (struct buffer){(uint8_t *)sink->text, sink->size, sink->size};
    exchange->content_type = content_type;
    return NULL;
}
