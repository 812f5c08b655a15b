#include "agent/labels.h"

#include "agent/libraries.h"
#include "agent/peek.h"
#include "agent/publish.h"

#include <errno.h>
#include <stdio.h>

enum {
    KEPT_LABELS = 256,
    NAME_BYTES = 256,
};

static struct {
    atomic_bool is_set;
    struct record_label of;
    char name[NAME_BYTES];
} labels[KEPT_LABELS];

static atomic_uint label_count;

static void add(struct record_label of, const char *given)
{
    char name[NAME_BYTES];
    peek_text(given, name, sizeof name);
    unsigned index = label_count < KEPT_LABELS ? label_count++ : KEPT_LABELS;
    if (index < KEPT_LABELS) {
        labels[index].of = of;
        snprintf(labels[index].name, NAME_BYTES, "%s", name);
        labels[index].is_set = true;
    }
    publish(&(struct record){.type = RECORD_LABEL, .as.label = of, .text = name});
}

void labels_name_thread(uint32_t thread, const char *name)
{
    if (name && thread)
        add((struct record_label){.thread = thread}, name);
}

void labels_name_stream(void *stream, const char *name)
{
    int saved_errno = errno;
    CUcontext context;
    uint32_t id;
    if (name && publish_is_on() && cupti.version && driver.get_stream_context &&
        driver.get_stream_context(stream, &context) == CUDA_SUCCESS &&
        cupti.GetStreamIdEx(context, stream, 0, &id) == CUPTI_SUCCESS)
        add((struct record_label){.stream = id}, name);
    errno = saved_errno;
}

void labels_publish_all(void)
{
    for (size_t i = 0; i < KEPT_LABELS; i++)
        if (labels[i].is_set)
            publish(&(struct record){
                .type = RECORD_LABEL, .as.label = labels[i].of, .text = labels[i].name});
}
