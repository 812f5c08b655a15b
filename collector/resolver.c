#include "collector/resolver.h"

#include "base/clock.h"
#include "collector/site.h"

#include <pthread.h>

struct job {
    uint32_t source;
    uint64_t key;
    char *stack;
    int64_t launch_unix_ns;
    bool is_sample;
    struct named_stack named;
};

struct resolver {
    pthread_t thread;
    bool has_thread;
    struct frame_tree tree; /* of what has been collected */
    pthread_mutex_t lock;   /* guards what follows */
    pthread_cond_t changed;
    ARRAY(struct job) jobs;
    size_t collected, done;
    bool is_ending;
};

static bool needs_lines(const struct job *job)
{
    return *job->stack == 'N';
}

/* Python's frames need no debugging data, and must not wait behind those that do. */
static struct job bring_forward_quickest(struct resolver *resolver)
{
    struct job *next = &resolver->jobs.items[resolver->done];
    struct job *quickest = next;
    while (quickest < array_last(&resolver->jobs) && needs_lines(quickest))
        quickest++;
    struct job job = *quickest;
    *quickest = *next;
    return *next = job;
}

static void *resolve_all(void *argument)
{
    struct resolver *resolver = argument;
    struct symbols symbols = {0};
    struct symbols names = {.skips_lines = true};
    pthread_mutex_lock(&resolver->lock);
    while (!resolver->is_ending) {
        if (resolver->done == resolver->jobs.count) {
            pthread_cond_wait(&resolver->changed, &resolver->lock);
            continue;
        }
        struct job job = bring_forward_quickest(resolver);
        pthread_mutex_unlock(&resolver->lock);
        job.named =
            site_of_stack(needs_lines(&job) ? &symbols : &names, job.stack, job.launch_unix_ns);
        pthread_mutex_lock(&resolver->lock);
        resolver->jobs.items[resolver->done++] = job;
    }
    pthread_mutex_unlock(&resolver->lock);
    symbols_free(&symbols);
    symbols_free(&names);
    return NULL;
}

struct resolver *resolver_create(void)
{
    struct resolver *resolver = memory_zeroed(1, sizeof *resolver);
    pthread_mutex_init(&resolver->lock, NULL);
    pthread_cond_init(&resolver->changed, NULL);
    resolver->has_thread = pthread_create(&resolver->thread, NULL, resolve_all, resolver) == 0;
    return resolver;
}

void resolver_add(struct resolver *resolver, uint32_t source, uint64_t key, const char *stack,
                  int64_t launch_unix_ns, bool is_sample)
{
    pthread_mutex_lock(&resolver->lock);
    array_push(&resolver->jobs, (struct job){.source = source,
                                             .key = key,
                                             .stack = text_copy(stack),
                                             .launch_unix_ns = launch_unix_ns,
                                             .is_sample = is_sample});
    pthread_cond_signal(&resolver->changed);
    pthread_mutex_unlock(&resolver->lock);
}

static void deliver(struct resolver *resolver, struct job job, record_visitor *visit, void *context)
{
    struct record_site site = job.named.site;
    site.stack = job.key;
    for (size_t i = job.named.frames.count; i-- > 0;) {
        struct record frame;
        site.frame = frame_tree_add(&resolver->tree, job.source, site.frame,
                                    &job.named.frames.items[i], &frame);
        if (frame.type)
            visit(context, job.source, &frame);
    }
    if (job.named.fields)
        visit(context, job.source,
              &(struct record){.type = RECORD_SITE, .as.site = site, .text = job.named.fields});
    /* A sample can be in any code that was linked in, for which nobody would want lines. */
    if (job.named.why_no_line && !job.is_sample)
        visit(context, job.source,
              &(struct record){.type = RECORD_HEALTH,
                               .as.health = {.kind = HEALTH_NO_LINES},
                               .text = job.named.why_no_line});
    named_stack_free(&job.named);
}

/* Returns whether none is left. */
static bool collect_locked(struct resolver *resolver, record_visitor *visit, void *context)
{
    for (; resolver->collected < resolver->done; resolver->collected++) {
        deliver(resolver, resolver->jobs.items[resolver->collected], visit, context);
        free(resolver->jobs.items[resolver->collected].stack);
    }
    if (resolver->collected == resolver->jobs.count)
        resolver->jobs.count = resolver->collected = resolver->done = 0;
    return !resolver->jobs.count;
}

void resolver_collect(struct resolver *resolver, record_visitor *visit, void *context)
{
    pthread_mutex_lock(&resolver->lock);
    collect_locked(resolver, visit, context);
    pthread_mutex_unlock(&resolver->lock);
}

void resolver_finish(struct resolver *resolver, int64_t patience_ns, record_visitor *visit,
                     void *context)
{
    int64_t deadline_ns = clock_now_ns() + (resolver->has_thread ? patience_ns : 0);
    pthread_mutex_lock(&resolver->lock);
    while (!collect_locked(resolver, visit, context) && clock_now_ns() < deadline_ns) {
        pthread_mutex_unlock(&resolver->lock);
        clock_sleep(MILLISECOND_NS);
        pthread_mutex_lock(&resolver->lock);
    }
    struct symbols names = {.skips_lines = true};
    for (size_t i = resolver->done; i < resolver->jobs.count; i++) {
        struct job job = resolver->jobs.items[i];
        job.named = site_of_stack(&names, job.stack, job.launch_unix_ns);
        deliver(resolver, job, visit, context);
    }
    symbols_free(&names);
    bool is_idle = !resolver->jobs.count;
    resolver->is_ending = true;
    pthread_cond_signal(&resolver->changed);
    pthread_mutex_unlock(&resolver->lock);
    intern_free(&resolver->tree.known);
    if (!is_idle)
        return; /* the thread is deep in a file, and ends with the process */
    if (resolver->has_thread)
        pthread_join(resolver->thread, NULL);
    array_free(&resolver->jobs);
    free(resolver);
}
