#include "recording/model/inputs.h"

#include "base/hash.h"

static guint hash_version(const void *key)
{
    const RecordedFile *file = key;
    uint64_t figures = hash_pair((uint32_t)file->size_bytes, (uint32_t)file->modified_unix_us);
    return (guint)hash_text(hash_text(figures, file->directory), file->name);
}

static gboolean is_same_version(const void *a, const void *b)
{
    const RecordedFile *x = a, *y = b;
    return x->size_bytes == y->size_bytes && x->modified_unix_us == y->modified_unix_us &&
           strcmp(x->name, y->name) == 0 && strcmp(x->directory, y->directory) == 0;
}

const Input **inputs_by_file(const Recording *recording)
{
    g_autoptr(GHashTable) inputs = g_hash_table_new(hash_version, is_same_version);
    for (size_t i = 0; i < recording->input_count; i++) {
        Input *input = &recording->inputs[i];
        if (input->found_as == nullptr)
            g_hash_table_insert(inputs, &input->file, input);
    }
    const Input **by_file = g_new(const Input *, recording->file_count);
    for (size_t i = 0; i < recording->file_count; i++)
        by_file[i] = g_hash_table_lookup(inputs, &recording->files[i]);
    return by_file;
}
