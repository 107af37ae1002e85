#include "toolchains/schedulers.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/word_lists.h"

static const Scheduler SCHEDULERS[] = {
    {"make gmake", "-j", "--jobs", "BbdeikLmnpqRrSstw", DEFAULT_SERIAL, .uses_jobserver = true,
     .starts_each_line = true,
     .jobserver_advice = "Call it as $(MAKE), or start its recipe with +."},
    {"ninja ninja-build samu", "-j", nullptr, "nv", DEFAULT_CORES, .spare_slots = 2},
    {"cargo", "-j", "--jobs", "qrv", DEFAULT_CORES, .uses_jobserver = true,
     .threads_take_slots = true},
    {"go", "-p ", "--p", "", .default_slots = DEFAULT_CORES},
    {"parallel", "-j", "--jobs", "kuv", .default_slots = DEFAULT_CORES},
    {"scons", "-j", "--jobs", "Qks", .default_slots = DEFAULT_SERIAL},
    {"ctest", "-j", "--parallel", "", .default_slots = DEFAULT_SERIAL},
    {"xargs", "-P", "--max-procs", "0rtx", .default_slots = DEFAULT_NO_SCHEDULER},
};

const Scheduler *scheduler_named(const char *tool)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SCHEDULERS); i++) {
        if (is_listed(tool, SCHEDULERS[i].names))
            return &SCHEDULERS[i];
    }
    return nullptr;
}

/* What follows the option within `word`, or null where it is another word. */
static const char *slots_text(const Scheduler *scheduler, const char *word)
{
    const char *rest = nullptr;
    if (scheduler->long_option != nullptr && g_str_has_prefix(word, scheduler->long_option)) {
        rest = word + strlen(scheduler->long_option);
    } else if (word[0] == '-') {
        const char *letter = word + 1 + strspn(word + 1, scheduler->flags);
        rest = *letter == scheduler->option[1] ? letter + 1 : nullptr;
    }
    return rest != nullptr && *rest == '=' ? rest + 1 : rest;
}

int32_t scheduler_slots_given(const Scheduler *scheduler, char *const *argv)
{
    int32_t slots = 0;
    for (char *const *word = argv; *word != nullptr && strcmp(*word, "--") != 0; word++) {
        const char *value = slots_text(scheduler, *word);
        if (value == nullptr)
            continue;
        bool bare = *value == '\0';
        const char *number = bare && word[1] != nullptr ? word[1] : value;
        guint64 count;
        if (g_ascii_isdigit(*number) &&
            g_ascii_string_to_unsigned(number, 10, 0, INT32_MAX, &count, nullptr))
            slots = slots_from_count((int64_t)count);
        else if (bare && scheduler->uses_jobserver)
            slots = SLOTS_UNLIMITED;
        /* The rest of xargs's words are another command's. */
        if (slots != 0 && scheduler->default_slots == DEFAULT_NO_SCHEDULER)
            break;
    }
    return slots;
}

int32_t scheduler_slots_for_cores(const Scheduler *scheduler, double cpus)
{
    int32_t cores = (int32_t)fmin(ceil(cpus), SLOTS_UNLIMITED);
    /* Ninja adds only one slot to one core or two. */
    return cores + MIN(scheduler->spare_slots, cores > 2 ? 2 : 1);
}

void makeflags_read(const char *variable, MakeFlags *flags)
{
    if (!g_str_has_prefix(variable, "MAKEFLAGS="))
        return;
    g_auto(GStrv) words = g_strsplit(variable + strlen("MAKEFLAGS="), " ", -1);
    int32_t slots = scheduler_slots_given(scheduler_named("make"), words);
    if (slots != 0)
        flags->slots = slots == SLOTS_UNLIMITED ? 0 : slots;
    for (char **word = words; *word != nullptr && strcmp(*word, "--") != 0; word++)
        flags->jobserver |= g_str_has_prefix(*word, "--jobserver-auth=") ||
                            g_str_has_prefix(*word, "--jobserver-fds=");
}
