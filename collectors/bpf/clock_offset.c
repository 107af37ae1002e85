#include "collectors/bpf/clock_offset.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "collectors/kernel_text.h"

int64_t monotonic_offset_ns(void)
{
    static const char CLOCK[] = "monotonic";
    char text[128], *nanoseconds;
    kernel_read("/proc/self", "timens_offsets", text, sizeof text);
    if (strncmp(text, CLOCK, strlen(CLOCK)) != 0)
        return 0;
    int64_t seconds = strtoll(text + strlen(CLOCK), &nanoseconds, 10);
    return seconds * NS_PER_S + strtoll(nanoseconds, nullptr, 10);
}
