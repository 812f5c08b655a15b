/* The file that a command writes. */
#pragma once

#include "base/outfile.h"
#include "viewer-cli/commands/study.h"

/* --output, or `otherwise`. */
const char *output_path(const struct invocation *invocation, const char *otherwise);

/* Returns false, with the invocation's error, if writing `path` would replace `input`. */
bool output_spares(struct invocation *invocation, const char *path, const char *input);

/* Refuses to write over `input`. Returns an exit status. */
int output_open(struct invocation *invocation, struct outfile *out, const char *path,
                const char *input, bool is_private);

struct output_format {
    const char *default_path;
    const char *next_step;
    bool (*render)(FILE *file, const struct subject *subject);
    bool is_gzipped; /* unless the name ends in .json; a name that ends in .gz always is */
};

/* Returns an exit status. */
int output_write(struct invocation *invocation, const struct output_format *format,
                 const struct subject *subject);

/* Renders the one trace that the operands name. Returns an exit status. */
int output_render(struct invocation *invocation, const struct output_format *format);
