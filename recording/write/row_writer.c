#include "recording/write/row_writer.h"

#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/paths.h"
#include "recording/model/words.h"
#include "toolchains/include_line.h"
#include "toolchains/schedulers.h"

/* Scripts run the same short command again and again. So the latest are kept as they were stored.
 */
enum { RECENT_COMMANDS = 64, MOST_RECENT_COMMAND_BYTES = 4096 };

typedef struct {
    uint64_t hash; /* of its words, and of how many secrets were known */
    GArray *indices;
} RecentCommand;

struct RowWriter {
    Store *store;
    Secrets *secrets;
    FileWriter *files;
    size_t secrets_at_start; /* how many were known when the first text was stored */
    GString *text;
    GArray *command;
    GArray *expanded;
    GArray *build_command;
    RecentCommand recent[RECENT_COMMANDS];
    MakeFlags make; /* from the latest environment */
};

/* Masks writer->text, and returns it. Bytes that are not UTF-8 become \xNN, so that two such file
 * names stay distinct. */
static const char *make_safe(RowWriter *writer, void (*mask)(Secrets *, GString *))
{
    GString *text = writer->text;
    mask(writer->secrets, text);
    if (g_utf8_validate_len(text->str, text->len, nullptr))
        return text->str;
    g_autofree char *raw = g_strdup(text->str);
    g_string_truncate(text, 0);
    const char *at = raw;
    for (const char *bad; !g_utf8_validate(at, -1, &bad); at = bad + 1)
        g_string_append_printf(g_string_append_len(text, at, bad - at), "\\x%02X", (uint8_t)*bad);
    return g_string_append(text, at)->str;
}

static void append_word(GString *text, const char *word)
{
    for (const char *end; (end = strchr(word, WORD_END)) != nullptr; word = end + 1)
        g_string_append(g_string_append_len(text, word, end - word), "\\x1F");
    g_string_append_c(g_string_append(text, word), WORD_END);
}

/* As an argument of a program that nothing is known about. */
static const char *mask_path(void *data, const char *path)
{
    RowWriter *writer = data;
    g_string_truncate(writer->text, 0);
    append_word(writer->text, "program");
    append_word(writer->text, path);
    make_safe(writer, secrets_mask_command);
    return strchr(g_string_truncate(writer->text, writer->text->len - 1)->str, WORD_END) + 1;
}

RowWriter *row_writer_new(Store *store)
{
    RowWriter writer = {.store = store,
                        .secrets = secrets_new(),
                        .text = g_string_new(nullptr),
                        .command = g_array_new(false, false, sizeof(uint32_t)),
                        .expanded = g_array_new(false, false, sizeof(uint32_t)),
                        .build_command = g_array_new(false, false, sizeof(uint32_t)),
                        .make = NO_MAKEFLAGS};
    for (char **variable = environ; *variable != nullptr; variable++)
        secrets_learn(writer.secrets, *variable);
    writer.secrets_at_start = secrets_count(writer.secrets);
    RowWriter *kept = g_memdup2(&writer, sizeof writer);
    kept->files = file_writer_new(store, mask_path, kept);
    return kept;
}

void row_writer_free(RowWriter *writer)
{
    file_writer_free(writer->files);
    secrets_free(writer->secrets);
    g_string_free(writer->text, true);
    g_array_unref(writer->command);
    g_array_unref(writer->expanded);
    g_array_unref(writer->build_command);
    for (size_t i = 0; i < RECENT_COMMANDS; i++)
        g_clear_pointer(&writer->recent[i].indices, g_array_unref);
    g_free(writer);
}

static Command store_words(RowWriter *writer, Strings words, GArray *indices)
{
    if (words.size == 0)
        return (Command){};
    g_string_truncate(writer->text, 0);
    for (size_t at = 0; at < words.size; at += strlen(words.data + at) + 1)
        append_word(writer->text, words.data + at);
    make_safe(writer, secrets_mask_command);
    return store_command(writer->store, writer->text, indices);
}

static Command store_arguments(RowWriter *writer, Strings words)
{
    if (words.size > MOST_RECENT_COMMAND_BYTES)
        return store_words(writer, words, writer->command);
    uint64_t hash =
        hash_bytes(hash_number(HASH_START, secrets_count(writer->secrets)), words.data, words.size);
    RecentCommand *recent = &writer->recent[hash % RECENT_COMMANDS];
    if (recent->hash == hash)
        return (Command){(const uint32_t *)recent->indices->data, recent->indices->len};
    *recent = (RecentCommand){hash, recent->indices ?: g_array_new(false, false, sizeof(uint32_t))};
    return store_words(writer, words, g_array_set_size(recent->indices, 0));
}

static void read_environment(RowWriter *writer, Strings environment)
{
    writer->make = NO_MAKEFLAGS;
    secrets_learn_all(writer->secrets, environment.data, environment.size);
    for (size_t at = 0; at < environment.size; at += strlen(environment.data + at) + 1)
        makeflags_read(environment.data + at, &writer->make);
}

void row_writer_exec(RowWriter *writer, const RawExec *raw)
{
    if (!raw->same_environment)
        read_environment(writer, raw->environment);
    Exec exec = {
        .process = raw->process,
        .time_ns = raw->time_ns,
        .command = store_arguments(writer, raw->arguments),
        .expanded = store_words(writer, raw->expanded, writer->expanded),
        .truncated = raw->truncated,
        .jobs = writer->make.slots,
        .jobserver = writer->make.jobserver,
        .cache = raw->cache,
        .prior_peak_rss_bytes = raw->prior_peak_rss_bytes ?: UNKNOWN,
        .prior_cpu_ns = raw->prior_cpu_ns ?: UNKNOWN,
    };
    g_string_assign(writer->text, raw->directory.data);
    exec.directory = make_safe(writer, secrets_mask_known);
    store_insert(writer->store, TABLE_EXEC, &exec);
}

void row_writer_files(RowWriter *writer, const RawFiles *raw)
{
    file_writer_add(writer->files, raw);
}

static uint32_t store_include(RowWriter *writer, const char *text)
{
    IncludeLine line = include_line_parse(text);
    g_autofree char *name = g_strndup(line.name, line.name_length);
    line.name = mask_path(writer, name);
    line.name_length = strlen(line.name);
    g_autoptr(GString) masked = g_string_new(nullptr);
    include_line_append(masked, &line);
    return store_fragment(writer->store, masked->str);
}

void row_writer_input(RowWriter *writer, const RawInput *raw)
{
    GArray *lines = g_array_set_size(writer->command, 0);
    for (size_t at = 0; at < raw->includes.size; at += strlen(raw->includes.data + at) + 1)
        g_array_append_vals(lines, &(uint32_t){store_include(writer, raw->includes.data + at)}, 1);
    Input row = raw->row;
    row.includes = (Command){(const uint32_t *)lines->data, lines->len};
    g_autofree char *found_as =
        row.found_as != nullptr ? g_strdup(mask_path(writer, row.found_as)) : nullptr;
    row.found_as = found_as;
    const char *path = mask_path(writer, raw->path);
    g_autoptr(GString) directory = g_string_new(nullptr);
    row.file.directory = path_parent(directory, path);
    row.file.name = path_name(path);
    row.file.modified_unix_us = MIN(row.file.modified_unix_us, MAX_FIGURE);
    store_insert(writer->store, TABLE_INPUT, &row);
    if (raw->gives_figures)
        file_writer_set_figures(writer->files, raw->path, &row.file);
}

/* A rule is the user's own pattern, and "password: .*" would not survive masking. */
static bool needs_masking(TableId table, const Column *column)
{
    return column->type == COLUMN_TEXT && table != TABLE_STAGE_RULE;
}

/* The key may say that the value is a secret, so the two are read together. */
static void store_label(RowWriter *writer, const Label *label)
{
    g_string_printf(writer->text, "%s=%s", label->key, label->value);
    g_auto(GStrv) parts = g_strsplit(make_safe(writer, secrets_mask_text), "=", 2);
    store_insert(writer->store, TABLE_LABEL, &(Label){parts[0], parts[1] ?: SECRET_MASK});
}

void row_writer_row(RowWriter *writer, TableId table, const void *row)
{
    if (table == TABLE_LABEL) {
        store_label(writer, row);
        return;
    }
    g_autofree void *safe = g_memdup2(row, TABLES[table].row_size);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (const Column *column = TABLES[table].columns; column->name != nullptr; column++) {
        char **text = &COLUMN_IN(safe, column, char *);
        if (!needs_masking(table, column) || *text == nullptr)
            continue;
        g_string_assign(writer->text, *text);
        *text = g_strdup(table == TABLE_HEADER_TIME
                             ? mask_path(writer, *text)
                             : make_safe(writer, table == TABLE_BLIND_SPOT ? secrets_mask_text
                                                                           : secrets_mask_known));
        g_ptr_array_add(texts, *text);
    }
    store_insert(writer->store, table, safe);
}

Command row_writer_build_command(RowWriter *writer, char *const *argv)
{
    g_autoptr(GString) words = g_string_new(nullptr);
    for (; *argv != nullptr; argv++)
        g_string_append_len(words, *argv, (gssize)strlen(*argv) + 1);
    return store_words(writer, (Strings){words->str, words->len}, writer->build_command);
}

void row_writer_finish(RowWriter *writer)
{
    if (secrets_count(writer->secrets) == writer->secrets_at_start)
        return;
    for (TableId table = 0; table < TABLE_COUNT; table++) {
        for (const Column *column = TABLES[table].columns; column->name != nullptr; column++) {
            if (needs_masking(table, column))
                store_mask_again(writer->store, table, column->name, writer->secrets);
        }
    }
}
