/* The operators of PyTorch whose work follows from their inputs. */
#pragma once

#include "viewer-cli/import/operator_work.h"

/* Returns NULL for any other. */
const struct operator_rule *operator_rule_of(const char *name);

/* `lists` is as operator_inputs_parse takes it, and `kernel` the name of the one that does the
 * work. Returns false if that stays in doubt. */
bool operator_measure(const struct operator_rule *rule, const char *lists, const char *kernel,
                      struct operator_work *work);
