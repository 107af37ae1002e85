#include "recording/write/row_writer.h"

#include <string.h>
#include <unistd.h>

#include "recording/model/schema.h"
#include "recording/model/words.h"
#include "recording/write/secrets/secrets.h"

struct RowWriter {
    Store *store;
    Secrets *secrets;
    size_t secrets_at_start; /* how many were known when the first text was stored */
    GString *text;
    GArray *command;
    GArray *expanded;
    GArray *build_command;
    int64_t jobs; /* from the latest environment */
    bool jobserver;
};

RowWriter *row_writer_new(Store *store)
{
    RowWriter row_writer = {.store = store,
                            .secrets = secrets_new(),
                            .text = g_string_new(nullptr),
                            .command = g_array_new(false, false, sizeof(uint32_t)),
                            .expanded = g_array_new(false, false, sizeof(uint32_t)),
                            .build_command = g_array_new(false, false, sizeof(uint32_t)),
                            .jobs = UNKNOWN};
    for (char **variable = environ; *variable != nullptr; variable++)
        secrets_learn(row_writer.secrets, *variable);
    row_writer.secrets_at_start = secrets_count(row_writer.secrets);
    return g_memdup2(&row_writer, sizeof row_writer);
}

void row_writer_free(RowWriter *row_writer)
{
    secrets_free(row_writer->secrets);
    g_string_free(row_writer->text, true);
    g_array_unref(row_writer->command);
    g_array_unref(row_writer->expanded);
    g_array_unref(row_writer->build_command);
    g_free(row_writer);
}

/* Bytes that are not UTF-8 become \xNN, so that two such file names stay distinct. */
static void make_safe(RowWriter *row_writer, GString *text, void (*mask)(Secrets *, GString *))
{
    mask(row_writer->secrets, text);
    if (g_utf8_validate_len(text->str, text->len, nullptr))
        return;
    g_autofree char *raw = g_strdup(text->str);
    g_string_truncate(text, 0);
    const char *at = raw;
    for (const char *bad; !g_utf8_validate(at, -1, &bad); at = bad + 1)
        g_string_append_printf(g_string_append_len(text, at, bad - at), "\\x%02X", (uint8_t)*bad);
    g_string_append(text, at);
}

static void append_word(GString *text, const char *word)
{
    for (const char *end; (end = strchr(word, WORD_END)) != nullptr; word = end + 1)
        g_string_append(g_string_append_len(text, word, end - word), "\\x1F");
    g_string_append_c(g_string_append(text, word), WORD_END);
}

static Command store_words(RowWriter *row_writer, Strings words, GArray *indices)
{
    g_string_truncate(row_writer->text, 0);
    for (size_t at = 0; at < words.size; at += strlen(words.data + at) + 1)
        append_word(row_writer->text, words.data + at);
    make_safe(row_writer, row_writer->text, secrets_mask_command);
    return store_command(row_writer->store, row_writer->text, indices);
}

static void read_makeflags(RowWriter *row_writer, const char *flags)
{
    g_auto(GStrv) words = g_strsplit(flags, " ", -1);
    for (char **word = words; *word != nullptr && strcmp(*word, "--") != 0; word++) {
        const char *count = g_str_has_prefix(*word, "-j")        ? *word + strlen("-j")
                            : g_str_has_prefix(*word, "--jobs=") ? *word + strlen("--jobs=")
                                                                 : nullptr;
        if (count != nullptr && *count == '\0' && word[1] != nullptr)
            count = word[1];
        if (count != nullptr)
            row_writer->jobs =
                g_ascii_isdigit(*count) ? MIN(strtoul(count, nullptr, 10), INT32_MAX) : 0;
        row_writer->jobserver |= g_str_has_prefix(*word, "--jobserver-auth=") ||
                                 g_str_has_prefix(*word, "--jobserver-fds=");
    }
}

static void read_environment(RowWriter *row_writer, Strings environment)
{
    row_writer->jobs = UNKNOWN;
    row_writer->jobserver = false;
    for (size_t at = 0; at < environment.size; at += strlen(environment.data + at) + 1) {
        const char *variable = environment.data + at;
        secrets_learn(row_writer->secrets, variable);
        if (g_str_has_prefix(variable, "MAKEFLAGS="))
            read_makeflags(row_writer, variable + strlen("MAKEFLAGS="));
    }
}

void row_writer_exec(RowWriter *row_writer, const RawExec *raw)
{
    if (!raw->same_environment)
        read_environment(row_writer, raw->environment);
    Exec exec = {
        .process = raw->process,
        .time_ns = raw->time_ns,
        .command = store_words(row_writer, raw->arguments, row_writer->command),
        .expanded = store_words(row_writer, raw->expanded, row_writer->expanded),
        .truncated = raw->truncated,
        .jobs = row_writer->jobs,
        .jobserver = row_writer->jobserver,
        .prior_peak_rss_bytes = raw->prior_peak_rss_bytes ?: UNKNOWN,
        .prior_cpu_ns = raw->prior_cpu_ns ?: UNKNOWN,
    };
    make_safe(row_writer, g_string_assign(row_writer->text, raw->directory.data),
              secrets_mask_known);
    exec.directory = row_writer->text->str;
    store_insert(row_writer->store, TABLE_EXEC, &exec);
}

/* A rule is the user's own pattern, and "password: .*" would not survive masking. */
static bool needs_masking(TableId table, const Column *column)
{
    return column->type == COLUMN_TEXT && table != TABLE_STAGE_RULE;
}

/* The key may say that the value is a secret, so the two are read together. */
static void store_label(RowWriter *row_writer, const Label *label)
{
    g_string_printf(row_writer->text, "%s=%s", label->key, label->value);
    make_safe(row_writer, row_writer->text, secrets_mask_text);
    g_auto(GStrv) parts = g_strsplit(row_writer->text->str, "=", 2);
    store_insert(row_writer->store, TABLE_LABEL, &(Label){parts[0], parts[1] ?: SECRET_MASK});
}

void row_writer_row(RowWriter *row_writer, TableId table, const void *row)
{
    if (table == TABLE_LABEL) {
        store_label(row_writer, row);
        return;
    }
    g_autofree void *safe = g_memdup2(row, TABLES[table].row_size);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (const Column *column = TABLES[table].columns; column->name != nullptr; column++) {
        if (!needs_masking(table, column) || COLUMN_IN(safe, column, const char *) == nullptr)
            continue;
        make_safe(row_writer,
                  g_string_assign(row_writer->text, COLUMN_IN(safe, column, const char *)),
                  table == TABLE_BLIND_SPOT ? secrets_mask_text : secrets_mask_known);
        g_ptr_array_add(texts, COLUMN_IN(safe, column, char *) = g_strdup(row_writer->text->str));
    }
    if (table == TABLE_RUN)
        store_set_run(row_writer->store, safe);
    else
        store_insert(row_writer->store, table, safe);
}

Command row_writer_build_command(RowWriter *row_writer, char *const *argv)
{
    g_autoptr(GString) words = g_string_new(nullptr);
    for (; *argv != nullptr; argv++)
        g_string_append_len(words, *argv, (gssize)strlen(*argv) + 1);
    return store_words(row_writer, (Strings){words->str, words->len}, row_writer->build_command);
}

static bool overwrite_secrets(char *text, void *secrets)
{
    return secrets_overwrite_known(secrets, text);
}

void row_writer_finish(RowWriter *row_writer)
{
    if (secrets_count(row_writer->secrets) == row_writer->secrets_at_start)
        return;
    for (TableId table = 0; table < TABLE_COUNT; table++) {
        for (const Column *column = TABLES[table].columns; column->name != nullptr; column++) {
            if (needs_masking(table, column))
                store_overwrite(row_writer->store, table, column->name, overwrite_secrets,
                                row_writer->secrets);
        }
    }
}
