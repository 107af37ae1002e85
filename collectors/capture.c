#include "collectors/capture.h"

#include "base/error.h"

const CaptureOps *const CAPTURE_METHODS[] = {&BPF_CAPTURE, &PTRACE_CAPTURE, &SAMPLE_CAPTURE,
                                             nullptr};

bool capture_open(Capture *capture, const CaptureOps *wanted, pid_t pid, Recorder *recorder,
                  GError **error)
{
    *capture = (Capture){};
    g_autoptr(GError) refusal = nullptr;
    for (const CaptureOps *const *method = CAPTURE_METHODS; *method != nullptr; method++) {
        if (wanted != nullptr && *method != wanted)
            continue;
        g_autoptr(GError) previous = g_steal_pointer(&refusal);
        capture->state = (*method)->open(pid, recorder, &refusal);
        if (capture->state == nullptr)
            continue;
        capture->method = *method;
        if (*method == &SAMPLE_CAPTURE)
            recorder_blind_spot(recorder,
                                "Processes were sampled, so short ones were missed%s%s. "
                                "`buildstat doctor` says how to see them all.",
                                previous != nullptr ? ": " : "",
                                previous != nullptr ? previous->message : "");
        return true;
    }
    return wanted == nullptr || refusal == nullptr ||
           fail(error, "%s capture is not available: %s", wanted->name, refusal->message);
}

void capture_close(Capture *capture)
{
    if (capture->method != nullptr)
        capture->method->close(capture->state);
}
