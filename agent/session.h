/* One process's recording, from CUDA's initialization to the closing line. */
#pragma once

/* Starts recording, or says on stderr why it cannot. Either way the program carries on.
 * `agent_path` is this library's file. */
void session_start(const char *agent_path);
