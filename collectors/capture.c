#include "collectors/capture.h"

#include "base/error.h"
#include "collectors/declared/drivers.h"
#include "collectors/inputs/inputs.h"

const CollectorOps *const CAPTURE_METHODS[] = {&BPF_CAPTURE, &PTRACE_CAPTURE, &SAMPLE_CAPTURE,
                                               nullptr};

static bool open_method(Capture *capture, const CollectorOps *wanted, FilesWanted files,
                        const Holder *holder, const Build *build, Recorder *recorder,
                        GError **error)
{
    ProcessTable *processes = process_table_new(recorder);
    LiveProcess command = process_table_add(processes, NONE, build->pid, 0);
    *capture =
        (Capture){.context = {build, recorder, processes, command, {}, files, .files = FILES_NONE}};
    capture->context.holder = holder;
    capture->context.drivers = drivers_new(&capture->context);
    capture->context.inputs = inputs_new(&capture->context);
    capture->daemons = daemons_new(&capture->context);
    g_autoptr(GError) refusal = nullptr;
    for (const CollectorOps *const *method = CAPTURE_METHODS; *method != nullptr; method++) {
        if (wanted != nullptr && *method != wanted)
            continue;
        g_autoptr(GError) previous = g_steal_pointer(&refusal);
        capture->state = (*method)->open(&capture->context, &refusal);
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
    if ((wanted == nullptr && files != WANT_FILES_ALL) || refusal == nullptr)
        return true;
    daemons_free(capture->daemons);
    drivers_close(capture->context.drivers);
    inputs_close(capture->context.inputs);
    process_table_free(processes);
    if (wanted == nullptr)
        return fail(error, "%s, and neither is available. See `buildstat doctor`",
                    refusal->message);
    return fail(error, "%s capture is not available: %s", wanted->name, refusal->message);
}

static void free_holding_context(CollectorContext *context)
{
    process_table_free(context->processes);
    recorder_free_discarding(context->recorder);
}

static bool open_holding_tracer(Capture *capture, GError **error)
{
    CollectorContext *context = &capture->holding_context;
    *context = (CollectorContext){.build = capture->context.build,
                                  .recorder = recorder_new_discarding(),
                                  .files_wanted = WANT_FILES_NONE,
                                  .holder = capture->context.holder};
    context->processes = process_table_new(context->recorder);
    context->command = process_table_add(context->processes, NONE, context->build->pid, 0);
    capture->holding_tracer = PTRACE_CAPTURE.open(context, error);
    capture->context.tracer = context->tracer;
    if (capture->holding_tracer != nullptr)
        return true;
    free_holding_context(context);
    g_prefix_error(error, "--govern holds jobs with ptrace: ");
    return false;
}

bool capture_open(Capture *capture, const CollectorOps *wanted, FilesWanted files,
                  const Holder *holder, const Build *build, Recorder *recorder, GError **error)
{
    if (!open_method(capture, wanted, files, holder, build, recorder, error))
        return false;
    if (holder == nullptr || capture->method == &PTRACE_CAPTURE ||
        open_holding_tracer(capture, error))
        return true;
    capture_stop(capture);
    capture_close(capture);
    return false;
}

void capture_stop(Capture *capture)
{
    if (capture->holding_tracer != nullptr) {
        PTRACE_CAPTURE.close(capture->holding_tracer);
        capture->context.traced = capture->holding_context.traced;
        free_holding_context(&capture->holding_context);
    }
    daemons_stop(capture->daemons);
    if (capture->method != nullptr)
        capture->method->close(capture->state);
}

void capture_close(Capture *capture)
{
    daemons_free(capture->daemons);
    drivers_close(capture->context.drivers);
    inputs_close(capture->context.inputs);
    process_table_end_survivors(capture->context.processes);
    process_table_free(capture->context.processes);
}
