/* Builds the tree from libyaml's events, because its own loader limits neither depth nor work. */
#include "cli/yaml.h"

#include <stdio.h>
#include <string.h>
#include <yaml.h>

#include "base/error.h"
#include "cli/yaml_errors.h"

/* Real files have a few kilobytes and five levels. libyaml is quadratic in the depth. */
constexpr int MAX_YAML_BYTES = 1 << 20;
constexpr int MAX_YAML_LEVELS = 16;
/* Merge keys can multiply the values of a small file. */
constexpr int MAX_MERGED_VALUES = 200000;

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event; /* the latest */
    YamlFile *file;
    const char *path;
    GString *bytes;
    GHashTable *anchors;
    size_t merged_values;
} TreeBuilder;

static void node_free(void *data)
{
    YamlNode *node = data;
    g_ptr_array_unref(node->children);
    g_free(node);
}

void yaml_file_free(YamlFile *file)
{
    g_ptr_array_unref(file->nodes);
    g_string_chunk_free(file->storage);
    g_free(file);
}

static bool read_bytes(const char *path, GString *bytes, GError **error)
{
    FILE *stream = fopen(path, "re");
    if (stream == nullptr)
        return fail_errno(error, "cannot read %s", path);
    g_string_set_size(bytes, MAX_YAML_BYTES + 1);
    g_string_truncate(bytes, fread(bytes->str, 1, bytes->len, stream));
    bool read = !ferror(stream) || fail_errno(error, "cannot read %s", path);
    fclose(stream);
    if (read && bytes->len > MAX_YAML_BYTES)
        return fail(error, "%s: is larger than 1 MiB, so it is not a file of settings", path);
    return read;
}

static bool next_event(TreeBuilder *builder, GError **error)
{
    yaml_event_delete(&builder->event);
    return yaml_parser_parse(&builder->parser, &builder->event) ||
           yaml_fail_to_parse(&builder->parser, builder->path, builder->bytes, error);
}

/* An empty one, on the line of the latest event. */
static YamlNode *node_new(TreeBuilder *builder)
{
    YamlNode *node = g_new(YamlNode, 1);
    *node = (YamlNode){.path = builder->path,
                       .line = (int)builder->event.start_mark.line + 1,
                       .children = g_ptr_array_new()};
    g_ptr_array_add(builder->file->nodes, node);
    return node;
}

static bool read_scalar(TreeBuilder *builder, YamlNode *node, GError **error)
{
    static const char *const NULLS[] = {"", "~", "null", "Null", "NULL", nullptr};
    const char *text = (const char *)builder->event.data.scalar.value;
    bool is_unquoted = builder->event.data.scalar.plain_implicit;
    if (is_unquoted && g_strv_contains(NULLS, text))
        return true;
    node->kind = NODE_TEXT;
    node->text = g_string_chunk_insert(builder->file->storage, text);
    const char *fault = is_unquoted ? yaml_pasting_fault(text) : nullptr;
    return fault == nullptr || yaml_fail(node, error, "%s", fault);
}

/* An anchor is known only once its node is whole, so no node can contain itself. */
static bool read_alias(TreeBuilder *builder, YamlNode *node, const char *name, GError **error)
{
    const YamlNode *anchored = g_hash_table_lookup(builder->anchors, name);
    if (anchored == nullptr)
        return yaml_fail(node, error, "there is no anchor '&%s'; quote text that starts with '*'",
                         name);
    node->kind = anchored->kind;
    node->text = anchored->text;
    g_ptr_array_unref(node->children);
    node->children = g_ptr_array_ref(anchored->children);
    return true;
}

/* Adds the values of `source` whose keys `map` lacks. */
static bool merge_map(TreeBuilder *builder, YamlNode *map, GHashTable *keys, const YamlNode *source,
                      GError **error)
{
    if (source->kind != NODE_MAP)
        return yaml_fail(source, error, "'<<' merges only maps");
    builder->merged_values += source->children->len;
    if (builder->merged_values > MAX_MERGED_VALUES)
        return yaml_fail(source, error, "merging gives more than %d values", MAX_MERGED_VALUES);
    for (guint i = 0; i < source->children->len; i++) {
        YamlNode *value = source->children->pdata[i];
        if (g_hash_table_insert(keys, (char *)value->key, value))
            g_ptr_array_add(map->children, value);
    }
    return true;
}

/* Turns children that alternate between key and value into values that know their key. */
static bool pair_children(TreeBuilder *builder, YamlNode *map, GError **error)
{
    g_autoptr(GPtrArray) flat = g_steal_pointer(&map->children);
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    map->children = g_ptr_array_new();
    for (guint i = 0; i + 1 < flat->len; i += 2) {
        const YamlNode *key = flat->pdata[i];
        YamlNode *value = flat->pdata[i + 1];
        if (key->kind != NODE_TEXT)
            return yaml_fail(key, error, "a key must be plain text");
        const YamlNode *earlier = g_hash_table_lookup(keys, key->text);
        if (earlier != nullptr)
            return yaml_fail(key, error, "'%s' was already given on line %d", key->text,
                             earlier->line);
        value->key = key->text;
        value->line = key->line;
        g_hash_table_insert(keys, (char *)key->text, value);
        if (!g_str_equal(key->text, "<<"))
            g_ptr_array_add(map->children, value);
    }
    const YamlNode *merged = g_hash_table_lookup(keys, "<<");
    if (merged == nullptr || merged->kind != NODE_LIST)
        return merged == nullptr || merge_map(builder, map, keys, merged, error);
    for (guint i = 0; i < merged->children->len; i++) {
        if (!merge_map(builder, map, keys, merged->children->pdata[i], error))
            return false;
    }
    return true;
}

static bool read_node(TreeBuilder *builder, YamlNode *node, int level, GError **error);

static bool read_children(TreeBuilder *builder, YamlNode *node, int level, GError **error)
{
    const yaml_event_t *event = &builder->event;
    node->kind = event->type == YAML_SEQUENCE_START_EVENT ? NODE_LIST : NODE_MAP;
    if (level >= MAX_YAML_LEVELS)
        return yaml_fail(node, error, "is nested more than %d levels deep", MAX_YAML_LEVELS);
    while (next_event(builder, error)) {
        if (event->type == YAML_SEQUENCE_END_EVENT || event->type == YAML_MAPPING_END_EVENT)
            return node->kind == NODE_LIST || pair_children(builder, node, error);
        YamlNode *child = node_new(builder);
        g_ptr_array_add(node->children, child);
        if (!read_node(builder, child, level + 1, error))
            return false;
    }
    return false;
}

static bool read_node(TreeBuilder *builder, YamlNode *node, int level, GError **error)
{
    /* Each kind of event that starts a node has the anchor as its first member. */
    g_autofree char *anchor = g_strdup((const char *)builder->event.data.alias.anchor);
    if (builder->event.type == YAML_ALIAS_EVENT)
        return read_alias(builder, node, anchor, error);
    bool read = builder->event.type == YAML_SCALAR_EVENT
                    ? read_scalar(builder, node, error)
                    : read_children(builder, node, level, error);
    if (anchor != nullptr)
        g_hash_table_insert(builder->anchors, g_steal_pointer(&anchor), node);
    return read;
}

/* Empty documents are skipped, since a stray "---" makes one. */
static bool read_documents(TreeBuilder *builder, GError **error)
{
    yaml_parser_set_input_string(&builder->parser, (const unsigned char *)builder->bytes->str,
                                 builder->bytes->len);
    YamlFile *file = builder->file;
    file->root = node_new(builder);
    while (next_event(builder, error)) {
        if (builder->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (builder->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        YamlNode *root = next_event(builder, error) ? node_new(builder) : nullptr;
        if (root == nullptr || !read_node(builder, root, 0, error))
            return false;
        if (file->root->kind == NODE_EMPTY)
            file->root = root;
        else if (root->kind != NODE_EMPTY)
            return yaml_fail(root, error, "a second document starts here; remove the '---'");
    }
    return false;
}

YamlFile *yaml_file_load(const char *path, GError **error)
{
    g_autoptr(YamlFile) file = g_new0(YamlFile, 1);
    file->nodes = g_ptr_array_new_with_free_func(node_free);
    file->storage = g_string_chunk_new(1024);
    g_autoptr(GString) bytes = g_string_new(nullptr);
    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    TreeBuilder builder = {.file = file, .bytes = bytes, .anchors = anchors};
    builder.path = g_string_chunk_insert(file->storage, path);
    yaml_parser_initialize(&builder.parser);
    bool read = read_bytes(path, bytes, error) && read_documents(&builder, error);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    return read ? g_steal_pointer(&file) : nullptr;
}

bool yaml_fail(const YamlNode *node, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, "%s:%d: %s", node->path, node->line, cause);
}

bool yaml_blame(const YamlNode *node, GError **error)
{
    g_prefix_error(error, "%s:%d: %s: ", node->path, node->line, node->key);
    return false;
}

bool yaml_expect(const YamlNode *node, NodeKind kind, GError **error)
{
    static const char *const KIND_WORDS[] = {
        [NODE_EMPTY] = "nothing",
        [NODE_TEXT] = "a single value",
        [NODE_LIST] = "a list ('- item')",
        [NODE_MAP] = "keys with values ('key: value')",
    };
    if (node->kind == kind || (node->kind == NODE_EMPTY && kind != NODE_TEXT))
        return true;
    if (kind == NODE_MAP && node->kind == NODE_TEXT && strchr(node->text, ':') != nullptr)
        return yaml_fail(node, error, "put a space after the ':' in '%s'", node->text);
    return yaml_fail(node, error, "%s%sexpected %s, but found %s", node->key ?: "",
                     node->key != nullptr ? ": " : "", KIND_WORDS[kind], KIND_WORDS[node->kind]);
}

int yaml_key_index(const YamlNode *node, const char *const *keys, int count, GError **error)
{
    g_autoptr(GString) known = g_string_new(nullptr);
    for (int i = 0; i < count; i++) {
        if (g_strcmp0(keys[i], node->key) == 0)
            return i;
        if (keys[i] != nullptr)
            g_string_append_printf(known, "%s%s", known->len > 0 ? ", " : "", keys[i]);
    }
    yaml_fail(node, error, "unknown key '%s'; the keys here are %s", node->key, known->str);
    return -1;
}
