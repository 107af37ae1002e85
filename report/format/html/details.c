#include "report/format/html/details.h"

#include <math.h>

#include "report/analysis/graph/readiness.h"
#include "report/format/cause_text.h"
#include "report/format/limits.h"
#include "report/format/phrases.h"

/* A text is given by its number, and an invocation by its index. Each may be NONE. */
#define DETAIL_FIELDS(X)                                                                 \
    X(parent_distance, UNIT_COUNT) /* in indices, which packs better than the index */   \
    X(wait_status, UNIT_COUNT)                                                           \
    X(truncated, UNIT_COUNT)                                                             \
    X(cache, UNIT_COUNT)                                                                 \
    X(inputs, UNIT_COUNT)                                                                \
    X(cause, UNIT_COUNT)    /* a text: why it was rebuilt */                             \
    X(sleep, UNIT_COUNT)    /* a text: what it slept for most */                         \
    X(slept_s, UNIT_NS)     /* for that */                                               \
    X(held_s, UNIT_NS)      /* this and the rest are its job's, if it stands for that */ \
    X(queued_s, UNIT_NS)    /* from when it was ready to when it took its slot */        \
    X(slotless_s, UNIT_NS)  /* the part of that in which every slot was taken */         \
    X(awaited, UNIT_COUNT)  /* an invocation */                                          \
    X(evidence, UNIT_COUNT) /* an EdgeSource, for the wait for that */                   \
    X(slots, UNIT_COUNT)    /* a text, like the next */                                  \
    X(cap, UNIT_COUNT)

typedef struct {
#define X(name, unit) int64_t name;
    DETAIL_FIELDS(X)
#undef X
} Detail;

typedef struct {
    const Profile *profile;
    Texts *texts;
    const Causes *causes;
    Readiness *readiness; /* by job, like the next */
    int32_t *leads;
    GHashTable *sleeps;  /* see waits_sum */
    GHashTable *phrases; /* the number of the text for each pool, cap and cause */
} Describer;

json_object *details_fields(void)
{
    json_object *fields = json_object_new_array();
#define X(name, unit) \
    json_object_array_add(fields, packed_field(#name, nullptr, unit, FINEST_STEPS[unit]));
    DETAIL_FIELDS(X)
#undef X
    for (MetricId id = METRIC_USAGE; id < METRIC_COUNT; id++) {
        if (!is_column_metric(id))
            json_object_array_add(fields,
                                  packed_field(METRICS[id].key, METRICS[id].heading,
                                               METRICS[id].unit, FINEST_STEPS[METRICS[id].unit]));
    }
    return fields;
}

/* A job is known by its heaviest invocation, or by its driver if it has jobs of its own. */
static int32_t *find_leads(const Graph *graph)
{
    const Invocation *items = graph->invocations->items;
    int32_t *leads = g_new(int32_t, graph->job_count);
    for (size_t i = 0; i < graph->job_count; i++)
        leads[i] = graph->jobs[i].invocation;
    for (int32_t i = 0; i < (int32_t)graph->invocations->count; i++) {
        const Job *job = &graph->jobs[graph->job_of_invocation[i]];
        int32_t *lead = &leads[graph->job_of_invocation[i]];
        if (job->child_count == 0 && !job->configures && is_worker(&items[i]) &&
            (!is_worker(&items[*lead]) || items[i].weighted_ns > items[*lead].weighted_ns))
            *lead = i;
    }
    return leads;
}

static void add_sleep(Describer *describer, const Invocation *invocation, Detail *detail)
{
    MainWait most = main_wait_of(describer->sleeps, invocation);
    if (most.wait == nullptr)
        return;
    detail->slept_s = llround(fmin(most.total_ns, (double)invocation_wall_ns(invocation)));
    detail->sleep = texts_take(describer->texts, describe_wait(describer->profile, most.wait));
}

/* Evaluates `new_text` only once for each subject. */
#define PHRASE(describer, subject, new_text)                                                  \
    ({                                                                                        \
        void *phrase = nullptr;                                                               \
        if (!g_hash_table_lookup_extended((describer)->phrases, subject, nullptr, &phrase)) { \
            phrase = GINT_TO_POINTER(texts_take((describer)->texts, new_text));               \
            g_hash_table_insert((describer)->phrases, (void *)(subject), phrase);             \
        }                                                                                     \
        GPOINTER_TO_INT(phrase);                                                              \
    })

static char *describe_rebuild(const Causes *causes, const RootCause *cause)
{
    if (!is_sure_without_baseline(cause))
        return g_strdup("This recording alone does not show why: run `buildstat why`");
    return cause_headline(causes, cause);
}

static void add_cause(Describer *describer, int32_t index, Detail *detail)
{
    const Causes *causes = describer->causes;
    const RootCause *cause = causes != nullptr ? cause_of_invocation(causes, index) : nullptr;
    if (cause != nullptr && !causes->is_clean)
        detail->cause = PHRASE(describer, cause, describe_rebuild(causes, cause));
}

static void add_readiness(Describer *describer, int32_t index, Detail *detail)
{
    const Profile *profile = describer->profile;
    const Graph *graph = profile->graph;
    int32_t number = graph->job_of_invocation[index];
    const Job *job = &graph->jobs[number];
    const Readiness *readiness = &describer->readiness[number];
    if (index != job->invocation && index != describer->leads[number])
        return;
    detail->held_s = MAX(detail->held_s, job->held_ns);
    if (readiness->ready_ns == UNKNOWN)
        return;
    detail->queued_s = MAX(job->start_ns - readiness->ready_ns, 0);
    detail->slotless_s = readiness->slotless_ns;
    if (readiness->edge != nullptr) {
        detail->awaited = describer->leads[readiness->awaited];
        detail->evidence = readiness->edge->source;
    }
    const Pool *pool = job->pool != NONE ? &graph->pools[job->pool] : nullptr;
    const Cap *cap = cap_at(graph, job->cap);
    if (pool != nullptr)
        detail->slots = PHRASE(describer, pool, describe_limit(profile, (Limiter){.pool = pool}));
    if (cap != nullptr)
        detail->cap = PHRASE(describer, cap, describe_limit(profile, (Limiter){.cap = cap}));
}

static Detail describe(Describer *describer, int32_t index)
{
    const Profile *profile = describer->profile;
    const Invocation *invocation = &profile->invocations->items[index];
    Detail detail = {
#define X(name, unit) NONE,
        DETAIL_FIELDS(X)
#undef X
    };
    detail.parent_distance = invocation->parent != NONE ? index - invocation->parent : NONE;
    detail.wait_status = invocation->wait_status;
    detail.truncated =
        invocation->exec != NONE && profile->recording->execs[invocation->exec].truncated > 0;
    detail.cache = invocation->cache_result;
    detail.inputs = profile->graph->needs->inputs[index];
    detail.held_s = invocation_held_ns(invocation);
    add_sleep(describer, invocation, &detail);
    add_cause(describer, index, &detail);
    add_readiness(describer, index, &detail);
    return detail;
}

static void pack_record(Packer *packer, Describer *describer, int32_t index, size_t field_count)
{
    const Profile *profile = describer->profile;
    Detail detail = describe(describer, index);
    size_t need_count = 0;
    const Need *needs = needs_of(profile->graph->needs, index, &need_count);
    packer_add_number(packer, index);
    packer_add_number(packer, (int64_t)(field_count + 2 * need_count));
#define X(name, unit) packer_add_figure(packer, detail.name, unit);
    DETAIL_FIELDS(X)
#undef X
    for (MetricId id = METRIC_USAGE; id < METRIC_COUNT; id++) {
        if (!is_column_metric(id))
            packer_add_figure(packer, usage_get(&profile->invocations->items[index].usage, id),
                              METRICS[id].unit);
    }
    for (size_t i = 0; i < need_count; i++) {
        packer_add_number(packer, needs[i].maker);
        packer_add_number(packer, needs[i].source);
    }
}

Packer *details_pack(Texts *texts, const Causes *causes, size_t room_bytes)
{
    const Profile *profile = texts->profile;
    g_autofree Readiness *readiness = readiness_find(profile->graph);
    g_autofree int32_t *leads = find_leads(profile->graph);
    g_autoptr(GHashTable) sleeps = waits_sum(profile->invocations);
    g_autoptr(GHashTable) phrases = g_hash_table_new(nullptr, nullptr);
    Describer describer = {profile, texts, causes, readiness, leads, sleeps, phrases};
    g_autoptr(json_object) fields = details_fields();
    size_t field_count = json_object_array_length(fields);
    Packer *packer = packer_new();
    for (size_t i = 0; i < profile->invocations->count && packers_fit(packer, nullptr, room_bytes);
         i++)
        pack_record(packer, &describer, texts->order[i], field_count);
    return packer;
}
