#include "formats/protobuf_strings.h"

uint64_t string_table_id(struct string_table *table, const char *text)
{
    if (!*text)
        return 0;
    uint64_t hash = hash_bytes(bytes_of_text(text));
    FOR_EACH_MATCH (match, &table->index, hash)
        if (text_equal(table->texts.items[match.id], text))
            return (uint64_t)match.id + 1;
    hash_index_add(&table->index, hash, table->texts.count);
    string_list_add(&table->texts, text);
    return table->texts.count;
}

void string_table_cleanup(struct string_table *table)
{
    string_list_cleanup(&table->texts);
    hash_index_cleanup(&table->index);
}
