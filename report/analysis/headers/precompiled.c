#include "report/analysis/headers/precompiled.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/order.h"
#include "base/paths.h"
#include "report/analysis/predict/changes.h"
#include "report/analysis/predict/remedies.h"
#include "toolchains/precompiled_headers.h"

/* Less is within the error of the estimate, or not worth an edit. */
constexpr double LEAST_SAVED_SHARE = 0.1;
constexpr double LEAST_SAVED_S = 0.2;
/* The wall time has to gain this share of what evenly spread compiles would. */
constexpr double LEAST_REALISED_SHARE = 0.25;
/* These bound the work on a very large build: the compiles that are read, in all and for one
 * target, and the jobs that are replayed for single targets. */
constexpr size_t WANTED_READ_UNITS = 10'000;
constexpr size_t FEWEST_READ_UNITS = 5;
constexpr size_t MOST_REPLAYED_JOBS = 250'000;

static bool defines_before_including(const Units *units, const TranslationUnit *unit)
{
    const CodeFile *source = &units->files->items[unit->source];
    for (uint32_t i = 0; i < source->include_count; i++) {
        const Include *include = &includes_of(units->files, source)[i];
        if (include->line.follows_define && include->name != NONE)
            return true;
    }
    return false;
}

static Obstacle obstacle_in(const Units *units, const TranslationUnit *unit,
                            const TranslationUnit *first)
{
    const Invocation *invocation = unit->invocation;
    if (unit->has_precompiled)
        return OBSTACLE_HAS_ONE;
    /* Libtool stays apart where one rule compiles a source twice, with different flags. */
    if (invocation->cache != nullptr ||
        (invocation->parent != NONE &&
         units->invocations->items[invocation->parent].role == ROLE_LIBTOOL))
        return OBSTACLE_LAUNCHER;
    if (unit->options.flags_hash != first->options.flags_hash)
        return OBSTACLE_FLAGS_DIFFER;
    if (unit->forces_header)
        return OBSTACLE_FORCED_HEADER;
    return unit_is_measured(units, unit) ? OBSTACLE_NONE : OBSTACLE_UNSEEN;
}

/* Of several, the first in their order. */
static Obstacle find_users(const Units *units, const Target *target, GPtrArray *users)
{
    Obstacle obstacle = OBSTACLE_COUNT;
    for (guint i = 0; i < target->units->len; i++) {
        TranslationUnit *unit = target->units->pdata[i];
        Obstacle own = obstacle_in(units, unit, target->units->pdata[0]);
        if (own != OBSTACLE_NONE)
            obstacle = MIN(obstacle, own);
        else if (!defines_before_including(units, unit))
            g_ptr_array_add(users, unit);
        else if (!can_skip_sources(target->system))
            obstacle = MIN(obstacle, OBSTACLE_DEFINES);
    }
    if (obstacle != OBSTACLE_COUNT)
        return obstacle;
    return users->len >= FEWEST_PRECOMPILED_USERS ? OBSTACLE_NONE : OBSTACLE_NO_GAIN;
}

static void estimate_saving(Precompilation *each, HeaderChooser *chooser, size_t most_read)
{
    each->choice = header_choice_new(chooser, each->users, most_read);
    double cpu_s = 0;
    each->saved_cpu_s = -each->choice.precompile_s;
    for (guint i = 0; i < each->users->len; i++) {
        cpu_s += ((const TranslationUnit *)each->users->pdata[i])->cpu_s;
        each->saved_cpu_s += each->choice.saved_s[i];
    }
    if (each->saved_cpu_s < fmax(LEAST_SAVED_SHARE * cpu_s, LEAST_SAVED_S))
        each->obstacle = OBSTACLE_NO_GAIN;
}

/* The first compile stands for the making of the header too, and the others wait for that. */
static void add_changes(GArray *changes, const Precompilation *each)
{
    const TranslationUnit *first = each->users->pdata[0];
    for (guint i = 0; i < each->users->len; i++) {
        const TranslationUnit *unit = each->users->pdata[i];
        WorkChange change = {unit->invocation, each->choice.saved_s[i],
                             .after = i > 0 ? first->invocation : nullptr,
                             .prepares_cpu_s = i > 0 ? 0 : each->choice.precompile_s};
        g_array_append_val(changes, change);
    }
}

/* With many cores, the wait for the header can cost more than the shorter compiles save. */
static void replay_alone(Precompilation *each, const Model *model)
{
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(WorkChange));
    add_changes(changes, each);
    each->gain_s = seconds_from_ns(model->profile->recording->run.wall_ns) -
                   model_estimate(model, (Machine){.changes = changes}).wall_s;
    if (each->gain_s < LEAST_REALISED_SHARE * each->saved_cpu_s / model->recorded.cpus)
        each->obstacle = OBSTACLE_NO_WALL_GAIN;
}

static int compare_precompilations(const void *a, const void *b)
{
    const Precompilation *x = a, *y = b;
    return COMPARE(x->obstacle, y->obstacle)
               ?: COMPARE(y->saved_cpu_s, x->saved_cpu_s)
                  ?: COMPARE(y->target->units->len, x->target->units->len);
}

static void replay_largest(GArray *items, const Profile *profile)
{
    g_autoptr(Model) model = nullptr;
    size_t most = has_time_to_gain(profile) ? MOST_REPLAYED_JOBS / profile->graph->job_count : 0;
    g_array_sort(items, compare_precompilations);
    for (size_t i = 0; i < MIN(items->len, most); i++) {
        Precompilation *each = &g_array_index(items, Precompilation, i);
        if (each->obstacle == OBSTACLE_NONE)
            replay_alone(each, model = model ?: model_new(profile));
    }
    g_array_sort(items, compare_precompilations);
}

static void clear_precompilation(void *data)
{
    Precompilation *each = data;
    g_ptr_array_unref(each->users);
    header_choice_clear(&each->choice);
}

Precompilations *precompilations_find(const ParseTimes *times, const Profile *profile)
{
    Precompilations *all = g_new(Precompilations, 1);
    *all = (Precompilations){targets_find(times->units),
                             g_array_new(false, false, sizeof(Precompilation)),
                             .changes = g_array_new(false, false, sizeof(WorkChange))};
    g_array_set_clear_func(all->items, clear_precompilation);
    g_autoptr(HeaderChooser) chooser = header_chooser_new(times);
    for (guint i = 0; i < all->targets->len; i++) {
        const Target *target = &g_array_index(all->targets, Target, i);
        Precompilation each = {target, .users = g_ptr_array_new(), .gain_s = NAN};
        each.obstacle = find_users(times->units, target, each.users);
        size_t share = WANTED_READ_UNITS * target->units->len / times->units->count;
        if (each.obstacle == OBSTACLE_NONE)
            estimate_saving(&each, chooser, MAX(share, FEWEST_READ_UNITS));
        g_array_append_val(all->items, each);
    }
    replay_largest(all->items, profile);
    while (all->suggested_count < all->items->len &&
           precompilation_at(all, all->suggested_count)->obstacle == OBSTACLE_NONE)
        add_changes(all->changes, precompilation_at(all, all->suggested_count++));
    return all;
}

void precompilations_free(Precompilations *all)
{
    g_array_unref(all->items);
    g_array_unref(all->targets);
    g_array_unref(all->changes);
    g_free(all);
}

GArray *precompilation_edits(const Precompilation *precompilation, const Units *units)
{
    const Target *target = precompilation->target;
    g_autoptr(GPtrArray) flags = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) skipped = g_ptr_array_new();
    g_auto(Words) words = {};
    for (guint i = 0; i < target->units->len; i++) {
        const TranslationUnit *unit = target->units->pdata[i];
        const char *source = unit->invocation->inputs[0];
        if (defines_before_including(units, unit)) {
            g_ptr_array_add(skipped, (char *)source);
            continue;
        }
        char *const *argv = compiler_words(&words, units->invocations, unit->invocation);
        for (size_t n = 0; objects->len == 0 && argv[n] != nullptr; n++) {
            if (is_shared_flag(argv, n, source))
                g_ptr_array_add(flags, g_strdup(argv[n]));
        }
        const char *object =
            c_options_parse(argv, source, nullptr).output ?: path_name(unit->invocation->output);
        g_ptr_array_add(objects, unit->invocation->has_libtool ? libtool_object_of(object)
                                                               : g_strdup(object));
    }
    const TranslationUnit *first = target->units->pdata[0];
    if (target->language == LANGUAGE_CXX && first->compiler->precompile_flag != nullptr)
        g_ptr_array_add(flags, g_strdup(first->compiler->precompile_flag));
    return precompiled_header_edits(&(PrecompiledHeader){
        target->system, target->name, target->language, target->has_other_language,
        invocation_directory(units->invocations, first->invocation), precompilation->choice.headers,
        flags, objects, skipped});
}
