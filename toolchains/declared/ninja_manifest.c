#include "toolchains/declared/ninja_manifest.h"

#include <string.h>

#include "base/hash.h"
#include "toolchains/declared/ninja_expander.h"
#include "toolchains/declared/ninja_text.h"

/* Several times what the largest projects have, but for Android's. */
constexpr size_t MAX_MANIFEST_BYTES = 512 << 20;
enum { MAX_FILES = 200'000, MAX_DEPTH = 32 };

typedef struct {
    NinjaManifest *manifest;
    NinjaExpander *expander;
    GArray *recipes;
    int depth; /* of the file that is being read */
    int file_count;
    bool is_dyndep;
} Parser;

/* Statements. Each function gives the place after what it read, or null on an error. */

static const char *read_name(Parser *parser, const char *at, char **name)
{
    const char *end = ninja_skip_name(at);
    *name = expander_keep(parser->expander, at, (size_t)(end - at));
    return end > at ? ninja_skip_blanks(end) : nullptr;
}

static const char *read_binding(Parser *parser, const char *at, bool expands, NinjaBinding *binding)
{
    char *name;
    at = read_name(parser, ninja_skip_blanks(at), &name);
    if (at == nullptr || *at != '=')
        return nullptr;
    at = ninja_skip_blanks(at + 1);
    const char *end = expands ? expand_text(parser->expander, at, false) : ninja_skip_text(at);
    if (end == nullptr)
        return nullptr;
    const GString *text = parser->expander->text;
    *binding =
        (NinjaBinding){name, expands ? expander_keep(parser->expander, text->str, text->len)
                                     : expander_keep(parser->expander, at, (size_t)(end - at))};
    return end;
}

/* The indented lines after a statement's first, which are added to the expander's bindings. */
static const char *read_block(Parser *parser, const char *at, bool expands)
{
    while (at != nullptr && *(at = ninja_skip_empty_lines(at)) == ' ') {
        NinjaBinding binding = {};
        at = read_binding(parser, at, expands, &binding);
        g_array_append_val(parser->expander->bindings, binding);
    }
    return at;
}

/* A rule or a pool: a name and a block. */
static const char *read_table(Parser *parser, const char *at, bool expands, char **name,
                              GHashTable *table)
{
    guint first = parser->expander->bindings->len;
    at = read_block(parser, read_name(parser, at, name), expands);
    for (guint i = first; at != nullptr && i < parser->expander->bindings->len; i++) {
        const NinjaBinding *binding = &g_array_index(parser->expander->bindings, NinjaBinding, i);
        g_hash_table_insert(table, (char *)binding->name, (char *)binding->value);
    }
    g_array_set_size(parser->expander->bindings, first);
    return at;
}

static const char *read_rule(Parser *parser, const char *at, const NinjaScope *scope)
{
    char *name;
    g_autoptr(GHashTable) rule = g_hash_table_new(g_str_hash, g_str_equal);
    at = read_table(parser, at, false, &name, rule);
    if (at == nullptr || g_hash_table_contains(scope->rules, name))
        return nullptr;
    g_hash_table_insert(scope->rules, name, g_steal_pointer(&rule));
    return at;
}

static bool add_pool(NinjaManifest *manifest, const char *name, int64_t depth)
{
    if (g_hash_table_contains(manifest->pools, name))
        return false;
    char *kept = g_string_chunk_insert(manifest->texts, name);
    NinjaPool pool = {kept, (int32_t)CLAMP(depth, 0, INT32_MAX)};
    return g_hash_table_insert(manifest->pools, kept, g_memdup2(&pool, sizeof pool));
}

static const char *read_pool(Parser *parser, const char *at)
{
    char *name;
    g_autoptr(GHashTable) pool = g_hash_table_new(g_str_hash, g_str_equal);
    at = read_table(parser, at, true, &name, pool);
    int64_t depth = g_ascii_strtoll(g_hash_table_lookup(pool, "depth") ?: "", nullptr, 10);
    return at != nullptr && add_pool(parser->manifest, name, depth) ? at : nullptr;
}

/* Of the path in the expander's text. */
static NinjaNode *find_node(Parser *parser)
{
    GString *path = parser->expander->text;
    ninja_canonicalize(path);
    NinjaNode *node = g_hash_table_lookup(parser->manifest->nodes, path->str);
    if (node == nullptr) {
        node = g_malloc0(sizeof *node + path->len + 1);
        memcpy(node->path, path->str, path->len);
        g_hash_table_insert(parser->manifest->nodes, node->path, node);
        parser->expander->kept_bytes += path->len;
    }
    return node;
}

/* Reads the paths after `mark`, if that comes next. */
static const char *read_paths(Parser *parser, const char *at, const char *mark, GPtrArray *nodes)
{
    if (at == nullptr || !g_str_has_prefix(at, mark))
        return at;
    at = ninja_skip_blanks(at + strlen(mark));
    while (strchr(":|\r\n", *at) == nullptr) {
        if ((at = expand_text(parser->expander, at, true)) == nullptr)
            return nullptr;
        g_ptr_array_add(nodes, find_node(parser));
        at = ninja_skip_blanks(at);
    }
    return at;
}

/* A build statement's first line, into recipe->edge. */
static const char *read_edge_line(Parser *parser, const char *at, NinjaRecipe *recipe, char **rule)
{
    NinjaEdge *edge = recipe->edge;
    at = read_paths(parser, at, "", edge->outputs);
    recipe->explicit_outputs = edge->outputs->len;
    at = read_paths(parser, at, "|", edge->outputs);
    if (at == nullptr || *at != ':' || edge->outputs->len == 0)
        return nullptr;
    at = read_paths(parser, read_name(parser, ninja_skip_blanks(at + 1), rule), "", edge->inputs);
    recipe->explicit_inputs = edge->inputs->len;
    if (at != nullptr && !g_str_has_prefix(at, "||") && !g_str_has_prefix(at, "|@"))
        at = read_paths(parser, at, "|", edge->inputs);
    edge->order_only_start = edge->inputs->len;
    at = read_paths(parser, at, "||", edge->inputs);
    edge->order_only_end = edge->inputs->len;
    return at;
}

/* A dyndep file names an edge by an output, and gives it more. */
static bool extend_edge(const NinjaEdge *more)
{
    NinjaEdge *edge = ((NinjaNode *)more->outputs->pdata[0])->maker;
    for (guint i = 1; edge != nullptr && i < more->outputs->len; i++) {
        ((NinjaNode *)more->outputs->pdata[i])->maker = edge;
        g_ptr_array_add(edge->outputs, more->outputs->pdata[i]);
    }
    if (edge != nullptr)
        g_ptr_array_extend(edge->inputs, more->inputs, nullptr, nullptr);
    return edge != nullptr;
}

static bool add_edge(Parser *parser, NinjaRecipe recipe, const char *rule)
{
    NinjaEdge *edge = recipe.edge;
    for (guint i = 0; i < edge->outputs->len; i++) {
        NinjaNode *output = edge->outputs->pdata[i];
        output->maker = output->maker ?: edge;
    }
    for (const NinjaScope *at = recipe.scope; recipe.rule == nullptr && at != nullptr;
         at = at->parent)
        recipe.rule = g_hash_table_lookup(at->rules, rule);
    edge->is_phony = recipe.rule == nullptr;
    if (edge->is_phony)
        return strcmp(rule, "phony") == 0;
    g_array_append_val(parser->recipes, recipe);
    parser->expander->within = recipe;
    if (!expand_variable(parser->expander, "pool"))
        return false;
    edge->pool = g_hash_table_lookup(parser->manifest->pools, parser->expander->text->str);
    if (!expand_variable(parser->expander, "dyndep"))
        return false;
    edge->dyndep = parser->expander->text->len > 0 ? find_node(parser) : nullptr;
    if (!parser->manifest->uses_deps_log && expand_variable(parser->expander, "deps"))
        parser->manifest->uses_deps_log = parser->expander->text->len > 0;
    return true;
}

static void edge_free(NinjaEdge *edge)
{
    g_ptr_array_unref(edge->outputs);
    g_ptr_array_unref(edge->inputs);
    g_free(edge);
}

static const char *read_edge(Parser *parser, const char *at, const NinjaScope *scope)
{
    /* The paths may use the variables that follow them. */
    guint first = parser->expander->bindings->len;
    const char *end = read_block(parser, ninja_skip_text(at), true);
    if (end == nullptr)
        return nullptr;
    GPtrArray *edges = parser->manifest->edges;
    NinjaEdge *edge = g_new(NinjaEdge, 1);
    *edge =
        (NinjaEdge){edges->len, .outputs = g_ptr_array_sized_new(1), .inputs = g_ptr_array_new()};
    NinjaRecipe recipe = {edge, scope, .first_binding = first,
                          .binding_count = parser->expander->bindings->len - first};
    parser->expander->within = recipe;
    char *rule = nullptr;
    bool is_valid = read_edge_line(parser, at, &recipe, &rule) != nullptr &&
                    (parser->is_dyndep ? extend_edge(edge) : add_edge(parser, recipe, rule));
    if (parser->is_dyndep)
        edge_free(edge);
    else
        g_ptr_array_add(edges, edge);
    return is_valid ? end : nullptr;
}

static bool read_file(Parser *parser, const char *name, const NinjaScope *scope);

static const char *read_statement(Parser *parser, const char *start, const NinjaScope *scope)
{
    char *word;
    const char *at = read_name(parser, start, &word);
    parser->expander->within = (NinjaRecipe){.scope = scope};
    if (at == nullptr)
        return nullptr;
    if (strcmp(word, "build") == 0)
        return read_edge(parser, at, scope);
    if (strcmp(word, "rule") == 0)
        return read_rule(parser, at, scope);
    if (strcmp(word, "pool") == 0)
        return read_pool(parser, at);
    if (strcmp(word, "default") == 0)
        return ninja_skip_text(at);
    if (strcmp(word, "include") == 0 || strcmp(word, "subninja") == 0) {
        at = expand_text(parser->expander, at, true);
        scope = *word == 's' ? expander_add_scope(parser->expander, scope) : scope;
        return at != nullptr && read_file(parser, parser->expander->text->str, scope) ? at
                                                                                      : nullptr;
    }
    NinjaBinding binding;
    at = read_binding(parser, start, true, &binding);
    if (at != nullptr)
        g_hash_table_insert(scope->variables, (char *)binding.name, (char *)binding.value);
    return at;
}

static bool read_file(Parser *parser, const char *name, const NinjaScope *scope)
{
    const Driver *driver = parser->expander->driver;
    GArray *files = parser->manifest->files;
    if (parser->depth == MAX_DEPTH || parser->file_count++ == MAX_FILES ||
        driver->ops->must_stop(driver))
        return false;
    g_autofree char *path = driver_path(driver, name);
    if (!parser->is_dyndep) {
        /* Taken first, so that a change while it is read shows. */
        NinjaFile file = {g_string_chunk_insert(parser->manifest->texts, path),
                          driver->ops->stamp_file(driver, path)};
        g_array_append_val(files, file);
    }
    g_autofree char *text = driver->ops->read_file(
        driver, path, MAX_MANIFEST_BYTES - parser->expander->read_bytes, nullptr);
    const char *at = text;
    parser->expander->read_bytes += strlen(text ?: "");
    parser->depth++;
    while (at != nullptr && *(at = ninja_skip_empty_lines(at)) != '\0')
        at = read_statement(parser, at, scope);
    parser->depth--;
    return at != nullptr;
}

uint64_t ninja_hash_command(const char *command)
{
    uint64_t hash = HASH_START;
    for (const char *at = command; *at != '\0'; at++) {
        if (*at != ' ' && *at != '"' && *at != '\'' && *at != '\\')
            hash = hash_number(hash, (unsigned char)*at);
    }
    return hash;
}

/* For the edge whose command is the expander's text. */
static bool find_depfile(Parser *parser)
{
    NinjaExpander *expander = parser->expander;
    NinjaEdge *edge = expander->within.edge;
    const char *command = expander->text->str;
    if (strstr(command, " -MD") || strstr(command, " -MMD") || strstr(command, "-Wl,--dependency"))
        return true;
    if (!expand_variable(expander, "depfile"))
        return false;
    edge->depfile = expander->text->len > 0 ? find_node(parser) : nullptr;
    edge->logs_depfile =
        edge->depfile && expand_variable(expander, "deps") && expander->text->len > 0;
    return true;
}

static bool hash_commands(Parser *parser)
{
    for (guint i = 0; i < parser->recipes->len; i++) {
        parser->expander->within = g_array_index(parser->recipes, NinjaRecipe, i);
        if (!expand_variable(parser->expander, "command"))
            return false;
        parser->expander->within.edge->command_hash =
            ninja_hash_command(parser->expander->text->str);
        if (!find_depfile(parser))
            return false;
    }
    return true;
}

static bool parse(NinjaManifest *manifest, const Driver *driver, const char *name, bool is_dyndep)
{
    g_auto(NinjaExpander) expander = expander_new(driver);
    g_autoptr(GArray) recipes = g_array_new(false, false, sizeof(NinjaRecipe));
    Parser parser = {manifest, &expander, recipes, .is_dyndep = is_dyndep};
    g_string_assign(expander.text, name);
    manifest->top_file = manifest->top_file ?: find_node(&parser);
    const NinjaScope *top = expander_add_scope(&expander, nullptr);
    if (!read_file(&parser, name, top))
        return false;
    g_autofree char *log = g_build_filename(g_hash_table_lookup(top->variables, "builddir") ?: "",
                                            ".ninja_deps", nullptr);
    manifest->deps_log = manifest->deps_log ?: g_string_chunk_insert(manifest->texts, log);
    return hash_commands(&parser);
}

NinjaManifest *ninja_manifest_read(const Driver *driver, const char *name)
{
    NinjaManifest *manifest = g_new(NinjaManifest, 1);
    *manifest = (NinjaManifest){
        .edges = g_ptr_array_new_with_free_func((GDestroyNotify)edge_free),
        .files = g_array_new(false, false, sizeof(NinjaFile)),
        .nodes = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free),
        .pools = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free),
        .texts = g_string_chunk_new(4 << 10),
    };
    add_pool(manifest, "console", 1);
    manifest->is_valid = parse(manifest, driver, name, false);
    return manifest;
}

bool ninja_manifest_add_dyndep(NinjaManifest *manifest, const Driver *driver, NinjaNode *file)
{
    if (file->dyndep_state == DYNDEP_UNREAD)
        file->dyndep_state =
            parse(manifest, driver, file->path, true) ? DYNDEP_READ : DYNDEP_UNREADABLE;
    return file->dyndep_state == DYNDEP_READ;
}

void ninja_manifest_free(NinjaManifest *manifest)
{
    g_ptr_array_unref(manifest->edges);
    g_array_unref(manifest->files);
    g_hash_table_unref(manifest->nodes);
    g_hash_table_unref(manifest->pools);
    g_string_chunk_free(manifest->texts);
    g_free(manifest);
}
