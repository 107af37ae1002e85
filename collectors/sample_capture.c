/* The method of last resort: it sees only the processes that are alive at a tick. */
#include <sys/prctl.h>

#include "collectors/capture.h"
#include "collectors/follower.h"

static void *sample_open(pid_t pid, Recorder *recorder, GError **error)
{
    /* Otherwise an orphan goes to init, and nothing shows that it was the build's. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    Follower *follower = follower_new(recorder, true, error);
    if (follower != NULL)
        follower_add(follower, pid, ROOT_PROCESS, NULL);
    return follower;
}

static void sample_close(void *follower)
{
    follower_free(follower);
}

const CaptureOps SAMPLE_CAPTURE = {.name = "sample", .open = sample_open, .close = sample_close};
