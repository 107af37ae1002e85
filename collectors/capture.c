#include "collectors/capture.h"

#include "recording/error.h"

const CaptureOps *const CAPTURE_METHODS[] = {&BPF_CAPTURE, &PTRACE_CAPTURE, &SAMPLE_CAPTURE, NULL};

bool capture_open(Capture *capture, const CaptureOps *wanted, pid_t pid, Recorder *recorder,
                  GError **error)
{
    *capture = (Capture){0};
    g_autoptr(GError) refusal = NULL;
    for (const CaptureOps *const *method = CAPTURE_METHODS; *method != NULL; method++) {
        if (wanted != NULL && *method != wanted)
            continue;
        g_autoptr(GError) previous = g_steal_pointer(&refusal);
        capture->state = (*method)->open(pid, recorder, &refusal);
        if (capture->state == NULL)
            continue;
        capture->method = *method;
        if (*method == &SAMPLE_CAPTURE)
            recorder_blind_spot(recorder,
                                "Processes were sampled, so short ones were missed%s%s. "
                                "`buildstat doctor` says how to see them all.",
                                previous != NULL ? ": " : "",
                                previous != NULL ? previous->message : "");
        return true;
    }
    return wanted == NULL || refusal == NULL ||
           fail(error, "%s capture is not available: %s", wanted->name, refusal->message);
}

void capture_close(Capture *capture)
{
    if (capture->method != NULL)
        capture->method->close(capture->state);
}
