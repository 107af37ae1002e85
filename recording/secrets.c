#include "recording/secrets.h"

#include <string.h>

#include "recording/secret_forms.h"

enum {
    /* Shorter values, such as "1", are settings; masking them would wreck every command. */
    MIN_VALUE_LENGTH = 4,
    /* A value shorter than this turns up inside other words by chance, so it must stand alone. */
    DISTINCTIVE_LENGTH = 8,
    /* Bounds the cost of masking, should a build invent a new token for every job. */
    MAX_VALUES = 1024,
};

static const char *const SETTINGS[] = {"true",  "false", "none",  "null", "True",
                                       "False", "TRUE",  "FALSE", "auto", NULL};

struct Secrets {
    GPtrArray *values; /* oldest first */
    GString *masked;
    GArray *spans;
};

Secrets *secrets_new(void)
{
    Secrets *secrets = g_new(Secrets, 1);
    secrets->values = g_ptr_array_new_with_free_func(g_free);
    secrets->masked = g_string_new(NULL);
    secrets->spans = g_array_new(false, false, sizeof(SecretSpan));
    return secrets;
}

void secrets_free(Secrets *secrets)
{
    g_ptr_array_unref(secrets->values);
    g_string_free(secrets->masked, true);
    g_array_unref(secrets->spans);
    g_free(secrets);
}

static void learn_value(Secrets *secrets, const char *value)
{
    if (strlen(value) < MIN_VALUE_LENGTH || g_strv_contains(SETTINGS, value) ||
        g_ptr_array_find_with_equal_func(secrets->values, value, g_str_equal, NULL))
        return;
    /* SSH_KEY=/home/me/key says where a secret is. Masking it would hide real paths. */
    if (*value == '/' && g_file_test(value, G_FILE_TEST_EXISTS))
        return;
    /* The first values came from the caller's environment, and matter most. */
    if (secrets->values->len == MAX_VALUES)
        g_ptr_array_remove_index(secrets->values, MAX_VALUES / 2);
    g_ptr_array_add(secrets->values, g_strdup(value));
}

void secrets_learn(Secrets *secrets, const char *variable)
{
    const char *equals = strchr(variable, '=');
    if (equals == NULL || !is_secret_name(variable, (size_t)(equals - variable)))
        return;
    learn_value(secrets, equals + 1);
    /* A shell splits an unquoted value at blanks, and a key file is passed on line by line. */
    g_auto(GStrv) parts = g_strsplit_set(equals + 1, " \t\r\n", -1);
    for (char **part = parts; *part != NULL; part++) {
        if (strlen(*part) >= DISTINCTIVE_LENGTH)
            learn_value(secrets, *part);
    }
}

static void add_form(SecretSpan span, void *data)
{
    Secrets *secrets = data;
    g_array_append_val(secrets->spans, span);
    if (!span.assigned)
        return;
    g_autofree char *written = g_strndup(span.start, (size_t)(span.end - span.start));
    g_autofree char *value = g_shell_unquote(written, NULL);
    if (value != NULL && strpbrk(value, "$`") == NULL)
        learn_value(secrets, value);
}

static void add_occurrences(Secrets *secrets, const char *text, const char *value)
{
    size_t length = strlen(value);
    for (const char *at = strstr(text, value); at != NULL; at = strstr(at + length, value)) {
        bool alone = (at == text || !g_ascii_isalnum(at[-1])) && !g_ascii_isalnum(at[length]);
        /* With PASSWORD=test, the folder test/ and the file test.c are still no secret. */
        if (strspn(value, G_CSET_a_2_z) == length &&
            (at[length] == '/' || at[length] == '.' || (at > text && at[-1] == '/')))
            alone = false;
        SecretSpan span = {.start = at, .end = at + length};
        if (alone || length >= DISTINCTIVE_LENGTH)
            g_array_append_val(secrets->spans, span);
    }
}

static int compare_spans(const void *a, const void *b)
{
    const SecretSpan *x = a, *y = b;
    return (x->start > y->start) - (x->start < y->start);
}

void secrets_mask(Secrets *secrets, GString *text)
{
    /* All spans are found in the untouched text: masking one first could hide half of another. */
    g_array_set_size(secrets->spans, 0);
    find_secret_forms(text->str, add_form, secrets);
    for (guint i = 0; i < secrets->values->len; i++)
        add_occurrences(secrets, text->str, secrets->values->pdata[i]);
    if (secrets->spans->len == 0)
        return;

    g_array_sort(secrets->spans, compare_spans);
    GString *masked = g_string_truncate(secrets->masked, 0);
    const char *copied = text->str;
    for (guint i = 0; i < secrets->spans->len; i++) {
        const SecretSpan *span = &g_array_index(secrets->spans, SecretSpan, i);
        if (span->start >= copied)
            g_string_append(g_string_append_len(masked, copied, span->start - copied), SECRET_MASK);
        copied = MAX(copied, span->end);
    }
    g_string_assign(text, g_string_append(masked, copied)->str);
}
