/* long_write ignore|handle: makes one long write to a pipe, whose reader sends SIGUSR1 before each
 * read. Prints whether the write was whole, and whether the reader got just what it reported. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORDS = 1 << 18, PAUSE_US = 1000 };
static int sent[WORDS], received[2 * WORDS];

static void notice(__attribute__((unused)) int signal)
{
}

int main(int argc, char **argv)
{
    int data[2], answer[2];
    if (argc != 2 || pipe(data) != 0 || pipe(answer) != 0)
        return 2;
    for (int i = 0; i < WORDS; i++)
        sent[i] = i;
    signal(SIGUSR1, *argv[1] == 'i' ? SIG_IGN : notice);
    ssize_t count = 0;
    if (fork() == 0) {
        close(data[1]);
        for (ssize_t length = 1; length > 0; count += length) {
            usleep(PAUSE_US);
            kill(getppid(), SIGUSR1);
            usleep(PAUSE_US);
            length = read(data[0], (char *)received + count, sizeof received - count);
        }
        count = count <= (ssize_t)sizeof sent && memcmp(sent, received, count) == 0 ? count : -1;
        return write(answer[1], &count, sizeof count) < 0;
    }
    ssize_t written = write(data[1], sent, sizeof sent);
    close(data[1]);
    if (read(answer[0], &count, sizeof count) < 0)
        return 2;
    printf("%s %s\n", written == sizeof sent ? "whole" : "short",
           count == written ? "true" : "false");
    return 0;
}
