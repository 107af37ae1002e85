#include "cli/config.h"

#include "cli/quantity.h"

/* Aliases can multiply the limits of a small file. */
constexpr int MAX_LIMITS = 10000;

static bool read_rule_field(const YamlNode *node, StageRule *rule, GError **error)
{
    static const char *const KEYS[] = {"name", "command", "directory"};
    const char **fields[] = {&rule->name, &rule->command, &rule->directory};
    int key = yaml_key_index(node, KEYS, G_N_ELEMENTS(KEYS), error);
    if (key < 0 || !yaml_expect(node, NODE_TEXT, error))
        return false;
    if (*node->text == '\0')
        return yaml_fail(node, error, "%s: is empty", node->key);
    *fields[key] = node->text;
    if (fields[key] != &rule->command)
        return true;
    g_autoptr(GRegex) regex = g_regex_new(node->text, 0, 0, error);
    return regex != nullptr || yaml_blame(node, error);
}

static bool read_stage_rule(const YamlNode *map, StageRule *rule, GError **error)
{
    if (!yaml_expect(map, NODE_MAP, error))
        return false;
    for (guint i = 0; i < map->children->len; i++) {
        if (!read_rule_field(map->children->pdata[i], rule, error))
            return false;
    }
    if (rule->name == nullptr)
        return yaml_fail(map, error, "this stage has no 'name'");
    if (rule->command == nullptr && rule->directory == nullptr)
        return yaml_fail(map, error, "stage '%s' needs a 'command' or a 'directory'", rule->name);
    return true;
}

static bool read_stage_rules(const YamlNode *list, Config *config, GError **error)
{
    if (!yaml_expect(list, NODE_LIST, error))
        return false;
    if (list->children->len > MOST_STAGE_RULES)
        return yaml_fail(list, error, "there are more than %d stage rules", MOST_STAGE_RULES);
    StageRule *rules = g_new0(StageRule, list->children->len);
    config->rules = (StageRules){rules, list->children->len};
    for (size_t i = 0, bytes = 0; i < config->rules.count; i++) {
        if (!read_stage_rule(list->children->pdata[i], &rules[i], error))
            return false;
        bytes += stage_rule_bytes(&rules[i]);
        if (bytes > MOST_STAGE_RULE_BYTES)
            return yaml_fail(
                list, error,
                "with their aliases written out, the stage rules have more than %d MiB",
                MOST_STAGE_RULE_BYTES >> 20);
    }
    return true;
}

static bool parse_value(const char *text, Unit unit, int64_t *value, GError **error)
{
    if (unit == UNIT_COUNT)
        return g_ascii_string_to_signed(text, 10, 0, (int64_t)LARGEST_FIGURE, value, error);
    return unit == UNIT_NS ? parse_duration(text, value, error) : parse_size(text, value, error);
}

/* In the functions below, `limit` holds what the enclosing keys have said of the limits within. */
static bool read_limit(const YamlNode *node, Limit limit, GArray *limits, GError **error)
{
    if (limits->len >= MAX_LIMITS)
        return yaml_fail(node, error, "there are more than %d limits", MAX_LIMITS);
    if (!yaml_expect(node, NODE_TEXT, error))
        return false;
    bool parsed = limit_is_on_growth(&limit)
                      ? parse_percentage(node->text, &limit.growth, error)
                      : parse_value(node->text, METRICS[limit.metric].unit, &limit.most, error);
    g_array_append_val(limits, limit);
    return parsed || yaml_blame(node, error);
}

/* A map of limits has a key for most metrics, and then perhaps these. */
enum { KEY_STAGES = METRIC_COUNT, KEY_INVOCATION, KEY_REGRESSION, KEY_COUNT };

static int limit_key_index(const YamlNode *node, Limit limit, GError **error)
{
    const char *keys[KEY_COUNT] = {};
    for (MetricId metric = 0; metric < METRIC_COUNT; metric++)
        keys[metric] = budget_key(metric, limit.scope);
    if (limit.scope == SCOPE_BUILD) {
        keys[KEY_STAGES] = "stages";
        keys[KEY_INVOCATION] = "invocation";
        keys[KEY_REGRESSION] = limit_is_on_growth(&limit) ? nullptr : "regression";
    }
    return yaml_key_index(node, keys, KEY_COUNT, error);
}

static bool read_limits(const YamlNode *map, Limit limit, GArray *limits, GError **error)
{
    bool read = yaml_expect(map, NODE_MAP, error);
    for (guint i = 0; read && i < map->children->len; i++) {
        const YamlNode *node = map->children->pdata[i];
        Limit inner = limit;
        /* Directly under 'stages', the keys are the stages' names. */
        if (limit.scope == SCOPE_STAGE && limit.stage == nullptr) {
            inner.stage = node->key;
            read = read_limits(node, inner, limits, error);
            continue;
        }
        int key = limit_key_index(node, limit, error);
        if (key < 0)
            return false;
        if (key < METRIC_COUNT)
            inner.metric = key;
        else if (key == KEY_REGRESSION)
            inner.most = UNKNOWN;
        else
            inner.scope = key == KEY_STAGES ? SCOPE_STAGE : SCOPE_INVOCATION;
        read = key < METRIC_COUNT ? read_limit(node, inner, limits, error)
                                  : read_limits(node, inner, limits, error);
    }
    return read;
}

static bool read_section(const YamlNode *node, Config *config, GError **error)
{
    static const char *const SECTIONS[] = {"stages", "budget"};
    const Limit whole_build = {.scope = SCOPE_BUILD};
    if (g_str_equal(node->key, "stages"))
        return read_stage_rules(node, config, error);
    /* A limit that has lost its 'budget:' is a likelier mistake than a misspelling. */
    if (limit_key_index(node, whole_build, nullptr) >= 0)
        return yaml_fail(node, error, "put '%s' under 'budget:'", node->key);
    return yaml_key_index(node, SECTIONS, G_N_ELEMENTS(SECTIONS), error) >= 0 &&
           read_limits(node, whole_build, config->limits, error);
}

Config *config_load(const char *path, GError **error)
{
    g_autoptr(Config) config = g_new0(Config, 1);
    config->limits = g_array_new(false, false, sizeof(Limit));
    if (path == nullptr)
        return g_steal_pointer(&config);
    config->file = yaml_file_load(path, error);
    bool read = config->file != nullptr && yaml_expect(config->file->root, NODE_MAP, error);
    for (guint i = 0; read && i < config->file->root->children->len; i++)
        read = read_section(config->file->root->children->pdata[i], config, error);
    return read ? g_steal_pointer(&config) : nullptr;
}

const StageRules *config_rules(const Config *config)
{
    return config->file != nullptr ? &config->rules : nullptr;
}

void config_free(Config *config)
{
    g_free((void *)config->rules.items);
    g_array_unref(config->limits);
    g_clear_pointer(&config->file, yaml_file_free);
    g_free(config);
}
