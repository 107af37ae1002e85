#include "toolchains/daemons.h"

#include "base/word_lists.h"

bool is_daemon_client(const char *name)
{
    return is_listed(name, "bazel bazelisk buck2 buildctl distcc docker docker-buildx gradle "
                           "gradlew icecc mvnd nerdctl nix nix-build pants podman rewrapper "
                           "sbtn sccache ssh");
}

bool is_timer_program(const char *name)
{
    return is_listed(name, "sleep");
}
