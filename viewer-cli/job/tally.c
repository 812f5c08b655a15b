#include "viewer-cli/job/tally.h"

#include <string.h>

void tally_add(struct tally *tally, const char *key, const char *text, const char *path)
{
    bool is_new;
    uint32_t number = intern_text(&tally->keys, key, &is_new);
    if (is_new)
        array_push(&tally->entries,
                   (struct tally_entry){.text = text, .varies = false, .first_path = path});
    struct tally_entry *entry = &tally->entries.items[number];
    entry->varies |= strcmp(entry->text, text) != 0;
    entry->files += entry->last_path != path;
    entry->last_path = path;
}

char *tally_files_text(const struct tally_entry *entry)
{
    if (entry->files == 1)
        return text_copy(entry->first_path);
    return entry->files == 2
               ? text_format("%s and %s", entry->first_path, entry->last_path)
               : text_format("%s and %zu more files", entry->first_path, entry->files - 1);
}

void tally_free(struct tally *tally)
{
    intern_free(&tally->keys);
    array_free(&tally->entries);
}
