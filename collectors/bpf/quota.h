/* Bounds how many sets of programs the helper keeps in the kernel. Each costs some megabytes that
 * cannot be swapped, and a little time at every context switch on the host. */
#pragma once

constexpr int MAX_RINGS_PER_USER = 32;
constexpr int MAX_RINGS = 128;

/* The kernel itself is asked, so it does not matter who holds a ring, or how. Each program holds
 * its ring too. Returns 0, EDQUOT past the user's bound, EUSERS past the host's, or another errno.
 */
int quota_check(int ring_fd, int list_maps_fd);
