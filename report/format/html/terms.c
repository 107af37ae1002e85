#include "report/format/html/terms.h"

static const struct {
    const char *term, *meaning;
} TERMS[] = {
    {"weighted",
     "a share of the wall time. Each instant is split among the jobs that were running, "
     "so a lone 60s link weighs 60s, and each of four parallel 60s compiles 15s"},
    {"bound", "what held the work back: the limit whose removal would save most"},
    {"cpu", "using all the CPU that it was allowed"},
    {"memory", "short of RAM: re-reading dropped pages, swapping, killed or held"},
    {"disk", "stalled on I/O that more RAM would not remove"},
    {"serial", "running, but with cores left idle"},
    {"contention", "ready to run, while other programs or the hypervisor had the CPU"},
    {"waiting", "asleep on the network, a lock, a timer or a daemon"},
};

const char *term_meaning(const char *term)
{
    for (size_t i = 0; i < G_N_ELEMENTS(TERMS); i++) {
        if (g_str_equal(TERMS[i].term, term))
            return TERMS[i].meaning;
    }
    return nullptr;
}

json_object *terms_as_json(void)
{
    json_object *terms = json_object_new_object();
    for (size_t i = 0; i < G_N_ELEMENTS(TERMS); i++)
        json_set(terms, TERMS[i].term, json_text(TERMS[i].meaning));
    return terms;
}
