#include "toolchains/daemons.h"

#include "base/word_lists.h"
#include "toolchains/build_servers.h"
#include "toolchains/caches.h"
#include "toolchains/programs.h"

/* The kernel keeps 15 characters of a name. */
static const char SERVICES[] =
    /* Names, logs, keys and the desktop. */
    "systemd* nscd sssd* nslcd winbindd dnsmasq unbound named avahi-daemon rsyslogd syslog* dbus-* "
    "ssh* gpg-agent dirmngr gnome-keyring-* Xorg Xvfb Xwayland tmux* "
    /* Databases and queues. */
    "postgres postmaster mysqld mariadbd mongod redis-server valkey-server memcached etcd "
    "clickhouse* cockroach influxd beam.smp nats-server mosquitto "
    /* These have other daemons do the work. */
    "dockerd containerd* buildkitd podman nix-daemon distccd iceccd "
    /* Proxies and stores. */
    "squid nginx apache2 httpd haproxy envoy caddy traefik tinyproxy apt-cacher-ng minio "
    "bazel-remote";

Peer peer_identify(const char *program, char *const *argv)
{
    const CompilerCache *cache = compiler_cache_named(program);
    if (cache != nullptr && cache->has_server)
        return (Peer){PEER_CACHE, g_intern_string(cache->name)};
    g_auto(ParsedCommand) command = parsed_command_new();
    if (*argv != nullptr)
        program_parse(program_identify(argv), argv, &command);
    if (command.hints.server == nullptr)
        return (Peer){matches_listed(program, SERVICES) ? PEER_SERVICE : PEER_UNKNOWN,
                      g_intern_string(program)};
    g_autofree char *name = g_ascii_strdown(command.hints.server->name, -1);
    return (Peer){PEER_BUILDER, g_intern_string(name)};
}

bool is_server_client(const char *name)
{
    return matches_listed(name, "sccache gradle gradlew bazel bazelisk bazel-*");
}
