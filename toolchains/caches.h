/* The compiler caches whose hits and misses can be told from the processes that they start. */
#pragma once

typedef struct {
    const char *name;
    /* Its clients have a server run the compiler. That is the same program without arguments,
     * which the first client starts. A client runs by itself only what cannot be cached. */
    bool has_server;
} CompilerCache;

/* `program` is a name or a path. Null if it is no such cache. */
const CompilerCache *compiler_cache_named(const char *program);
/* The name of the cache whose `file` was run through a link called `program`, or null. */
const char *masquerading_cache(const char *program, const char *file);
