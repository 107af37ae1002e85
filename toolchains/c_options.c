#include "toolchains/c_options.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/option_words.h"
#include "toolchains/parsed_command.h"

static const char *const SYSTEM_PREFIXES[] = {"/usr/include/", "/usr/lib", "/usr/local/include/",
                                              "/usr/local/lib", "/nix/store/"};
static const char *const SYSTEM_FOLDERS[] = {"include/c++/", "lib/gcc/", "lib/clang/", "sysroot/",
                                             nullptr};
/* The first GCC that takes C++20 by default. */
constexpr long CXX20_GCC = 16;

bool is_c_source(const char *path)
{
    return is_listed(path_extension(path),
                     "c cc cpp cxx c++ cp C CPP cppm ccm cxxm ixx m mm cu hip");
}

static Language language_of(const char *compiler, const char *source, const char *given)
{
    if (given != nullptr)
        return is_listed(given, "c c-header")       ? LANGUAGE_C
               : is_listed(given, "c++ c++-header") ? LANGUAGE_CXX
                                                    : LANGUAGE_OTHER;
    const char *extension = path_extension(source);
    if (is_listed(extension, "c h m"))
        return strstr(path_name(compiler), "++") != nullptr ? LANGUAGE_CXX : LANGUAGE_C;
    return is_c_source(source) || is_listed(extension, "hh hpp hxx H") ? LANGUAGE_CXX
                                                                       : LANGUAGE_OTHER;
}

/* Of "c++17", or of "gnu++2a" for a standard that was still a draft. */
static int year_of(const char *standard)
{
    static const struct {
        const char *name;
        int year;
    } DRAFTS[] = {{"0x", 2011}, {"1y", 2014}, {"1z", 2017}, {"2a", 2020},
                  {"2b", 2023}, {"2c", 2026}, {"2d", 2029}};
    const char *version = strstr(standard, "++");
    if (version == nullptr)
        return 0;
    version += 2;
    for (size_t i = 0; i < G_N_ELEMENTS(DRAFTS); i++) {
        if (strcmp(version, DRAFTS[i].name) == 0)
            return DRAFTS[i].year;
    }
    int year = (int)CLAMP(strtol(version, nullptr, 10), 0, 99);
    return year == 98 ? 1998 : 2000 + year;
}

bool is_shared_flag(char *const *argv, size_t index, const char *source)
{
    const char *word = argv[index];
    if (index == 0)
        return true;
    if (names_output(argv[index - 1], word))
        return false;
    if (word[0] != '-')
        return strcmp(path_name(word), path_name(source)) != 0;
    return word[1] != 'M' && strcmp(word, "-c") != 0;
}

COptions c_options_parse(char *const *argv, const char *source, GPtrArray *system_directories)
{
    COptions options = {.flags_hash = HASH_START};
    for (size_t i = 0; argv[i] != nullptr; i++) {
        if (is_shared_flag(argv, i, source))
            options.flags_hash = hash_text(options.flags_hash, argv[i]);
    }
    const char *compiler = argv[0], *language = nullptr, *value = nullptr;
    while (*++argv != nullptr) {
        const char *word = *argv;
        if (word[0] != '-' || is_plain_option(word))
            continue;
        if (word[1] == 'O')
            options.optimises = strcmp(word, "-O0") != 0;
        else if (strcmp(word, "-c") == 0)
            options.only_compiles = true;
        else if (starts_with(word, "-MM") || starts_with(word, "-Wp,-MM"))
            options.omits_system_headers = true;
        else if (starts_with(word, "-std="))
            options.standard = year_of(word);
        else if (strcmp(word, "-fpch-preprocess") == 0)
            options.uses_precompiled = true;
        else if ((strcmp(word, "-include") == 0 || strcmp(word, "-include-pch") == 0) &&
                 argv[1] != nullptr)
            options.forced_header = options.forced_header
                                        ?: strcmp(argv[1], "-Xclang") == 0 ? argv[2]
                                                                           : argv[1];
        else if (starts_with(word, "-isystem") && system_directories != nullptr &&
                 (value = option_value(&argv, "-isystem") ?: word + strlen("-isystem")))
            g_ptr_array_add(system_directories, (char *)value);
        else if (!take_option(&language, &argv, "-x"))
            take_option(&options.output, &argv, "-o");
    }
    options.language = language_of(compiler, source, language);
    /* GCC finds the precompiled form by itself, so only the name tells. */
    options.uses_precompiled |=
        options.forced_header != nullptr && (is_precompiled_header(options.forced_header) ||
                                             strstr(path_name(options.forced_header), "pch"));
    return options;
}

bool is_system_header(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SYSTEM_PREFIXES); i++) {
        if (starts_with(path, SYSTEM_PREFIXES[i]))
            return true;
    }
    return path_has_part(path, SYSTEM_FOLDERS);
}

const char *system_header_name(const char *path)
{
    const char *name = is_system_header(path) ? strstr(path, "/include/") : nullptr;
    if (name == nullptr)
        return nullptr;
    name += strlen("/include/");
    /* Past folders such as x86_64-linux-gnu/c++/12. */
    for (const char *slash; (slash = strchr(name, '/')) != nullptr; name = slash + 1) {
        g_autofree char *folder = g_strndup(name, (size_t)(slash - name));
        if (!g_ascii_isdigit(*folder) && !matches_listed(folder, "c++ v1 *-linux-gnu"))
            break;
    }
    return name;
}

bool is_cxx_library_header(const char *path)
{
    return strstr(path, "/c++/") != nullptr;
}

bool is_precompiled_header(const char *path)
{
    return is_listed(path_extension(path), "gch pch");
}

int default_standard_of(const char *path)
{
    if (strcmp(path_name(path), "c++config.h") != 0)
        return 0;
    /* The version is a folder of its path, as in c++/12 or x86_64-linux-gnu/16.2.0. */
    long version = 0;
    for (const char *slash = path; (slash = strchr(slash, '/')) != nullptr; slash++)
        version = g_ascii_isdigit(slash[1]) ? strtol(slash + 1, nullptr, 10) : version;
    return version >= CXX20_GCC ? 2020 : 2017;
}
