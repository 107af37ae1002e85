/* grow NAME MIB MILLISECONDS RAMP_PERCENT sleep|spin: a job of a known size and length. It grows
 * steadily over the first part of its life. Like real work, it makes no progress while stopped. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { STEP_US = 10'000, PAGE_BYTES = 4096 };

static long read_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1'000'000 + now.tv_nsec / 1000;
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return 2;
    long bytes = strtol(argv[2], nullptr, 10) << 20;
    long steps = strtol(argv[3], nullptr, 10) * 1000 / STEP_US;
    long ramp_steps = (steps * strtol(argv[4], nullptr, 10) + 99) / 100;
    bool spins = strcmp(argv[5], "spin") == 0;
    char *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return 1;
    long due_us = read_us(CLOCK_MONOTONIC);
    for (long step = 1, filled = 0; step <= steps; step++) {
        for (; filled < bytes && filled < bytes * step / ramp_steps; filled += PAGE_BYTES)
            memory[filled] = 1;
        while (spins && read_us(CLOCK_PROCESS_CPUTIME_ID) < step * STEP_US)
            continue;
        long left_us = (due_us += STEP_US) - read_us(CLOCK_MONOTONIC);
        if (!spins && left_us > 0)
            usleep(left_us);
        else if (left_us < -2 * STEP_US)
            due_us -= left_us;
    }
    return 0;
}
