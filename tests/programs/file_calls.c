/* Uses files through each system call in turn. The folder must hold `sub` and a `database` that is
 * not empty. It also builds for 32-bit x86 without a C library, which few hosts have. */
#include <asm/unistd.h>
#include <linux/fcntl.h>
#include <linux/openat2.h>

#ifdef __i386__
static long call(long number, long a, long b, long c, long d, long e)
{
    __asm__ volatile("int $0x80"
                     : "+a"(number)
                     : "b"(a), "c"(b), "d"(c), "S"(d), "D"(e)
                     : "memory");
    return number;
}
#else
long syscall(long number, ...);
#define call syscall
#endif

#define CALL_WITH(number, a, b, c, d, e, ...) \
    call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e))
#define CALL(name, ...) CALL_WITH(__NR_##name, __VA_ARGS__, 0, 0, 0, 0, 0)

int main(void)
{
    enum { CREATE = O_WRONLY | O_CREAT, MODE = 0644 };
    static const struct open_how HOW = {.flags = CREATE, .mode = MODE};
    long sub = CALL(openat, AT_FDCWD, "sub", O_DIRECTORY);
    CALL(openat, sub, "openat", CREATE, MODE);
    CALL(openat2, sub, "../openat2", &HOW, sizeof HOW);
    CALL(linkat, sub, "openat", AT_FDCWD, "linkat");
    CALL(symlinkat, "openat", sub, "symlinkat");
    CALL(renameat, AT_FDCWD, "linkat", sub, "renameat");
    CALL(renameat2, sub, "renameat", AT_FDCWD, "renameat2");
    CALL(write, CALL(openat, AT_FDCWD, "database", O_RDWR), "x", 1);
#ifdef __NR_open
    CALL(open, "open", CREATE, MODE);
    CALL(creat, "creat", MODE);
    CALL(link, "open", "link");
    CALL(symlink, "open", "symlink");
    CALL(rename, "creat", "rename");
#endif
    /* None of these is a file with a name. */
    CALL(renameat, AT_FDCWD, "missing", AT_FDCWD, "failed");
    CALL(write, CALL(memfd_create, "memory"), "x", 1);
    CALL(write, CALL(eventfd2, 0), "12345678", 8);
    CALL(write, CALL(openat, AT_FDCWD, ".", O_TMPFILE | O_WRONLY, MODE), "x", 1);
    CALL(openat, AT_FDCWD, "/dev/null", O_WRONLY);
    CALL(openat, AT_FDCWD, "/proc/self/comm", O_WRONLY);
    return (int)CALL(exit_group, 0);
}
