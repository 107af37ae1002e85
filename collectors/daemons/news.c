#include "collectors/daemons/news.h"

#include <string.h>

#include "base/locks.h"
#include "base/paths.h"
#include "collectors/strings.h"
#include "toolchains/daemons.h"

/* Called with the lock held. False if nobody will take the news. */
static bool wake(DaemonNews *news)
{
    Worker *worker = &news->worker;
    if (worker->stopping)
        return false;
    worker->woken = true;
    if (worker->thread == nullptr)
        worker->thread = g_thread_try_new("daemons", news->follow, news->data, nullptr);
    pthread_cond_signal(&worker->changed);
    return worker->thread != nullptr;
}

/* The second word is the script, where the first is its interpreter. */
static const char *client_named_in(const RawExec *exec)
{
    Strings words = exec->arguments;
    const char *name = exec->cache ?: path_name(words.data), *second = strchr(words.data, '\0') + 1;
    if (is_server_client(name))
        return name;
    bool is_path = second < words.data + words.size && (name = path_name(second)) != second;
    return is_path && is_server_client(name) ? name : nullptr;
}

void daemon_news_exec(DaemonNews *news, const LiveProcess *process, const RawExec *exec)
{
    const char *name =
        news != nullptr && exec->arguments.size > 0 ? client_named_in(exec) : nullptr;
    if (name == nullptr)
        return;
    LOCK_FOR_SCOPE(&news->worker.lock);
    if (!wake(news))
        return;
    Client *client = client_new(process, exec->directory, exec_words(exec));
    client->program = g_intern_string(name);
    g_ptr_array_add(news->clients, client);
}

void daemon_news_offer(DaemonNews *news, Offer offer)
{
    LOCK_FOR_SCOPE(&news->worker.lock);
    if (offer.peer != 0 && wake(news))
        g_array_append_val(news->offers, offer);
}

void daemon_news_wake(DaemonNews *news)
{
    LOCK_FOR_SCOPE(&news->worker.lock);
    wake(news);
}

GArray *daemon_news_list_adopted(DaemonNews *news)
{
    LOCK_FOR_SCOPE(&news->worker.lock);
    return g_array_copy(news->adopted);
}
