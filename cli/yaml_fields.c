/* Reads the nodes of a YAML tree into typed members. */
#include "cli/yaml.h"

#include <string.h>

#include "base/error.h"

bool yaml_fail(const YamlNode *node, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, "%s:%d: %s", node->path, node->line, cause);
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

static bool fail_unknown_key(const YamlNode *value, const YamlField *fields, GError **error)
{
    g_autoptr(GString) known = g_string_new(nullptr);
    for (const YamlField *field = fields; field->key != nullptr; field++)
        g_string_append_printf(known, "%s%s", field == fields ? "" : ", ", field->key);
    return yaml_fail(value, error, "unknown key '%s'; the keys here are %s", value->key,
                     known->str);
}

bool yaml_read_fields(const YamlNode *map, const YamlField *fields, void *target, GError **error)
{
    if (!yaml_expect(map, NODE_MAP, error))
        return false;
    for (guint i = 0; i < map->children->len; i++) {
        const YamlNode *value = map->children->pdata[i];
        const YamlField *field = fields;
        while (field->key != nullptr && strcmp(field->key, value->key) != 0)
            field++;
        if (field->key == nullptr)
            return fail_unknown_key(value, fields, error);
        if (!field->read(value, (char *)target + field->offset, error))
            return false;
    }
    return true;
}

bool yaml_as_text(const YamlNode *node, void *target, GError **error)
{
    *(const char **)target = node->text;
    return yaml_expect(node, NODE_TEXT, error);
}
