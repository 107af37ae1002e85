/* Does a known amount of work. Its arguments are steps, each a verb and a number:
 *   known burn 200 touch 64 write 50
 * The verbs `thread`, `fork` and `orphan` hand the remaining steps to that many workers. */
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MIB = 1 << 20, MAX_THREADS = 64 };

static void *run_steps(void *steps);

static void require(int condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(1);
    }
}

/* Until the thread has used this much in all, so that the cost of starting it is included. */
static void burn(long milliseconds)
{
    struct timespec used;
    do {
        for (volatile int spin = 0; spin < 10000; spin++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    } while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds);
}

static void *touch(long mib)
{
    void *memory =
        mmap(nullptr, mib * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "mmap");
    return memset(memory, 1, mib * MIB);
}

static void transfer(long mib, int writing)
{
    static char block[MIB];
    int fd = open("known.data", writing ? O_WRONLY | O_CREAT | O_TRUNC : O_RDONLY, 0600);
    require(fd >= 0, "known.data");
    if (!writing)
        require(fdatasync(fd) == 0 && posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0, "evict");
    for (long i = 0; i < mib; i++)
        require((writing ? write(fd, block, MIB) : read(fd, block, MIB)) == MIB, "transfer");
    close(fd);
}

static void map_data(long mib)
{
    int fd = open("known.data", O_RDONLY);
    require(fd >= 0 && mmap(nullptr, mib * MIB, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0) !=
                           MAP_FAILED,
            "map");
    close(fd);
}

static void in_threads(long count, char **steps)
{
    pthread_t threads[MAX_THREADS];
    for (long i = 0; i < count; i++)
        require(pthread_create(&threads[i], nullptr, run_steps, steps) == 0, "pthread_create");
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], nullptr);
}

static void in_children(long count, char **steps, int waited_for)
{
    for (long i = 0; i < count; i++) {
        if (fork() == 0) {
            run_steps(steps);
            _exit(0);
        }
    }
    while (waited_for && wait(nullptr) > 0)
        continue;
}

/* Starts `argv` the given number of times, taking turns among the ways to start a program. */
static void start_each_way(long count, char **argv)
{
    for (volatile long i = 0; i < count; i++) {
        pid_t pid;
        if (i % 3 == 0) {
            require(posix_spawn(&pid, argv[0], nullptr, nullptr, argv, environ) == 0,
                    "posix_spawn");
        } else if (i % 3 == 1) {
            if ((pid = fork()) == 0)
                _exit(fexecve(open(argv[0], O_PATH | O_CLOEXEC), argv, environ));
        } else if ((pid = vfork()) == 0) { // NOLINT(bugprone-unsafe-functions): the call under test
            _exit(execv(argv[0], argv));
        }
        int status;
        require(waitpid(pid, &status, 0) == pid && status == 0, argv[0]);
    }
}

static void *run_steps(void *steps)
{
    for (char **step = steps; step[0] != nullptr && step[1] != nullptr; step += 2) {
        const char *verb = step[0];
        long number = strtol(step[1], nullptr, 10);
        if (strcmp(verb, "burn") == 0) {
            burn(number);
        } else if (strcmp(verb, "sleep") == 0) {
            usleep(number * 1000);
        } else if (strcmp(verb, "touch") == 0) {
            touch(number);
        } else if (strcmp(verb, "spike") == 0) {
            munmap(touch(number), number * MIB);
        } else if (strcmp(verb, "map") == 0) {
            map_data(number);
        } else if (strcmp(verb, "write") == 0 || strcmp(verb, "read") == 0) {
            transfer(number, *verb == 'w');
        } else {
            if (strcmp(verb, "thread") == 0)
                in_threads(number, step + 2);
            else if (strcmp(verb, "fork") == 0 || strcmp(verb, "orphan") == 0)
                in_children(number, step + 2, *verb == 'f');
            else if (strcmp(verb, "start") == 0)
                start_each_way(number, step + 2);
            else
                require(strcmp(verb, "exec") == 0 && execvp(step[1], step + 1) == 0, verb);
            break;
        }
    }
    return nullptr;
}

int main(int argc, char **argv)
{
    run_steps(argv + (argc > 0));
    return 0;
}
