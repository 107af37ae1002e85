/* Prints the privileges, arguments and name that it was started with. */
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct capabilities[2] = {};
    char name[16] = "";
    syscall(SYS_capget, &header, capabilities);
    prctl(PR_GET_NAME, name);
    printf("uid=%u gid=%u caps=%x name=%s mark=%s", geteuid(), getegid(), capabilities[0].effective,
           name, getenv("MARK"));
    for (int i = 0; i < argc; i++)
        printf(" [%s]", argv[i]);
    puts("");
    return 0;
}
