/* The exception that ends a Python program. */
#pragma once

/* Has its type published when the interpreter shuts down. Does nothing in other programs, or when
 * it is called again. */
void python_ending_watch(void);
