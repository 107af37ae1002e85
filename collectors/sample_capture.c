/* The method of last resort: it sees only the processes that are alive at a tick. */
#include "collectors/capture.h"
#include "collectors/follower.h"
#include "collectors/pid_namespace.h"

static void *sample_open(pid_t pid, Recorder *recorder, GError **error)
{
    Follower *follower = follower_new(recorder, (Adoption){.reaper = pid_of_parent(pid)}, error);
    if (follower != nullptr)
        follower_add(follower, pid, ROOT_PROCESS, nullptr);
    return follower;
}

static void sample_close(void *follower)
{
    follower_free(follower);
}

const CaptureOps SAMPLE_CAPTURE = {
    .name = "sample", .open = sample_open, .close = sample_close, .needs_subreaper = true};
