#include "toolchains/schedulers.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"

static const Scheduler SCHEDULERS[] = {
    {"make gmake", "-j", "--jobs", "BbdeikLmnpqRrSstw", DEFAULT_SERIAL, .uses_jobserver = true,
     .limits_load = true, .starts_each_line = true,
     .jobserver_advice = "Call it as $(MAKE), or start its recipe with +."},
    {"ninja ninja-build samu", "-j", nullptr, "nv", DEFAULT_CORES, .spare_slots = 2,
     .may_join_jobserver = true, .limits_load = true},
    {"cargo", "-j", "--jobs", "qrv", DEFAULT_CORES, .uses_jobserver = true, .counts_back = true,
     .threads_take_slots = true, .cores_value = "default"},
    {"go", "-p ", "--p", "", .default_slots = DEFAULT_CORES},
    {"parallel", "-j", "--jobs", "kuv", .default_slots = DEFAULT_CORES},
    {"scons", "-j", "--jobs", "Qks", .default_slots = DEFAULT_SERIAL},
    {"ctest", "-j", "--parallel", "", DEFAULT_SERIAL, .cores_value = ""},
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
static const char *option_text(const Scheduler *scheduler, const char *word, const char *option,
                               const char *long_option)
{
    const char *rest = nullptr;
    if (long_option != nullptr && g_str_has_prefix(word, long_option)) {
        rest = word + strlen(long_option);
    } else if (word[0] == '-') {
        const char *letter = word + 1 + strspn(word + 1, scheduler->flags);
        rest = *letter == option[1] ? letter + 1 : nullptr;
    }
    return rest != nullptr && *rest == '=' ? rest + 1 : rest;
}

int32_t scheduler_slots_given(const Scheduler *scheduler, char *const *argv)
{
    int32_t slots = 0;
    for (char *const *word = argv; *word != nullptr && strcmp(*word, "--") != 0; word++) {
        const char *value =
            option_text(scheduler, *word, scheduler->option, scheduler->long_option);
        if (value == nullptr)
            continue;
        bool bare = *value == '\0';
        const char *number = bare && word[1] != nullptr ? word[1] : value;
        gint64 count;
        if (g_ascii_isdigit(number[scheduler->counts_back && *number == '-']) &&
            g_ascii_string_to_signed(number, 10, -SLOTS_UNLIMITED, INT32_MAX, &count, nullptr))
            slots = slots_from_count(count);
        else if (bare && scheduler->uses_jobserver && scheduler->default_slots == DEFAULT_SERIAL)
            slots = SLOTS_UNLIMITED;
        /* The rest of xargs's words are another command's. */
        if (slots != 0 && scheduler->default_slots == DEFAULT_NO_SCHEDULER)
            break;
    }
    return slots;
}

bool scheduler_asks_for_cores(const Scheduler *scheduler, char *const *argv)
{
    if (scheduler->cores_value == nullptr || scheduler_slots_given(scheduler, argv) != 0)
        return false;
    for (; *argv != nullptr && strcmp(*argv, "--") != 0; argv++) {
        const char *value =
            option_text(scheduler, *argv, scheduler->option, scheduler->long_option);
        if (g_strcmp0(value, scheduler->cores_value) == 0 ||
            (g_strcmp0(value, "") == 0 && g_strcmp0(argv[1], scheduler->cores_value) == 0))
            return true;
    }
    return false;
}

double scheduler_load_given(const Scheduler *scheduler, char *const *argv)
{
    if (!scheduler->limits_load)
        return 0;
    double load = 0;
    for (; *argv != nullptr && strcmp(*argv, "--") != 0; argv++) {
        const char *value = option_text(scheduler, *argv, "-l", "--load-average")
                                ?: option_text(scheduler, *argv, "-l", "--max-load");
        /* Without a number, it takes back an earlier limit. */
        if (value != nullptr)
            load = g_ascii_strtod(*value == '\0' && argv[1] != nullptr ? argv[1] : value, nullptr);
    }
    return load > 0 ? fmin(load, SLOTS_UNLIMITED) : 0;
}

char *const *command_lock_operands(char *const *argv)
{
    if (*argv == nullptr || strcmp(path_name(*argv), "flock") != 0)
        return nullptr;
    for (argv++; *argv != nullptr && **argv == '-'; argv++) {
        bool is_short = (*argv)[1] != '-';
        if (is_short ? strpbrk(*argv, "sun") != nullptr
                     : is_listed(*argv, "--shared --unlock --nonblock --nonblocking --nb"))
            return nullptr;
        bool takes_value = is_short ? matches_listed(*argv, "*w *E")
                                    : is_listed(*argv, "--wait --timeout --conflict-exit-code");
        if (takes_value && argv[1] != nullptr)
            argv++;
    }
    return *argv != nullptr ? argv : nullptr;
}

int32_t scheduler_slots_for_cores(const Scheduler *scheduler, double cpus)
{
    int32_t cores = (int32_t)fmin(ceil(cpus), SLOTS_UNLIMITED);
    /* Ninja adds only one slot to one core or two. */
    return cores + MIN(scheduler->spare_slots, cores > 2 ? 2 : 1);
}

void makeflags_read(const char *variable, MakeFlags *flags)
{
    if (!starts_with(variable, "MAKEFLAGS="))
        return;
    g_auto(GStrv) words = g_strsplit(variable + strlen("MAKEFLAGS="), " ", -1);
    int32_t slots = scheduler_slots_given(scheduler_named("make"), words);
    if (slots != 0)
        flags->slots = slots == SLOTS_UNLIMITED ? 0 : slots;
    for (char **word = words; *word != nullptr && strcmp(*word, "--") != 0; word++)
        flags->jobserver |= g_str_has_prefix(*word, "--jobserver-auth=") ||
                            g_str_has_prefix(*word, "--jobserver-fds=");
}
