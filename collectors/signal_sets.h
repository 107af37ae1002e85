/* Reads the sets of signals in /proc/PID/status. */
#pragma once

/* `field` is the name of a set, such as "SigCgt". False where the text lacks it. */
bool status_lists_signal(const char *status, const char *field, int signal);
