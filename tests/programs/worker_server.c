/* A server that buildstat has never heard of, and its client.
 *
 *   worker_server serve PATH [OPTION]   listens on that Unix socket, or with "tcp" on a port, and
 *                                       prints the address. Each request gets a thread, but see:
 *       serial    one request at a time
 *       forking   each request gets a fork
 *       busy      it also computes all the time, for nobody
 *       hidden    it is not dumpable, like ssh-agent
 *   worker_server ask ADDRESS WORD...   has it do one of these, and waits:
 *       burn MS   compute for that much CPU time
 *       nap MS    sleep
 *       die MS    compute, and exit without an answer
 *       COMMAND   run it, in the client's directory
 *   worker_server gcc ...               the same as `ask $SERVER gcc ...`
 *   worker_server burn MS
 */
#include <arpa/inet.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { REQUEST_BYTES = 4096, MOST_WORDS = 32 };

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_un local;
        struct sockaddr_in inet;
    };
    socklen_t size;
} Address;

static long number(const char *text)
{
    return strtol(text, nullptr, 10);
}

static Address address_of(const char *text)
{
    if (strcmp(text, "tcp") == 0 || number(text) > 0)
        return (Address){.inet = {AF_INET, htons(number(text)), {htonl(INADDR_LOOPBACK)}, {}},
                         .size = sizeof(struct sockaddr_in)};
    Address address = {.local.sun_family = AF_UNIX, .size = sizeof(struct sockaddr_un)};
    snprintf(address.local.sun_path, sizeof address.local.sun_path, "%s", text);
    return address;
}

static void burn(long ms)
{
    for (struct timespec used = {}, start = {.tv_nsec = -1};;) {
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
        start = start.tv_nsec < 0 ? used : start;
        if ((used.tv_sec - start.tv_sec) * 1000 + (used.tv_nsec - start.tv_nsec) / 1000000 >= ms)
            return;
        for (volatile int i = 0; i < 10000; i = i + 1)
            continue;
    }
}

static void *burn_forever(void *)
{
    burn(INT32_MAX);
    return nullptr;
}

static void run(const char *directory, char **words)
{
    pid_t child = fork();
    if (child == 0) {
        if (chdir(directory) == 0)
            execvp(words[0], words);
        _exit(1);
    }
    waitpid(child, nullptr, 0);
}

/* A request is the directory and the words, each with its NUL, and then zeros. */
static void *answer(void *data)
{
    int fd = (int)(intptr_t)data;
    char request[REQUEST_BYTES + 2] = "", *words[MOST_WORDS + 1] = {};
    recv(fd, request, REQUEST_BYTES, MSG_WAITALL);
    char *word = strchr(request, '\0') + 1;
    for (int i = 0; i < MOST_WORDS && *word != '\0'; word = strchr(word, '\0') + 1)
        words[i++] = word;
    const char *verb = words[0] ?: "nap", *ms = words[1] ?: "0";
    if (strcmp(verb, "nap") == 0)
        usleep(number(ms) * 1000);
    else if (strcmp(verb, "burn") == 0 || strcmp(verb, "die") == 0)
        burn(number(ms));
    else
        run(request, words);
    if (strcmp(verb, "die") == 0)
        _exit(0);
    send(fd, "", 1, MSG_NOSIGNAL);
    close(fd);
    return nullptr;
}

static int serve(const char *name, const char *option)
{
    Address address = address_of(name);
    int listener = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(listener, &address.any, address.size) != 0 || listen(listener, SOMAXCONN) != 0)
        return 1;
    pthread_t thread;
    if (strcmp(option, "busy") == 0)
        pthread_create(&thread, nullptr, burn_forever, nullptr);
    prctl(PR_SET_DUMPABLE, strcmp(option, "hidden") != 0);
    getsockname(listener, &address.any, &address.size);
    if (address.any.sa_family == AF_INET)
        printf("%d\n", ntohs(address.inet.sin_port));
    else
        puts(name);
    fflush(stdout);
    for (intptr_t fd; (fd = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
        void *data = (void *)fd; /* NOLINT(performance-no-int-to-ptr) */
        if (strcmp(option, "serial") == 0) {
            answer(data);
        } else if (strcmp(option, "forking") != 0) {
            pthread_create(&thread, nullptr, answer, data);
            pthread_detach(thread);
        } else if (fork() == 0) {
            answer(data);
            _exit(0);
        } else {
            close((int)fd);
            wait(nullptr);
        }
    }
    return 1;
}

static int ask(const char *name, char **words)
{
    char request[REQUEST_BYTES] = "", *end = request + sizeof request;
    char *at = getcwd(request, sizeof request / 2);
    for (; at != nullptr && *words != nullptr; words++) {
        at = strchr(at, '\0') + 1;
        at = snprintf(at, end - at, "%s", *words) + 2 < end - at ? at : nullptr;
    }
    Address address = address_of(name);
    int fd = socket(address.any.sa_family, SOCK_STREAM, 0);
    return at == nullptr || connect(fd, &address.any, address.size) != 0 ||
           write(fd, request, sizeof request) != sizeof request || read(fd, request, 1) != 1;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    if (strcmp(argv[1], "serve") == 0)
        return serve(argv[2], argv[3] ?: "");
    if (strcmp(argv[1], "ask") == 0)
        return ask(argv[2], argv + 3);
    if (strcmp(argv[1], "burn") != 0)
        return ask(getenv("SERVER") ?: "", argv + 1);
    burn(number(argv[2]));
    return 0;
}
