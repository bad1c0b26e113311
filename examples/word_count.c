/* Counts the distinct words of a generated text in a hash table. It is slower than it should be:
 * the hash spreads words so badly that most of the time goes into walking long chains. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKET_COUNT = 1 << 16, WORD_LENGTH = 4, TEXT_WORDS = 400000 };

struct entry {
    struct entry *next;
    char word[WORD_LENGTH + 1];
    unsigned count;
};

static struct entry *buckets[BUCKET_COUNT];

/* The mistake: anagrams collide, and few buckets are ever used. Try `hash * 31 + letter`. */
static unsigned hash_word(const char *word)
{
    unsigned hash = 0;
    for (; *word; word++)
        hash += (unsigned char)*word;
    return hash % BUCKET_COUNT;
}

static struct entry *find_entry(struct entry *entry, const char *word)
{
    while (entry && memcmp(entry->word, word, WORD_LENGTH) != 0)
        entry = entry->next;
    return entry;
}

/* Returns how often the word has been seen. */
static unsigned count_word(const char *word)
{
    struct entry **bucket = &buckets[hash_word(word)];
    struct entry *entry = find_entry(*bucket, word);
    if (!entry) {
        entry = calloc(1, sizeof *entry);
        if (!entry)
            abort();
        memcpy(entry->word, word, WORD_LENGTH);
        entry->next = *bucket;
        *bucket = entry;
    }
    return ++entry->count;
}

static void make_word(char *word)
{
    static unsigned state = 1;
    for (int i = 0; i < WORD_LENGTH; i++) {
        state = state * 1103515245 + 12345;
        word[i] = (char)('a' + (state >> 16) % 13);
    }
}

int main(void)
{
    unsigned distinct = 0;
    char word[WORD_LENGTH + 1] = "";
    for (int i = 0; i < TEXT_WORDS; i++) {
        make_word(word);
        distinct += count_word(word) == 1;
    }
    printf("%d words, %u distinct\n", TEXT_WORDS, distinct);
    return 0;
}
