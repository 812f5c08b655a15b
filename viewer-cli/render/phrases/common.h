/* The parts that several commands print alike. */
#pragma once

#include "viewer-cli/render/phrases/subject.h"

/* How the program failed, if it did. Every answer begins with that. */
void render_failure_text(const struct health *health);

void render_health_text(const struct health *health);

/* The same, without what the report of the subject's job has said. */
void render_new_health_text(const struct subject *subject);

/* On stderr, for commands whose output is data. */
void render_health_aside(const struct health *health);
void render_health_json(const struct health *health);

/* Says that there is nothing to report, and the likely reason. */
void render_no_work(const struct subject *subject);

/* The fields of a device that the public contract names, but for its verdict. */
void render_device_json(const struct trace *trace, uint32_t device, const struct usage *usage);

/* An operation's id, or null for NONE. */
void render_op_id_json(const struct trace *trace, const char *key, uint32_t op);

/* "ktrace: ..." on stderr, and {"error": ...} on stdout too if `as_json`. */
void render_error(const char *text, bool as_json);
