#include "cli/host_checks.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/host_fixes.h"
#include "cli/recordings.h"
#include "collectors/kernel_text.h"
#include "collectors/proc/usage.h"
#include "recording/read/load.h"
#include "wrapper/probe.h"

/* Smaller than any real host's allowance. */
static const RequestedLimits TRIAL_MEMORY = {.memory_bytes = 16 << 20};
static const RequestedLimits TRIAL_FRACTION = {.cpus = 0.1};

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

/* A whole run of buildstat, with a state folder of its own so that it is nobody's "latest". */
static Recording *record_trial(GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    g_autofree char *folder = self ? g_dir_make_tmp("buildstat-doctor-XXXXXX", error) : nullptr;
    if (folder == nullptr)
        return nullptr;
    g_autofree char *path = g_build_filename(folder, "trial.buildstat", nullptr);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "XDG_STATE_HOME", folder, true);
    char *command[] = {self, "-q", "-o", path, "--", self, "--version", nullptr};
    g_autofree char *complaint = nullptr;
    int status;
    Recording *trial = nullptr;
    if (g_spawn_sync(folder, command, environment, G_SPAWN_STDOUT_TO_DEV_NULL, nullptr, nullptr,
                     nullptr, &complaint, &status, error) &&
        (status == 0 || fail(error, "a trial recording failed: %s", g_strchomp(complaint))))
        trial = recording_open(path, error);
    nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    return trial;
}

static void clear_check(void *data)
{
    Check *check = data;
    g_free(check->detail);
    g_free(check->remedy);
}

/* Takes `remedy` over. It is kept only for a gap. */
static void add(Checkup *checkup, const char *id, const char *subject, Ability ability,
                const char *detail, char *remedy)
{
    if (ability == ABILITY_YES)
        g_clear_pointer(&remedy, g_free);
    Check check = {id, subject, ability, g_strdup(detail), remedy};
    g_array_append_val(checkup->checks, check);
}

/* `gap` says what is missing, or is null. */
static void add_either(Checkup *checkup, const char *id, const char *subject, const char *gap,
                       char *remedy)
{
    add(checkup, id, subject, gap == nullptr ? ABILITY_YES : ABILITY_NO, gap, remedy);
}

static void check_capture(Checkup *checkup, const CollectorOps *method, const char *subject,
                          char *remedy)
{
    g_autoptr(GError) error = nullptr;
    bool available = capture_is_available(method, &error);
    add_either(checkup, method->name, subject, available ? nullptr : error->message, remedy);
}

static void check_placement(Checkup *checkup, const char *id, const char *subject,
                            const RequestedLimits *requested, char *remedy)
{
    g_autoptr(GError) error = nullptr;
    bool possible = placement_is_possible(requested, &error);
    add_either(checkup, id, subject, possible ? nullptr : error->message, remedy);
}

static void check_scope(Checkup *checkup, const char *id, const char *subject, const char *scope,
                        char *remedy)
{
    if (scope == nullptr)
        add(checkup, id, subject, ABILITY_NO, "the kernel does not count it", remedy);
    else if (strcmp(scope, COUNTED_FOR_BUILD) == 0)
        add(checkup, id, subject, ABILITY_YES, nullptr, remedy);
    else
        add(checkup, id, subject, ABILITY_PARTLY,
            strcmp(scope, COUNTED_FOR_HOST) == 0 ? "counted for the whole host"
                                                 : "counted with the rest of the caller's cgroup",
            remedy);
}

static const char *gap_if_unknown(int64_t figure, const char *gap)
{
    return figure == UNKNOWN ? gap : nullptr;
}

static void check_counters(Checkup *checkup)
{
    const Recording *trial = checkup->trial;
    const Host *host = &trial->host;
    check_scope(checkup, "pressure", "stalls on CPU, memory and I/O", host->pressure_scope,
                host->pressure_scope == nullptr ? repair_pressure() : nullptr);
    check_scope(checkup, "paging", "paging and OOM kills", host->paging_scope, repair_paging());

    /* The trial's process may be too brief to sample, and ptrace steps aside for it. Those methods
     * read the same files as this. */
    Usage usage = process_read_usage(getpid());
    usage_fold(&usage, &trial->processes[0].usage);
    add_either(checkup, "process_io", "each process's I/O",
               gap_if_unknown(usage.read_bytes, "the kernel has no I/O accounting"), nullptr);
    add_either(checkup, "cpu_wait", "each process's wait for a CPU",
               gap_if_unknown(usage.cpu_wait_ns, "the kernel has no scheduler statistics"),
               nullptr);
    add_either(checkup, "io_wait", "each process's wait for I/O",
               gap_if_unknown(usage.io_wait_ns, "delay accounting is off"), repair_io_wait());
    bool has_disks = trial->sample_count > 0 && trial->samples[0].disk_reads != UNKNOWN;
    add_either(checkup, "disks", "how busy the disks are",
               has_disks ? nullptr : "no disk is visible", nullptr);
}

static void check_neighbours(Checkup *checkup)
{
    const char *gap = nullptr;
    char text[256];
    if (host_is_container())
        gap = "those outside this container have no name";
    else if (access("/proc/1/stat", R_OK) != 0)
        gap = "/proc hides those of other users";
    else if (!kernel_read("/proc/1", "io", text, sizeof text) && access("/proc/1/io", F_OK) == 0)
        gap = "those of other users are named for their CPU, but not for their I/O";
    add(checkup, "neighbours", "other busy programs", gap ? ABILITY_PARTLY : ABILITY_YES, gap,
        nullptr);
}

static void check_folder(Checkup *checkup)
{
    g_autoptr(GError) error = nullptr;
    g_autofree char *path = recordings_new_path(&error);
    g_autofree char *folder = path != nullptr ? g_path_get_dirname(path) : nullptr;
    if (folder != nullptr && access(folder, W_OK) != 0)
        fail_errno(&error, "cannot write to %s", folder);
    add_either(checkup, "recordings", "keeping recordings",
               error != nullptr ? error->message : nullptr,
               g_strdup("export XDG_STATE_HOME=\"$(mktemp -d)\""));
}

Checkup *checkup_run(GError **error)
{
    /* With SIGCHLD ignored, the trials could not be waited for. */
    signal(SIGCHLD, SIG_DFL);
    Recording *trial = record_trial(error);
    if (trial == nullptr)
        return nullptr;
    Checkup *checkup = g_new(Checkup, 1);
    *checkup = (Checkup){trial, g_array_new(false, false, sizeof(Check))};
    g_array_set_clear_func(checkup->checks, clear_check);

    check_capture(checkup, &BPF_CAPTURE, "every process, by eBPF", repair_bpf());
    check_capture(checkup, &PTRACE_CAPTURE, "every process, by ptrace", repair_ptrace());
    check_placement(checkup, "cgroup", "a cgroup for the build", &(RequestedLimits){},
                    repair_cgroup());
    check_counters(checkup);
    check_neighbours(checkup);
    check_placement(checkup, "rehearse_memory", "--memory", &TRIAL_MEMORY,
                    repair_limit(HIERARCHY_MEMORY));
    check_placement(checkup, "rehearse_fraction", "a fractional --cpus", &TRIAL_FRACTION,
                    repair_limit(HIERARCHY_CPU));
    check_folder(checkup);
    return checkup;
}

void checkup_free(Checkup *checkup)
{
    if (checkup == nullptr)
        return;
    recording_free(checkup->trial);
    g_array_unref(checkup->checks);
    g_free(checkup);
}
