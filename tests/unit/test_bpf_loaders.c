/* Each loader stands in for the other, so only a test of each shows that both work. */
#include <glib.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "collectors/bpf/events.h"
#include "collectors/bpf/programs.h"
#include "collectors/bpf/ring.h"
#include "collectors/capabilities.h"
#include "tests/unit/unit.h"

static void count_event(void *counts, const void *data, size_t)
{
    ((int *)counts)[((const struct event *)data)->type]++;
}

static void assert_sees_a_command(Loader *load, bool reads_directly)
{
    if (!has_capability(CAP_SYS_ADMIN) || access("/sys/kernel/btf/vmlinux", R_OK) != 0)
        skip();
    pid_t pid = fork();
    if (pid == 0) {
        raise(SIGSTOP);
        _exit(execl("/bin/sh", "sh", "-c", "/bin/true; exit", nullptr));
    }
    waitpid(pid, nullptr, WUNTRACED);
    Programs programs = programs_attach_with(
        load, reads_directly, (Target){pid, clock_now_ns(), .wants_files = true}, true);
    assert_true(
        g_spawn_command_line_sync("/bin/true not-followed", nullptr, nullptr, nullptr, nullptr));
    kill(pid, SIGCONT);
    waitpid(pid, nullptr, 0);
    assert_int_equal(programs.error_number, 0);
    int counts[EVENT_LOSS + 1] = {};
    Ring ring;
    assert_true(ring_open(&ring, programs.fds[0], programs.ring_bytes));
    /* A task is reaped a moment before its last switch reports it. */
    for (int tries = 0; tries < 1000 && counts[EVENT_EXIT] < 2; tries++) {
        g_usleep(1000);
        ring_read(&ring, count_event, counts);
    }
    ring_close(&ring);
    programs_detach(&programs);
    assert_int_equal(counts[EVENT_FORK], 1);
    assert_int_equal(counts[EVENT_EXEC], 2);
    assert_int_equal(counts[EVENT_EXIT], 2);
    assert_true(counts[EVENT_FILE] >= 2);
}

TEST(the_kernel_relocates_the_programs)
{
    struct utsname system;
    if (uname(&system) != 0 || strverscmp(system.release, "5.17") < 0)
        skip();
    assert_sees_a_command(load_in_kernel, false);
}

TEST(libbpf_relocates_the_programs)
{
    assert_sees_a_command(load_with_libbpf, false);
}

TEST(the_programs_for_new_kernels_read_directly)
{
    if (!kernel_has_direct_reads())
        skip();
    assert_sees_a_command(load_in_kernel, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kernel_relocates_the_programs),
        cmocka_unit_test(the_programs_for_new_kernels_read_directly),
        cmocka_unit_test(libbpf_relocates_the_programs),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
