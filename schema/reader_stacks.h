/* The rows of frames, sites and samples. */
#pragma once

#include "schema/loader.h"

void load_frame(struct loader *loader);
void load_site(struct loader *loader);
void load_sample(struct loader *loader);

/* Takes a site's id. Either result may be NONE. */
void take_place(struct loader *loader, uint32_t *site, uint32_t *frame);
