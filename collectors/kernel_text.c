#include "collectors/kernel_text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "recording/model/usage.h"

void kernel_path(char *path, size_t size, const char *directory, const char *name)
{
    char *last = path + size - 1, *end = mempcpy(path, directory, strnlen(directory, size - 2));
    *end++ = '/';
    *(char *)mempcpy(end, name, strnlen(name, (size_t)(last - end))) = '\0';
}

int kernel_open(const char *directory, const char *name, int mode)
{
    char path[PATH_MAX];
    kernel_path(path, sizeof path, directory, name);
    return open(path, mode | O_CLOEXEC);
}

bool kernel_has(const char *directory, const char *name)
{
    char path[PATH_MAX];
    kernel_path(path, sizeof path, directory, name);
    return access(path, F_OK) == 0;
}

bool kernel_write(const char *directory, const char *name, const char *text)
{
    g_auto(Fd) fd = kernel_open(directory, name, O_WRONLY);
    return fd >= 0 && write(fd, text, strlen(text)) >= 0;
}

size_t kernel_reread(int fd, char *text, size_t size)
{
    ssize_t result = pread(fd, text, size - 1, 0);
    size_t length = result > 0 ? (size_t)result : 0;
    text[length] = '\0';
    return length;
}

size_t kernel_read(const char *directory, const char *name, char *text, size_t size)
{
    text[0] = '\0';
    g_auto(Fd) fd = kernel_open(directory, name, O_RDONLY);
    return fd >= 0 ? kernel_reread(fd, text, size) : 0;
}

int64_t kernel_number(const char *text)
{
    text += strspn(text, " \t");
    if (*text < '0' || *text > '9')
        return UNKNOWN;
    errno = 0;
    long long value = strtoll(text, nullptr, 10);
    return errno == 0 ? value : UNKNOWN;
}

int64_t kernel_read_number(const char *directory, const char *name)
{
    char text[64];
    kernel_read(directory, name, text, sizeof text);
    return kernel_number(text);
}

int64_t kernel_field(const char *text, const char *key)
{
    size_t length = strlen(key);
    for (const char *at = strstr(text, key); at != nullptr && *at != '\0';
         at = strstr(at + 1, key)) {
        if ((at == text || at[-1] == '\n') && (at[length] == ':' || at[length] == ' '))
            return kernel_number(at + length + 1);
    }
    return UNKNOWN;
}

int64_t kernel_column(const char *text, int index)
{
    for (int i = 0; i < index; i++) {
        text += strspn(text, " \t");
        text += strcspn(text, " \t");
    }
    return kernel_number(text);
}
