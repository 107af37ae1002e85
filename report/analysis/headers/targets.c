#include "report/analysis/headers/targets.h"

#include <string.h>

#include "base/paths.h"
#include "toolchains/build_names.h"
#include "toolchains/precompiled_headers.h"

/* Shells and wrappers, between a compile and its build tool. */
constexpr int MOST_RECIPE_LEVELS = 4;

static size_t count_objects(const Invocation *link)
{
    size_t count = 0;
    for (uint32_t i = 0; i < link->input_count; i++)
        count += strcmp(path_extension(link->inputs[i]), "o") == 0;
    return count;
}

/* A new table from the address of each object's path to the first link or archive that took it.
 * Programs of one object are left out, so that a folder of those counts as one target. */
static GHashTable *find_products(const Invocations *invocations)
{
    GHashTable *products = g_hash_table_new(nullptr, nullptr);
    for (size_t i = invocations->count; i-- > 0;) {
        const Invocation *each = &invocations->items[i];
        bool is_product = (each->kind == KIND_LINK || each->kind == KIND_ARCHIVE) &&
                          each->output != nullptr && count_objects(each) > 1;
        for (uint32_t n = 0; is_product && n < each->input_count; n++)
            g_hash_table_insert(products, (char *)each->inputs[n], (char *)each->output);
    }
    return products;
}

static BuildSystem system_of(const Invocations *invocations, const Invocation *compile)
{
    const Invocation *driver = build_tool_above(invocations, compile, MOST_RECIPE_LEVELS);
    return build_system_of(driver->tool ?: "", compile->output);
}

/* Sets `key` to what all of its target's compiles have in common, and returns a new name for that.
 * Where no path names a target, it is what one makefile compiles for one library or program. */
static char *name_target(GString *key, BuildSystem system, const char *object, const char *product,
                         const char *directory)
{
    size_t length = 0;
    char *name = target_of_object(system, object, &length);
    if (name != nullptr) {
        g_string_append_len(g_string_truncate(key, 0), object, (gssize)length);
        return name;
    }
    g_string_printf(key, "%s\n%s", directory, product ?: "");
    g_autofree char *stem = product != nullptr ? product_name(product) : nullptr;
    return g_strdup(stem != nullptr && *stem != '\0' ? stem : path_name(directory));
}

static void clear_target(void *data)
{
    Target *target = data;
    g_free(target->name);
    g_ptr_array_unref(target->units);
}

/* Null where there is none yet. */
static Target *look_up(GArray *targets, GHashTable *indices, GString *key, Language language)
{
    key->str[key->len - 1] = language == LANGUAGE_C ? 'c' : '+';
    size_t index = GPOINTER_TO_SIZE(g_hash_table_lookup(indices, key->str));
    return index > 0 ? &g_array_index(targets, Target, index - 1) : nullptr;
}

GArray *targets_find(const Units *units)
{
    GArray *targets = g_array_new(false, false, sizeof(Target));
    g_array_set_clear_func(targets, clear_target);
    g_autoptr(GHashTable) products = find_products(units->invocations);
    g_autoptr(GHashTable) indices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GString) key = g_string_new("");
    for (TranslationUnit *unit = units->items; unit < units->items + units->count; unit++) {
        const char *object = unit->invocation->output;
        if (object == nullptr || !unit->options.only_compiles)
            continue;
        BuildSystem system = system_of(units->invocations, unit->invocation);
        Language language = unit->options.language;
        g_autofree char *name =
            name_target(key, system, object, g_hash_table_lookup(products, object),
                        invocation_directory(units->invocations, unit->invocation));
        g_string_append_c(key, ' '); /* for the language */
        if (look_up(targets, indices, key, language) == nullptr) {
            Target added = {g_steal_pointer(&name), system, language, .units = g_ptr_array_new()};
            g_hash_table_insert(indices, g_strdup(key->str), GSIZE_TO_POINTER(targets->len + 1));
            Target *other =
                look_up(targets, indices, key, language == LANGUAGE_C ? LANGUAGE_CXX : LANGUAGE_C);
            if (other != nullptr)
                added.has_other_language = other->has_other_language = true;
            g_array_append_val(targets, added);
        }
        g_ptr_array_add(look_up(targets, indices, key, language)->units, unit);
    }
    return targets;
}
