/* forbid CALL,... COMMAND...: runs COMMAND with those system calls denied, as a container's seccomp
 * profile would. It knows those in CALLS. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
    const char *name;
    int number;
    int error;
} CALLS[] = {{"ptrace", SYS_ptrace, EPERM},
             {"bpf", SYS_bpf, EPERM},
             {"clone3", SYS_clone3, ENOSYS},
             {"openat2", SYS_openat2, ENOSYS}};

static int deny(int number, int error)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int argc, char **argv)
{
    if (argc < 3 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return 2;
    for (size_t i = 0; i < sizeof CALLS / sizeof *CALLS; i++) {
        if (strstr(argv[1], CALLS[i].name) != nullptr && deny(CALLS[i].number, CALLS[i].error) != 0)
            return 2;
    }
    execvp(argv[2], argv + 2);
    perror(argv[2]);
    return 127;
}
