#pragma once

#include "base/array.h"

enum check_result {
    CHECK_OK,
    CHECK_WARNING,
    CHECK_FAILED,
    CHECK_SKIPPED,
};

struct doctor_check {
    const char *name;
    enum check_result result;
    char *detail;
    const char *help; /* or NULL */
};

typedef ARRAY(struct doctor_check) doctor_checks;

void render_doctor_text(const doctor_checks *checks);
void render_doctor_json(const doctor_checks *checks);
