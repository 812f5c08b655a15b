/* Counts the files that each of some remarks is true of. A zeroed tally is empty. */
#pragma once

#include "base/intern.h"

struct tally_entry {
    const char *text; /* the first */
    bool varies;
    const char *first_path, *last_path;
    size_t files;
};

struct tally {
    struct intern keys;
    ARRAY(struct tally_entry) entries; /* in order of first appearance */
};

/* Remarks with one key count as one. Add a file's together. The text and the path must outlast the
 * tally. */
void tally_add(struct tally *tally, const char *key, const char *text, const char *path);

/* Returns a new string: "a.db", "a.db and b.db" or "a.db and 5 more files". */
char *tally_files_text(const struct tally_entry *entry);

void tally_free(struct tally *tally);
