#include "toolchains/caches.h"

#include <string.h>

#include "base/paths.h"

static const CompilerCache CACHES[] = {{"ccache", .has_server = false},
                                       {"sccache", .has_server = true}};

const CompilerCache *compiler_cache_named(const char *program)
{
    const char *name = path_name(program);
    for (size_t i = 0; i < G_N_ELEMENTS(CACHES); i++) {
        if (!g_str_has_prefix(name, CACHES[i].name))
            continue;
        const char *version = name + strlen(CACHES[i].name);
        if (version[strspn(version, G_CSET_DIGITS ".-")] == '\0')
            return &CACHES[i];
    }
    return nullptr;
}

const char *masquerading_cache(const char *program, const char *file)
{
    const CompilerCache *cache = compiler_cache_named(file);
    return cache != nullptr && compiler_cache_named(program) == nullptr ? cache->name : nullptr;
}
