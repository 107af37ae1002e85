#include "cli/live_title.h"

#include <fcntl.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/share.h"
#include "base/word_lists.h"
#include "report/analysis/verdict/timeline.h"
#include "report/format/units.h"

/* xterm's control sequences. A terminal without a stack of titles is left with an empty one. */
#define SAVE_TITLE "\033[22;2t"
#define SET_TITLE "\033]2;%s\007"
#define RESTORE_TITLE "\033]2;\007\033[23;2t"

/* Others, such as the Linux console or an editor's build pane, would print the sequence. */
static const char TERMINALS_WITH_TITLES[] =
    "xterm* tmux* screen* rxvt* foot* kitty* st-* konsole* gnome* vte* putty* alacritty* wezterm*";

/* A process has one terminal. */
static struct {
    int terminal;
    pid_t process_group; /* the build's, which the recorder leaves */
    bool shown;
    Sample previous;
} title = {.terminal = -1, .previous.time_ns = UNKNOWN};

void live_title_open(void)
{
    /* CI services pretend to be terminals, and keep every byte in the log. */
    if (!isatty(STDERR_FILENO) || g_getenv("CI") != nullptr ||
        !matches_listed(g_getenv("TERM") ?: "", TERMINALS_WITH_TITLES))
        return;
    /* A descriptor of our own, since O_NONBLOCK on stderr would reach the build. */
    title.terminal = open("/dev/tty", O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    title.process_group = getpgrp();
}

/* Not from the background, and not while a full-screen program, a pager or a password prompt has
 * the terminal: those switch off echo. */
static bool send_if_free(const char *sequence)
{
    struct termios mode;
    return tcgetpgrp(title.terminal) == title.process_group &&
           tcgetattr(title.terminal, &mode) == 0 && (mode.c_lflag & ECHO) != 0 &&
           write(title.terminal, sequence, strlen(sequence)) > 0;
}

void live_title_update(const Host *host, const Sample *sample)
{
    if (title.previous.time_ns == UNKNOWN)
        title.previous = *sample;
    int64_t interval_ns = sample->time_ns - title.previous.time_ns;
    if (title.terminal < 0 || interval_ns < NS_PER_S)
        return;
    g_autofree char *text = g_strdup_printf(
        "%s | %.1f of %s | %s | %s", show_duration(sample->time_ns).text,
        share_of(sample_cpu_ns(sample) - sample_cpu_ns(&title.previous), interval_ns),
        show_cpus(capacity_of_host(host)).text, show_bytes(sample->memory_bytes).text,
        BOUND_NAMES[verdict_between(host, &title.previous, sample).bound]);
    g_autofree char *sequence =
        g_strdup_printf("%s" SET_TITLE, title.shown ? "" : SAVE_TITLE, text);
    title.shown |= send_if_free(sequence);
    title.previous = *sample;
}

void live_title_restore(void)
{
    if (title.shown)
        send_if_free(RESTORE_TITLE);
}
