/* What a PyTorch program's launches are made of, which decides how CUDA graphs can take them in. */
#pragma once

#include "viewer-cli/model/model.h"

/* From one call of the model to the next. */
enum shape_course {
    SHAPES_STAY, /* or nothing shows that they change */
    SHAPES_VARY,
    SHAPES_GROW,
};

struct launch_mix {
    enum shape_course shapes;
    bool is_recurrent;  /* much of the model's launching is in recurrent layers */
    bool exceeds_model; /* much of the time spent launching is outside its two passes */
};

/* Reads all the calls. It is zeroed where no stack shows a model. */
struct launch_mix launch_mix_of(const struct model *model);
