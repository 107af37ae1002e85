/* Builds the tree from libyaml's events, where its depth and size can still be limited. */
#include "cli/yaml.h"

#include <stdio.h>
#include <string.h>
#include <yaml.h>

#include "base/error.h"
#include "cli/yaml_errors.h"

/* Real files have a few kilobytes and five levels. libyaml is quadratic in the depth. */
constexpr int LARGEST_FILE_BYTES = 1 << 20;
constexpr int MOST_LEVELS = 16;
/* Merge keys can multiply the values of a small file. */
constexpr int MOST_VALUES = 200000;

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

typedef struct {
    yaml_parser_t parser;
    YamlFile *file;
    const char *path;
    GString *bytes;
    GHashTable *anchors;
    size_t merge_budget; /* how many more values merge keys may copy */
} Loader;

static void loader_clear(Loader *loader)
{
    yaml_parser_delete(&loader->parser);
    g_string_free(loader->bytes, TRUE);
    g_hash_table_unref(loader->anchors);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loader, loader_clear)

static void node_free(void *data)
{
    YamlNode *node = data;
    g_ptr_array_unref(node->children);
    g_free(node);
}

void yaml_file_free(YamlFile *file)
{
    if (file == nullptr)
        return;
    g_ptr_array_unref(file->nodes);
    g_string_chunk_free(file->storage);
    g_free(file);
}

static bool read_bytes(const char *path, GString *bytes, GError **error)
{
    FILE *stream = fopen(path, "re");
    if (stream == nullptr)
        return fail_errno(error, "cannot read %s", path);
    g_string_set_size(bytes, LARGEST_FILE_BYTES + 1);
    g_string_truncate(bytes, fread(bytes->str, 1, bytes->len, stream));
    bool read = !ferror(stream) || fail_errno(error, "cannot read %s", path);
    fclose(stream);
    if (read && bytes->len > LARGEST_FILE_BYTES)
        return fail(error, "%s: is larger than 1 MiB, so it is not a file of settings", path);
    return read;
}

static bool next_event(Loader *loader, yaml_event_t *event, GError **error)
{
    yaml_event_delete(event);
    return yaml_parser_parse(&loader->parser, event) ||
           yaml_fail_to_parse(&loader->parser, loader->path, loader->bytes, error);
}

static YamlNode *node_new(Loader *loader, NodeKind kind, const yaml_event_t *event)
{
    YamlNode *node = g_new(YamlNode, 1);
    *node = (YamlNode){.kind = kind,
                       .path = loader->path,
                       .line = (int)event->start_mark.line + 1,
                       .children = g_ptr_array_new()};
    g_ptr_array_add(loader->file->nodes, node);
    return node;
}

static YamlNode *read_scalar(Loader *loader, const yaml_event_t *event)
{
    static const char *const NULLS[] = {"", "~", "null", "Null", "NULL", nullptr};
    const char *text = (const char *)event->data.scalar.value;
    bool empty = event->data.scalar.plain_implicit && g_strv_contains(NULLS, text);
    YamlNode *node = node_new(loader, empty ? NODE_EMPTY : NODE_TEXT, event);
    node->text = empty ? nullptr : g_string_chunk_insert(loader->file->storage, text);
    return node;
}

/* An anchor is known only once its node is whole, so no node can contain itself. */
static YamlNode *read_alias(Loader *loader, const yaml_event_t *event, GError **error)
{
    const char *name = (const char *)event->data.alias.anchor;
    const YamlNode *anchored = g_hash_table_lookup(loader->anchors, name);
    YamlNode *node = node_new(loader, NODE_EMPTY, event);
    if (anchored == nullptr) {
        yaml_fail(node, error, "there is no anchor '&%s'; quote text that starts with '*'", name);
        return nullptr;
    }
    node->kind = anchored->kind;
    node->text = anchored->text;
    g_ptr_array_unref(node->children);
    node->children = g_ptr_array_ref(anchored->children);
    return node;
}

static bool merge_map(YamlNode *map, GHashTable *keys, const YamlNode *source, size_t *budget,
                      GError **error)
{
    if (source->kind != NODE_MAP)
        return yaml_fail(source, error, "'<<' merges only maps");
    if (source->children->len > *budget)
        return yaml_fail(source, error, "merging gives more than %d values", MOST_VALUES);
    *budget -= source->children->len;
    for (guint i = 0; i < source->children->len; i++) {
        YamlNode *value = source->children->pdata[i];
        if (g_hash_table_insert(keys, (char *)value->key, value))
            g_ptr_array_add(map->children, value);
    }
    return true;
}

/* Turns children that alternate between key and value into values that know their key. */
static bool pair_children(Loader *loader, YamlNode *map, GError **error)
{
    g_autoptr(GPtrArray) flat = g_steal_pointer(&map->children);
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    const YamlNode *merged = nullptr;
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
        if (strcmp(key->text, "<<") == 0)
            merged = value;
        else
            g_ptr_array_add(map->children, value);
    }
    if (merged == nullptr || merged->kind != NODE_LIST)
        return merged == nullptr || merge_map(map, keys, merged, &loader->merge_budget, error);
    for (guint i = 0; i < merged->children->len; i++) {
        if (!merge_map(map, keys, merged->children->pdata[i], &loader->merge_budget, error))
            return false;
    }
    return true;
}

static YamlNode *read_node(Loader *loader, const yaml_event_t *event, int level, GError **error);

static bool read_children(Loader *loader, YamlNode *node, int level, GError **error)
{
    if (level >= MOST_LEVELS)
        return yaml_fail(node, error, "is nested more than %d levels deep", MOST_LEVELS);
    g_auto(yaml_event_t) event = {};
    while (next_event(loader, &event, error)) {
        if (event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT)
            return node->kind == NODE_LIST || pair_children(loader, node, error);
        YamlNode *child = read_node(loader, &event, level + 1, error);
        if (child == nullptr)
            return false;
        g_ptr_array_add(node->children, child);
    }
    return false;
}

static YamlNode *read_node(Loader *loader, const yaml_event_t *event, int level, GError **error)
{
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(loader, event, error);
    YamlNode *node = nullptr;
    const yaml_char_t *anchor = nullptr;
    if (event->type == YAML_SCALAR_EVENT) {
        node = read_scalar(loader, event);
        anchor = event->data.scalar.anchor;
        const char *fault =
            event->data.scalar.plain_implicit ? yaml_pasting_fault(node->text ?: "") : nullptr;
        if (fault != nullptr) {
            yaml_fail(node, error, "%s", fault);
            return nullptr;
        }
    } else {
        bool list = event->type == YAML_SEQUENCE_START_EVENT;
        node = node_new(loader, list ? NODE_LIST : NODE_MAP, event);
        anchor = list ? event->data.sequence_start.anchor : event->data.mapping_start.anchor;
        if (!read_children(loader, node, level, error))
            return nullptr;
    }
    if (anchor != nullptr)
        g_hash_table_insert(loader->anchors, g_strdup((const char *)anchor), node);
    return node;
}

static bool read_documents(Loader *loader, GError **error)
{
    g_auto(yaml_event_t) event = {};
    YamlFile *file = loader->file;
    file->root = node_new(loader, NODE_EMPTY, &event);
    while (next_event(loader, &event, error)) {
        if (event.type == YAML_STREAM_END_EVENT)
            return true;
        if (event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const YamlNode *root =
            next_event(loader, &event, error) ? read_node(loader, &event, 0, error) : nullptr;
        if (root == nullptr)
            return false;
        if (root->kind == NODE_EMPTY)
            continue;
        if (file->root->kind != NODE_EMPTY)
            return yaml_fail(root, error, "a second document starts here; remove the '---'");
        file->root = root;
    }
    return false;
}

YamlFile *yaml_file_load(const char *path, GError **error)
{
    g_autoptr(YamlFile) file = g_new0(YamlFile, 1);
    file->nodes = g_ptr_array_new_with_free_func(node_free);
    file->storage = g_string_chunk_new(1024);
    g_auto(Loader) loader = {
        .file = file,
        .path = g_string_chunk_insert(file->storage, path),
        .bytes = g_string_new(nullptr),
        .anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
        .merge_budget = MOST_VALUES,
    };
    yaml_parser_initialize(&loader.parser);
    if (!read_bytes(path, loader.bytes, error))
        return nullptr;
    yaml_parser_set_input_string(&loader.parser, (const unsigned char *)loader.bytes->str,
                                 loader.bytes->len);
    return read_documents(&loader, error) ? g_steal_pointer(&file) : nullptr;
}
