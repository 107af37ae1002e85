#include "report/format/limits.h"

#include "base/interned.h"
#include "base/paths.h"
#include "report/analysis/labels.h"
#include "report/format/units.h"

static const Invocation *invocation_numbered(const Profile *profile, int32_t index)
{
    return &profile->invocations->items[index];
}

/* Whether its steps are the lines of a recipe, or the commands of one of those. */
static bool is_recipe(const Profile *profile, int32_t script)
{
    const Invocation *owner = invocation_numbered(profile, script);
    return owner->role == ROLE_BUILD_TOOL ||
           (owner->role == ROLE_SHELL && !owner->has_script && owner->parent != NONE &&
            invocation_numbered(profile, owner->parent)->role == ROLE_BUILD_TOOL);
}

char *describe_driver(const Profile *profile, const Pool *pool)
{
    const Invocation *driver = invocation_numbered(profile, pool->invocation);
    if (pool->source == SLOTS_SCRIPT && driver->has_script)
        return g_strdup(path_name(invocation_file(driver)));
    if (pool->source == SLOTS_SCRIPT && driver->role == ROLE_SHELL &&
        is_recipe(profile, pool->invocation))
        return g_strdup("one recipe");
    const Invocation *script = script_above(profile->invocations, pool->invocation);
    if (pool->is_inner && script != nullptr &&
        (pool->outer == NONE ||
         script > invocation_numbered(profile, profile->graph->pools[pool->outer].invocation)))
        return g_strdup_printf("%s in %s", driver->tool, path_name(invocation_file(script)));
    g_autofree char *stage = stage_path(stage_of(profile->stages, driver));
    if (pool->outer != NONE && !g_str_equal(stage, TOP_STAGE))
        return g_strdup_printf("%s in %s", driver->tool, stage);
    return g_strconcat(pool->is_inner ? "the inner " : "", driver->tool, nullptr);
}

static const char *script_name(const Profile *profile, const Cap *script)
{
    const Invocation *owner = invocation_numbered(profile, script->invocation);
    if (is_recipe(profile, script->invocation))
        return "one recipe";
    return owner->has_script ? path_name(invocation_file(owner)) : owner->tool;
}

static Shown show_at_a_time(int32_t slots)
{
    return slots == 1 ? show("one job at a time") : show("%d jobs at a time", slots);
}

char *describe_setting(const Pool *pool, int32_t slots)
{
    const char *option = pool->scheduler != nullptr ? pool->scheduler->option : "-j";
    if (pool->setting == nullptr)
        return g_strdup_printf("%s%d", option, slots);
    if (pool->setting_is_guess)
        return g_strdup_printf("%s%d (perhaps set by %s)", option, slots, pool->setting);
    /* A variable may hold the option itself. */
    const char *equals = g_str_has_suffix(pool->setting, option) ? "" : "=";
    return g_strdup_printf("%s%s%d", pool->setting, equals, slots);
}

char *describe_slots(const Profile *profile, const Pool *pool, int64_t others_alike)
{
    g_autofree char *driver = describe_driver(profile, pool);
    g_autofree char *setting = describe_setting(pool, pool->slots);
    GString *text = g_string_new(driver);
    if (pool->lost_jobserver)
        g_string_append(text, " lost the jobserver and ran one job at a time");
    else if (pool->source == SLOTS_SERIAL)
        g_string_append(text, " had no -j and ran one job at a time");
    else if (pool->source == SLOTS_SCRIPT)
        g_string_append(text, " started independent jobs one by one");
    else if (pool->source == SLOTS_GIVEN)
        g_string_append_printf(text, " ran with %s", setting);
    else
        g_string_append_printf(text, " ran %s", show_at_a_time(pool->slots).text);
    if (others_alike > 0)
        g_string_append_printf(text, " (and %s more like it)", show_exact(others_alike).text);
    return g_string_free(text, false);
}

/* A lock that was only seen in use has no file to be called by. */
static char *describe_lock(const Cap *lock)
{
    return g_path_is_absolute(lock->name) ? g_strconcat("the lock ", path_name(lock->name), nullptr)
                                          : g_strdup("a file lock");
}

char *describe_limit(const Profile *profile, Limiter limit)
{
    const Cap *cap = limit.cap;
    if (cap == nullptr)
        return describe_slots(profile, limit.pool, 0);
    if (cap->kind == CAP_LOCK) {
        g_autofree char *lock = describe_lock(cap);
        return g_strdup_printf("its jobs took turns at %s", lock);
    }
    if (cap->kind == CAP_SCRIPT)
        return g_strdup_printf("%s started independent %s one by one", script_name(profile, cap),
                               cap->name != nullptr ? "jobs" : "builds");
    if (cap->kind == CAP_SERVER)
        return g_strdup_printf("its jobs waited for %s", cap->name);
    if (cap->kind == CAP_UNSEEN)
        return g_strdup_printf("%s ran independent jobs one at a time. That points to a limit such "
                               "as %s, or to prerequisites that they never open",
                               invocation_numbered(profile, cap->invocation)->tool, cap->name);
    const char *before = cap->kind == CAP_POOL   ? "the pool "
                         : cap->kind == CAP_LOAD ? "the load limit "
                                                 : "";
    return g_strdup_printf("%s%s held %s to %s", before, cap->name,
                           invocation_numbered(profile, cap->invocation)->tool,
                           show_at_a_time(cap->slots).text);
}

static char *describe_raised_pool(const Profile *profile, const Pool *pool, int32_t slots)
{
    const char *tool = invocation_numbered(profile, pool->invocation)->tool;
    g_autofree char *driver = describe_driver(profile, pool);
    g_autofree char *setting = describe_setting(pool, slots);
    if (pool->lost_jobserver)
        return g_strdup_printf("the jobserver for %s", driver);
    if (pool->setting != nullptr && !pool->setting_is_guess)
        return g_steal_pointer(&setting);
    if (pool->scheduler != nullptr && pool->is_inner)
        return g_strdup_printf("%s for %s", setting, driver);
    if (pool->scheduler != nullptr)
        return g_strdup_printf("%s %s", tool, setting);
    if (pool->source != SLOTS_SCRIPT)
        return g_strdup_printf("%d job%s in %s", slots, plural(slots), tool);
    return g_strdup_printf("%d jobs at once in %s", slots, driver);
}

char *describe_raised_limit(const Profile *profile, Limiter limit, int32_t slots)
{
    const Cap *cap = limit.cap;
    if (cap == nullptr)
        return describe_raised_pool(profile, limit.pool, slots);
    if (cap->kind == CAP_SCRIPT && is_recipe(profile, cap->invocation))
        return g_strdup_printf("a target for each %s", cap->name ?: "sub-build");
    if (cap->kind == CAP_SCRIPT)
        return g_strdup_printf("%d %s at once in %s", slots,
                               cap->name != nullptr ? "jobs" : "builds", script_name(profile, cap));
    if (cap->kind == CAP_POOL)
        return g_strdup_printf("a depth of %d for the pool %s", slots, cap->name);
    if (cap->kind == CAP_LOCK) {
        g_autofree char *lock = describe_lock(cap);
        return g_strdup_printf("jobs that do not share %s", lock);
    }
    return g_strdup_printf("%s without %s", invocation_numbered(profile, cap->invocation)->tool,
                           cap->name);
}

const char *limit_remark(const Profile *profile, Limiter limit)
{
    const Pool *pool = limit.pool;
    if (limit.cap != nullptr && limit.cap->kind == CAP_UNSEEN)
        return "or whatever else keeps its jobs apart";
    if (limit.cap != nullptr && limit.cap->kind == CAP_SCRIPT &&
        is_recipe(profile, limit.cap->invocation))
        return "one recipe runs them one by one";
    if (is_scripted(limit))
        return "they ran one by one";
    if (pool == nullptr || !pool->is_inner || pool->source != SLOTS_GIVEN ||
        pool->setting != nullptr)
        return "no new hardware";
    if (pool->slots == SLOTS_UNLIMITED)
        return "it is given no limit there";
    return intern_printf("it is given %s%d there", pool->scheduler->option, pool->slots);
}
