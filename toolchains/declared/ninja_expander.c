#include "toolchains/declared/ninja_expander.h"

#include <string.h>

#include "toolchains/declared/ninja_text.h"

/* A rule's variables may refer to each other in a cycle. */
enum { MAX_NESTING = 64 };
/* Variables can double a text on each line. What is kept, and what is expanded on the way, may only
 * be so many times the manifest's size, beyond what any small one gets. */
enum { KEPT_PER_BYTE = 4, EXPANDED_PER_BYTE = 1000, FREE_BYTES = 16 << 20 };
/* About a millisecond's work. */
constexpr size_t STOP_CHECK_BYTES = 256 << 10;

/* Counts work, and gives false once there has been too much. `pending` is being expanded. */
static bool charge(NinjaExpander *expander, size_t bytes, const GString *pending)
{
    expander->expanded_bytes += bytes + 1;
    if (expander->expanded_bytes - expander->checked_bytes > STOP_CHECK_BYTES) {
        expander->checked_bytes = expander->expanded_bytes;
        if (expander->driver->ops->must_stop(expander->driver))
            return false;
    }
    return expander->kept_bytes + pending->len <
               FREE_BYTES + KEPT_PER_BYTE * expander->read_bytes &&
           expander->expanded_bytes < FREE_BYTES + EXPANDED_PER_BYTE * expander->read_bytes;
}

static GString *assign(GString *out, const char *text, size_t length)
{
    return g_string_append_len(g_string_truncate(out, 0), text, (gssize)length);
}

char *expander_keep(NinjaExpander *expander, const char *start, size_t length)
{
    const GString *text = assign(expander->name, start, length);
    char *kept = g_hash_table_lookup(expander->known_texts, text->str);
    if (kept == nullptr) {
        kept = g_string_chunk_insert_len(expander->texts, text->str, (gssize)text->len);
        g_hash_table_add(expander->known_texts, kept);
        expander->kept_bytes += text->len;
    }
    return kept;
}

/* Ninja quotes them, but quotes are no part of a command's hash. */
static void append_paths(GString *out, const GPtrArray *nodes, guint count, char separator)
{
    for (guint i = 0; i < count; i++) {
        if (i > 0)
            g_string_append_c(out, separator);
        g_string_append(out, ((NinjaNode *)nodes->pdata[i])->path);
    }
}

static const char *edge_value(NinjaExpander *expander, const char *name)
{
    const NinjaRecipe *recipe = &expander->within;
    expander->expanded_bytes += recipe->binding_count;
    for (guint i = recipe->binding_count; i-- > 0;) {
        const NinjaBinding *binding =
            &g_array_index(expander->bindings, NinjaBinding, recipe->first_binding + i);
        if (strcmp(binding->name, name) == 0)
            return binding->value;
    }
    return nullptr;
}

static bool look_up(void *data, const char *text, size_t length, GString *out)
{
    NinjaExpander *expander = data;
    const NinjaRecipe *recipe = &expander->within;
    const char *name = assign(expander->name, text, length)->str,
               *value = edge_value(expander, name);
    const char *of_rule =
        recipe->rule != nullptr ? g_hash_table_lookup(recipe->rule, name) : nullptr;
    size_t before = out->len;
    if (recipe->rule != nullptr && (strcmp(name, "in") == 0 || strcmp(name, "in_newline") == 0)) {
        append_paths(out, recipe->edge->inputs, recipe->explicit_inputs, name[2] ? '\n' : ' ');
    } else if (recipe->rule != nullptr && strcmp(name, "out") == 0) {
        append_paths(out, recipe->edge->outputs, recipe->explicit_outputs, ' ');
    } else if (value == nullptr && of_rule != nullptr) {
        if (++expander->nesting > MAX_NESTING ||
            ninja_expand(of_rule, false, look_up, expander, out) == nullptr)
            return false;
        expander->nesting--;
    } else {
        for (const NinjaScope *at = recipe->scope; value == nullptr && at != nullptr;
             at = at->parent)
            value = g_hash_table_lookup(at->variables, name);
        g_string_append(out, value ?: "");
    }
    return charge(expander, out->len - before + length, out);
}

const char *expand_text(NinjaExpander *expander, const char *at, bool is_path)
{
    at = ninja_expand(at, is_path, look_up, expander, g_string_truncate(expander->text, 0));
    return at != nullptr && charge(expander, expander->text->len, expander->text) ? at : nullptr;
}

bool expand_variable(NinjaExpander *expander, const char *name)
{
    return look_up(expander, name, strlen(name), g_string_truncate(expander->text, 0));
}

static void scope_free(NinjaScope *scope)
{
    g_hash_table_unref(scope->variables);
    g_hash_table_unref(scope->rules);
    g_free(scope);
}

NinjaScope *expander_add_scope(NinjaExpander *expander, const NinjaScope *parent)
{
    NinjaScope *scope = g_new(NinjaScope, 1);
    *scope = (NinjaScope){parent, g_hash_table_new(g_str_hash, g_str_equal),
                          g_hash_table_new_full(g_str_hash, g_str_equal, nullptr,
                                                (GDestroyNotify)g_hash_table_unref)};
    g_ptr_array_add(expander->scopes, scope);
    return scope;
}

NinjaExpander expander_new(const Driver *driver)
{
    return (NinjaExpander){.driver = driver,
                           .scopes = g_ptr_array_new_with_free_func((GDestroyNotify)scope_free),
                           .bindings = g_array_new(false, false, sizeof(NinjaBinding)),
                           .text = g_string_new(nullptr),
                           .texts = g_string_chunk_new(64 << 10),
                           .known_texts = g_hash_table_new(g_str_hash, g_str_equal),
                           .name = g_string_new(nullptr)};
}

void expander_clear(NinjaExpander *expander)
{
    g_ptr_array_unref(expander->scopes);
    g_array_unref(expander->bindings);
    g_string_free(expander->text, true);
    g_string_chunk_free(expander->texts);
    g_hash_table_unref(expander->known_texts);
    g_string_free(expander->name, true);
}
