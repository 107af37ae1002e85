#include "collectors/signal_sets.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool status_lists_signal(const char *status, const char *field, int signal)
{
    char heading[16];
    snprintf(heading, sizeof heading, "\n%s:", field);
    const char *line = strstr(status, heading);
    return line != nullptr && signal > 0 && signal < NSIG &&
           (strtoull(line + strlen(heading), nullptr, 16) >> (signal - 1) & 1) != 0;
}
