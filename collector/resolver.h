/* Turns stacks into sites on a thread of its own, since reading debugging data can take seconds and
 * the drain must not wait. */
#pragma once

#include "schema/record_stream.h"

struct resolver;

struct resolver *resolver_create(void);

/* `stack` and `launch_unix_ns` are as site_of_stack takes them. */
void resolver_add(struct resolver *resolver, uint32_t source, uint64_t key, const char *stack,
                  int64_t launch_unix_ns, bool is_sample);

/* Visits the records of the sites that are ready. */
void resolver_collect(struct resolver *resolver, record_visitor *visit, void *context);

/* Visits all the rest, without native lines where `patience_ns` is not enough, and frees the
 * resolver. */
void resolver_finish(struct resolver *resolver, int64_t patience_ns, record_visitor *visit,
                     void *context);
