/* Listing a running program's contexts and streams takes a lock of the driver, which is free only
 * when no thread is in a launch. Beside many busy threads that moment never comes by itself. */
#pragma once

/* Around the listing, on the agent's thread. */
void right_of_way_claim(void);
void right_of_way_release(void);

/* As one of the program's threads enters a call. Pauses it briefly if the listing is stuck. */
void right_of_way_give(void);
