#include "report/analysis/compare/file_versions.h"

#include "base/hash.h"
#include "base/paths.h"
#include "recording/model/inputs.h"
#include "toolchains/build_names.h"

static const char *kept_in(Arena *storage, const char *text)
{
    return storage != nullptr ? arena_copy_text(storage, text, strlen(text)) : text;
}

FileVersions file_versions_of(const Recording *recording, Arena *storage)
{
    g_autofree const Input **inputs = inputs_by_file(recording);
    /* The rows of one directory mostly share its text. */
    g_autoptr(GHashTable) copies = g_hash_table_new(nullptr, nullptr);
    FileVersions versions = {kept_in(storage, recording->run.directory),
                             g_new(FileVersion, recording->file_count), recording->file_count};
    for (size_t i = 0; i < versions.count; i++) {
        RecordedFile file = recording->files[i];
        const char *directory = g_hash_table_lookup(copies, file.directory);
        if (directory == nullptr) {
            directory = kept_in(storage, file.directory);
            g_hash_table_insert(copies, (char *)file.directory, (char *)directory);
        }
        file.directory = directory;
        file.name = kept_in(storage, file.name);
        versions.items[i] = (FileVersion){file, inputs[i] != nullptr ? inputs[i]->digest : UNKNOWN};
    }
    return versions;
}

void file_versions_clear(FileVersions *versions)
{
    g_clear_pointer(&versions->items, g_free);
}

char *checkout_top(const char *own, const char *other)
{
    if (path_beneath(own, other) != nullptr)
        return g_strconcat(other, "/", nullptr);
    g_autofree char *top = g_strdup(own), *other_top = g_strdup(other);
    while (path_name(top) > top + 1 && path_name(other_top) > other_top + 1 &&
           strcmp(path_name(top), path_name(other_top)) == 0)
        *strrchr(top, '/') = *strrchr(other_top, '/') = '\0';
    return g_strconcat(top, "/", nullptr);
}

const char *checkout_path(const char *top, const char *path)
{
    return g_str_has_prefix(path, top) ? path + strlen(top) : path;
}

uint64_t checkout_hash_file(const char *top, const RecordedFile *file)
{
    g_autofree char *path = g_strconcat(file->directory, "/", file->name, nullptr);
    return hash_text(HASH_START, checkout_path(top, path));
}

const FileVersion **file_versions_match(const FileVersions *now, const FileVersions *before)
{
    g_autofree char *top = checkout_top(now->directory, before->directory);
    g_autofree char *earlier_top = checkout_top(before->directory, now->directory);
    g_autoptr(GHashTable) newest = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < before->count; i++) {
        FileVersion *version = &before->items[i];
        void *key = GSIZE_TO_POINTER(checkout_hash_file(earlier_top, &version->file));
        const FileVersion *other = g_hash_table_lookup(newest, key);
        if (other == nullptr || version->file.modified_unix_us > other->file.modified_unix_us)
            g_hash_table_insert(newest, key, version);
    }
    const FileVersion **matches = g_new(const FileVersion *, now->count);
    for (size_t i = 0; i < now->count; i++)
        matches[i] = g_hash_table_lookup(
            newest, GSIZE_TO_POINTER(checkout_hash_file(top, &now->items[i].file)));
    return matches;
}

Contents contents_between(const FileVersion *now, const FileVersion *earlier)
{
    if (earlier == nullptr || is_ambient_directory(now->file.directory))
        return CONTENTS_UNKNOWN;
    if (now->digest != UNKNOWN && earlier->digest != UNKNOWN)
        return now->digest == earlier->digest ? CONTENTS_SAME : CONTENTS_CHANGED;
    if (now->file.size_bytes == UNKNOWN || earlier->file.modified_unix_us == UNKNOWN)
        return CONTENTS_UNKNOWN;
    if (now->file.size_bytes != earlier->file.size_bytes)
        return CONTENTS_CHANGED;
    return now->file.modified_unix_us == earlier->file.modified_unix_us ? CONTENTS_SAME
                                                                        : CONTENTS_UNKNOWN;
}
