#include "toolchains/declared/ninja_manifest.h"

#include <string.h>

#include "base/hash.h"
#include "toolchains/declared/ninja_text.h"

/* Several times what the largest projects have, but for Android's. */
constexpr size_t MAX_MANIFEST_BYTES = 512 << 20;
enum { MAX_FILES = 200'000, MAX_NESTING = 32 };
/* Variables can double a text on each line. What is kept, and what is expanded on the way, may only
 * be so many times the manifest's size, beyond what any small one gets. */
enum { KEPT_PER_BYTE = 4, EXPANDED_PER_BYTE = 1000, FREE_BYTES = 16 << 20 };
/* About a millisecond's work. */
constexpr size_t STOP_CHECK_BYTES = 256 << 10;

typedef struct Scope {
    const struct Scope *parent;
    GHashTable *variables;
    GHashTable *rules; /* each a table of unexpanded text */
} Scope;

typedef struct {
    const char *name;
    const char *value;
} Binding;

/* What an edge's command is made from. It is expanded only at the end, because it takes the last
 * values of the files' variables. */
typedef struct {
    NinjaEdge *edge;
    const Scope *scope;
    GHashTable *rule; /* null for phony */
    guint first_binding, binding_count;
    guint explicit_outputs, explicit_inputs;
} Recipe;

typedef struct {
    const Driver *driver;
    NinjaManifest *manifest;
    GPtrArray *scopes;
    GArray *recipes;
    GArray *bindings;
    GStringChunk *texts; /* names and values, each once */
    GHashTable *known_texts;
    GString *name, *text;
    Recipe within; /* where variables are looked up; has only a scope outside an edge */
    int nesting;   /* of files, and then of a rule's variables */
    int file_count;
    bool is_dyndep;
    size_t read_bytes, kept_bytes, expanded_bytes, checked_bytes;
} Parser;

/* Counts work, and gives false once there has been too much. `pending` is being expanded. */
static bool charge(Parser *parser, size_t bytes, const GString *pending)
{
    parser->expanded_bytes += bytes + 1;
    if (parser->expanded_bytes - parser->checked_bytes > STOP_CHECK_BYTES) {
        parser->checked_bytes = parser->expanded_bytes;
        if (parser->driver->ops->must_stop(parser->driver))
            return false;
    }
    return parser->kept_bytes + pending->len < FREE_BYTES + KEPT_PER_BYTE * parser->read_bytes &&
           parser->expanded_bytes < FREE_BYTES + EXPANDED_PER_BYTE * parser->read_bytes;
}

static char *keep(Parser *parser, const GString *text)
{
    char *kept = g_hash_table_lookup(parser->known_texts, text->str);
    if (kept == nullptr) {
        kept = g_string_chunk_insert_len(parser->texts, text->str, (gssize)text->len);
        g_hash_table_add(parser->known_texts, kept);
        parser->kept_bytes += text->len;
    }
    return kept;
}

static GString *assign(GString *out, const char *text, size_t length)
{
    return g_string_append_len(g_string_truncate(out, 0), text, (gssize)length);
}

/* Variables. */

/* Ninja quotes them, but quotes are no part of a command's hash. */
static void append_paths(GString *out, const GPtrArray *nodes, guint count, char separator)
{
    for (guint i = 0; i < count; i++) {
        if (i > 0)
            g_string_append_c(out, separator);
        g_string_append(out, ((NinjaNode *)nodes->pdata[i])->path);
    }
}

static const char *edge_value(Parser *parser, const char *name)
{
    const Recipe *recipe = &parser->within;
    parser->expanded_bytes += recipe->binding_count;
    for (guint i = recipe->binding_count; i-- > 0;) {
        const Binding *binding =
            &g_array_index(parser->bindings, Binding, recipe->first_binding + i);
        if (strcmp(binding->name, name) == 0)
            return binding->value;
    }
    return nullptr;
}

static bool look_up(void *data, const char *text, size_t length, GString *out)
{
    Parser *parser = data;
    const Recipe *recipe = &parser->within;
    const char *name = assign(parser->name, text, length)->str, *value = edge_value(parser, name);
    const char *of_rule =
        recipe->rule != nullptr ? g_hash_table_lookup(recipe->rule, name) : nullptr;
    size_t before = out->len;
    if (recipe->rule != nullptr && (strcmp(name, "in") == 0 || strcmp(name, "in_newline") == 0)) {
        append_paths(out, recipe->edge->inputs, recipe->explicit_inputs, name[2] ? '\n' : ' ');
    } else if (recipe->rule != nullptr && strcmp(name, "out") == 0) {
        append_paths(out, recipe->edge->outputs, recipe->explicit_outputs, ' ');
    } else if (value == nullptr && of_rule != nullptr) {
        if (++parser->nesting > 2 * MAX_NESTING ||
            ninja_expand(of_rule, false, look_up, parser, out) == nullptr)
            return false;
        parser->nesting--;
    } else {
        for (const Scope *at = recipe->scope; value == nullptr && at != nullptr; at = at->parent)
            value = g_hash_table_lookup(at->variables, name);
        g_string_append(out, value ?: "");
    }
    return charge(parser, out->len - before + length, out);
}

/* These two leave their result in parser->text. */
static const char *expand(Parser *parser, const char *at, bool is_path)
{
    at = ninja_expand(at, is_path, look_up, parser, g_string_truncate(parser->text, 0));
    return at != nullptr && charge(parser, parser->text->len, parser->text) ? at : nullptr;
}

static bool expand_variable(Parser *parser, const char *name)
{
    return look_up(parser, name, strlen(name), g_string_truncate(parser->text, 0));
}

/* Statements. Each function gives the place after what it read, or null on an error. */

static const char *read_name(Parser *parser, const char *at, char **name)
{
    const char *end = ninja_skip_name(at);
    *name = keep(parser, assign(parser->name, at, (size_t)(end - at)));
    return end > at ? ninja_skip_blanks(end) : nullptr;
}

static const char *read_binding(Parser *parser, const char *at, bool expands, Binding *binding)
{
    char *name;
    at = read_name(parser, ninja_skip_blanks(at), &name);
    if (at == nullptr || *at != '=')
        return nullptr;
    at = ninja_skip_blanks(at + 1);
    const char *end = expands ? expand(parser, at, false) : ninja_skip_text(at);
    if (end == nullptr)
        return nullptr;
    if (!expands)
        assign(parser->text, at, (size_t)(end - at));
    *binding = (Binding){name, keep(parser, parser->text)};
    return end;
}

/* The indented lines after a statement's first, which are added to parser->bindings. */
static const char *read_block(Parser *parser, const char *at, bool expands)
{
    while (at != nullptr && *(at = ninja_skip_empty_lines(at)) == ' ') {
        Binding binding = {};
        at = read_binding(parser, at, expands, &binding);
        g_array_append_val(parser->bindings, binding);
    }
    return at;
}

/* A rule or a pool: a name and a block. */
static const char *read_table(Parser *parser, const char *at, bool expands, char **name,
                              GHashTable *table)
{
    guint first = parser->bindings->len;
    at = read_block(parser, read_name(parser, at, name), expands);
    for (guint i = first; at != nullptr && i < parser->bindings->len; i++) {
        const Binding *binding = &g_array_index(parser->bindings, Binding, i);
        g_hash_table_insert(table, (char *)binding->name, (char *)binding->value);
    }
    g_array_set_size(parser->bindings, first);
    return at;
}

static const char *read_rule(Parser *parser, const char *at, const Scope *scope)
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

/* Of the path in parser->text. */
static NinjaNode *find_node(Parser *parser)
{
    GString *path = parser->text;
    ninja_canonicalize(path);
    NinjaNode *node = g_hash_table_lookup(parser->manifest->nodes, path->str);
    if (node == nullptr) {
        node = g_malloc0(sizeof *node + path->len + 1);
        memcpy(node->path, path->str, path->len);
        g_hash_table_insert(parser->manifest->nodes, node->path, node);
        parser->kept_bytes += path->len;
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
        if ((at = expand(parser, at, true)) == nullptr)
            return nullptr;
        g_ptr_array_add(nodes, find_node(parser));
        at = ninja_skip_blanks(at);
    }
    return at;
}

/* A build statement's first line, into recipe->edge. */
static const char *read_edge_line(Parser *parser, const char *at, Recipe *recipe, char **rule)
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
    return read_paths(parser, at, "||", edge->inputs);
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

static bool add_edge(Parser *parser, Recipe recipe, const char *rule)
{
    NinjaEdge *edge = recipe.edge;
    for (guint i = 0; i < edge->outputs->len; i++) {
        NinjaNode *output = edge->outputs->pdata[i];
        output->maker = output->maker ?: edge;
    }
    for (const Scope *at = recipe.scope; recipe.rule == nullptr && at != nullptr; at = at->parent)
        recipe.rule = g_hash_table_lookup(at->rules, rule);
    edge->is_phony = recipe.rule == nullptr;
    if (edge->is_phony)
        return strcmp(rule, "phony") == 0;
    g_array_append_val(parser->recipes, recipe);
    parser->within = recipe;
    if (!expand_variable(parser, "pool"))
        return false;
    edge->pool = g_hash_table_lookup(parser->manifest->pools, parser->text->str);
    if (!expand_variable(parser, "dyndep"))
        return false;
    edge->dyndep = parser->text->len > 0 ? find_node(parser) : nullptr;
    return true;
}

static void edge_free(NinjaEdge *edge)
{
    g_ptr_array_unref(edge->outputs);
    g_ptr_array_unref(edge->inputs);
    g_free(edge);
}

static const char *read_edge(Parser *parser, const char *at, const Scope *scope)
{
    /* The paths may use the variables that follow them. */
    guint first = parser->bindings->len;
    const char *end = read_block(parser, ninja_skip_text(at), true);
    if (end == nullptr)
        return nullptr;
    GPtrArray *edges = parser->manifest->edges;
    NinjaEdge *edge = g_new(NinjaEdge, 1);
    *edge =
        (NinjaEdge){edges->len, .outputs = g_ptr_array_sized_new(1), .inputs = g_ptr_array_new()};
    Recipe recipe = {edge, scope, .first_binding = first,
                     .binding_count = parser->bindings->len - first};
    parser->within = recipe;
    char *rule = nullptr;
    bool is_valid = read_edge_line(parser, at, &recipe, &rule) != nullptr &&
                    (parser->is_dyndep ? extend_edge(edge) : add_edge(parser, recipe, rule));
    if (parser->is_dyndep)
        edge_free(edge);
    else
        g_ptr_array_add(edges, edge);
    return is_valid ? end : nullptr;
}

static void scope_free(Scope *scope)
{
    g_hash_table_unref(scope->variables);
    g_hash_table_unref(scope->rules);
    g_free(scope);
}

static Scope *add_scope(Parser *parser, const Scope *parent)
{
    Scope *scope = g_new(Scope, 1);
    *scope = (Scope){parent, g_hash_table_new(g_str_hash, g_str_equal),
                     g_hash_table_new_full(g_str_hash, g_str_equal, nullptr,
                                           (GDestroyNotify)g_hash_table_unref)};
    g_ptr_array_add(parser->scopes, scope);
    return scope;
}

static bool read_file(Parser *parser, const char *name, const Scope *scope);

static const char *read_statement(Parser *parser, const char *start, const Scope *scope)
{
    char *word;
    const char *at = read_name(parser, start, &word);
    parser->within = (Recipe){.scope = scope};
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
        at = expand(parser, at, true);
        scope = *word == 's' ? add_scope(parser, scope) : scope;
        return at != nullptr && read_file(parser, parser->text->str, scope) ? at : nullptr;
    }
    Binding binding;
    at = read_binding(parser, start, true, &binding);
    if (at != nullptr)
        g_hash_table_insert(scope->variables, (char *)binding.name, (char *)binding.value);
    return at;
}

static bool read_file(Parser *parser, const char *name, const Scope *scope)
{
    const Driver *driver = parser->driver;
    GArray *files = parser->manifest->files;
    if (parser->nesting == MAX_NESTING || parser->file_count++ == MAX_FILES ||
        driver->ops->must_stop(driver))
        return false;
    g_autofree char *path = driver_path(driver, name);
    if (!parser->is_dyndep) {
        /* Taken first, so that a change while it is read shows. */
        NinjaFile file = {g_string_chunk_insert(parser->manifest->texts, path),
                          driver->ops->stamp_file(driver, path)};
        g_array_append_val(files, file);
    }
    g_autofree char *text =
        driver->ops->read_file(driver, path, MAX_MANIFEST_BYTES - parser->read_bytes, nullptr);
    const char *at = text;
    parser->read_bytes += strlen(text ?: "");
    parser->nesting++;
    while (at != nullptr && *(at = ninja_skip_empty_lines(at)) != '\0')
        at = read_statement(parser, at, scope);
    parser->nesting--;
    return at != nullptr;
}

uint64_t ninja_hash_command(const char *command)
{
    uint64_t hash = HASH_START;
    for (const char *at = command; *at != '\0'; at++) {
        if (*at != ' ' && *at != '"' && *at != '\'' && *at != '\\')
            hash = (hash ^ (unsigned char)*at) * HASH_PRIME;
    }
    return hash;
}

static bool hash_commands(Parser *parser)
{
    for (guint i = 0; i < parser->recipes->len; i++) {
        parser->within = g_array_index(parser->recipes, Recipe, i);
        if (!expand_variable(parser, "command"))
            return false;
        parser->within.edge->command_hash = ninja_hash_command(parser->text->str);
    }
    return true;
}

static bool parse(NinjaManifest *manifest, const Driver *driver, const char *name, bool is_dyndep)
{
    g_autoptr(GPtrArray) scopes = g_ptr_array_new_with_free_func((GDestroyNotify)scope_free);
    g_autoptr(GArray) recipes = g_array_new(false, false, sizeof(Recipe));
    g_autoptr(GArray) bindings = g_array_new(false, false, sizeof(Binding));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(64 << 10);
    g_autoptr(GHashTable) known_texts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) word = g_string_new(nullptr), text = g_string_new(name);
    Parser parser = {driver, manifest,    scopes, recipes, bindings,
                     texts,  known_texts, word,   text,    .is_dyndep = is_dyndep};
    manifest->top_file = manifest->top_file ?: find_node(&parser);
    const Scope *top = add_scope(&parser, nullptr);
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
        .read_dyndeps = g_hash_table_new(nullptr, nullptr),
        .texts = g_string_chunk_new(4 << 10),
    };
    add_pool(manifest, "console", 1);
    manifest->is_valid = parse(manifest, driver, name, false);
    return manifest;
}

bool ninja_manifest_add_dyndep(NinjaManifest *manifest, const Driver *driver, NinjaNode *file)
{
    return !g_hash_table_add(manifest->read_dyndeps, file) ||
           parse(manifest, driver, file->path, true);
}

void ninja_manifest_free(NinjaManifest *manifest)
{
    g_ptr_array_unref(manifest->edges);
    g_array_unref(manifest->files);
    g_hash_table_unref(manifest->nodes);
    g_hash_table_unref(manifest->pools);
    g_hash_table_unref(manifest->read_dyndeps);
    g_string_chunk_free(manifest->texts);
    g_free(manifest);
}
