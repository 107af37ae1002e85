#include "report/format/phrases.h"

#include "report/analysis/labels.h"

constexpr size_t MOST_NAMED_MOUNTS = 3;

Shown show_jobs(int64_t slots)
{
    return slots < SLOTS_UNLIMITED ? show("-j%" G_GINT64_FORMAT, slots) : show("-j");
}

char *describe_memory_limit(const MemoryUse *memory)
{
    return g_strdup(memory->limit_bytes != UNKNOWN
                        ? show_bytes(memory->limit_bytes).text
                        : "a memory limit that cannot be seen from here");
}

char *describe_tmpfs(const MemoryUse *memory)
{
    g_autoptr(GPtrArray) mounts = phrases_new();
    for (size_t i = 0; i < MIN(memory->mounts->len, MOST_NAMED_MOUNTS); i++)
        phrases_add(mounts, "%s", contributor_at(memory->mounts, i)->name);
    g_autofree char *list = phrases_join(mounts, " and ");
    return g_strconcat("files in ", *list != '\0' ? list : "a tmpfs or shared memory", nullptr);
}

char *describe_command(const Invocations *invocations, const Invocation *invocation, size_t limit)
{
    g_auto(Words) words = {};
    words_read(&words, invocations->recording, invocation_command(invocations, invocation));
    return words_outline(invocation->tool, &words, limit);
}

char *phrases_join(const GPtrArray *phrases, const char *before_last)
{
    GString *text = g_string_new(nullptr);
    for (size_t i = 0; i < phrases->len; i++) {
        if (i > 0)
            g_string_append(text, i + 1 < phrases->len ? ", " : before_last);
        g_string_append(text, phrases->pdata[i]);
    }
    return g_string_free(text, false);
}

char *describe_wait(const Profile *profile, const Wait *wait)
{
    const Invocation *invocation = wait_peer(profile->invocations, wait);
    g_autofree char *peer = invocation != nullptr ? invocation_label(invocation) : nullptr;
    if (wait->kind == WAIT_TIMER)
        return g_strdup("on a timer");
    if (wait->kind == WAIT_CHILD)
        return g_strdup("for a child that was not captured");
    if (wait->kind == WAIT_LOCK)
        return g_strdup_printf("for a lock that %s held", peer ?: "another program");
    if (g_strcmp0(wait->object, PEER_ANY_CLIENT) == 0)
        return g_strdup("for a client");
    const char *end = g_strcmp0(wait->object, PEER_REMOTE) == 0    ? "another host"
                      : g_strcmp0(wait->object, PEER_UNNAMED) == 0 ? "a program outside the build"
                                                                   : wait->object;
    end = peer ?: end;
    return g_strdup_printf("for a %s%s%s", wait->kind == WAIT_PIPE ? "pipe" : "socket",
                           end != nullptr ? " to " : "", end ?: "");
}
