#include "cli/host_checks.h"

#include <errno.h>
#include <ftw.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/error.h"
#include "base/interned.h"
#include "cli/recordings.h"
#include "collectors/bpf/capture.h"
#include "collectors/capture.h"
#include "collectors/counters/counter.h"
#include "collectors/kernel_text.h"
#include "collectors/limits.h"
#include "collectors/proc/usage.h"
#include "recording/read/load.h"
#include "wrapper/children.h"
#include "wrapper/placement.h"

/* Smaller than any real host's allowance. */
static const RequestedLimits TRIAL_MEMORY = {.memory_bytes = 16 << 20};
static const RequestedLimits TRIAL_FRACTION = {.cpus = 0.1};
/* The kernel's fixed inode number for the first PID namespace. */
constexpr ino_t INITIAL_PID_NAMESPACE = 0xEFFFFFFC;
/* Yama lets only root trace at this setting. At the next one, only a reboot helps. */
constexpr int YAMA_ADMIN_ONLY = 2;
/* Up to this setting, anybody may count their own programs. Debian and Ubuntu go beyond it. */
constexpr int PERF_USER_SPACE_ONLY = 2;

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

/* A whole run of buildstat, with a state folder of its own so that it is nobody's "latest". */
Recording *host_checks_record_trial(GError **error)
{
    /* With SIGCHLD ignored, no trial could be waited for. */
    signal(SIGCHLD, SIG_DFL);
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

static HostSupport yes_or_no(bool available, const char *gap)
{
    return available ? (HostSupport){ABILITY_YES, nullptr} : (HostSupport){ABILITY_NO, gap};
}

/* Frees `error`, which may be null. */
static HostSupport yes_unless(GError *error)
{
    g_autoptr(GError) owned = error;
    return yes_or_no(owned == nullptr,
                     owned != nullptr ? g_intern_string(owned->message) : nullptr);
}

static HostSupport try_capture(const CollectorOps *method)
{
    GError *error = nullptr;
    Build build = {.pid = child_idle(fork(), &error)};
    if (build.pid < 0)
        return yes_unless(error);
    Recorder *recorder = recorder_create(nullptr, nullptr);
    Capture capture;
    if (capture_open(&capture, method, WANT_FILES_AUTO, nullptr, &build, recorder, &error)) {
        kill(build.pid, SIGKILL);
        capture_stop(&capture);
        capture_close(&capture);
    }
    child_kill(build.pid);
    recorder_close(recorder, nullptr, nullptr);
    return yes_unless(error);
}

/* Whether a build would get a cgroup of its own, with these limits. */
static HostSupport try_placement(RequestedLimits requested)
{
    GError *error = nullptr;
    g_auto(Placement) placement = {.requested = requested};
    pid_t pid = child_idle(placement_fork(&placement), &error);
    bool placed = pid > 0 && placement_complete(&placement, &error);
    child_kill(pid);
    if (!placed)
        return yes_unless(error);
    return yes_or_no(placement_version(&placement) != nullptr,
                     placement.obstacles[HIERARCHY_MEMORY]
                         ?: placement.obstacles[HIERARCHY_UNIFIED]);
}

static HostSupport check_counter(const char *scope)
{
    if (g_strcmp0(scope, COUNTED_FOR_HOST) == 0)
        return (HostSupport){ABILITY_PARTLY, "counted for the whole host"};
    if (g_strcmp0(scope, COUNTED_FOR_SHARED) == 0)
        return (HostSupport){ABILITY_PARTLY, "counted with the rest of the caller's cgroup"};
    return yes_or_no(scope != nullptr, "the kernel does not count it");
}

/* Whether we have a PID namespace of our own. What is missing there is granted from outside. */
static bool is_container(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != INITIAL_PID_NAMESPACE;
}

static HostSupport check_neighbours(void)
{
    const char *gap = nullptr;
    char text[256];
    if (is_container())
        gap = "those outside this container have no name";
    else if (access("/proc/1/stat", R_OK) != 0)
        gap = "/proc hides those of other users";
    else if (!kernel_read("/proc/1", "io", text, sizeof text) && kernel_has("/proc/1", "io"))
        gap = "those of other users are named for their CPU, but not for their I/O";
    return (HostSupport){gap != nullptr ? ABILITY_PARTLY : ABILITY_YES, gap};
}

static HostSupport check_files(const char *files)
{
    if (strcmp(files, FILES_DECLARED) == 0)
        return (HostSupport){ABILITY_PARTLY, "only those that the build declares"};
    return yes_or_no(strcmp(files, FILES_ALL) == 0, "the eBPF program for them does not load");
}

static bool perf_is_restricted(void)
{
    return kernel_read_number("/proc/sys/kernel", "perf_event_paranoid") > PERF_USER_SPACE_ONLY;
}

static HostCheck check_hardware_counters(const Usage *trial, const char *sudo)
{
    HostCheck check = {"hardware_counters", "instructions and cycles",
                       .support.ability = ABILITY_NO};
    Counter *counter = counter_open(getpid(), PERF_COUNT_HW_INSTRUCTIONS);
    if (counter != nullptr) {
        counter_close(counter);
        check.support = yes_or_no(trial->instructions > 0,
                                  "the counters are in other use, or not every core has them");
    } else if (errno != EACCES && errno != EPERM) {
        check.support.gap = errno == ENOSYS
                                ? "the kernel has no performance events"
                                : "the processor has no counters, or its hypervisor hides them";
    } else if (perf_is_restricted()) {
        check.support.gap = "kernel.perf_event_paranoid forbids them";
        check.fix =
            intern_printf("%ssysctl kernel.perf_event_paranoid=%d", sudo, PERF_USER_SPACE_ONLY);
    } else {
        check.support.gap = "a security policy forbids perf_event_open";
        check.fix = is_container() ? "docker run --cap-add PERFMON ..." : nullptr;
    }
    return check;
}

static HostSupport check_folder(void)
{
    GError *error = nullptr;
    g_autofree char *path = recordings_new_path(&error);
    g_autofree char *folder = path != nullptr ? g_path_get_dirname(path) : nullptr;
    if (folder != nullptr && access(folder, W_OK) != 0)
        fail_errno(&error, "cannot write to %s", folder);
    return yes_unless(error);
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static const char *sudo(void)
{
    return geteuid() == 0 ? "" : "sudo ";
}

/* Each of these gives the one shell command that would mend a gap here, or null where none would.
 */
static const char *fix_for_bpf(void)
{
    g_autofree char *helper = bpf_helper_path();
    g_autofree char *quoted = g_shell_quote(helper);
    if (!exists("/sys/kernel/btf/vmlinux"))
        return nullptr;
    if (geteuid() != 0 && exists(helper) &&
        getxattr(helper, "security.capability", nullptr, 0) <= 0)
        return intern_printf("sudo setcap cap_bpf,cap_perfmon+ep %s", quoted);
    return is_container() ? "docker run --cap-add BPF --cap-add PERFMON ..." : nullptr;
}

static const char *fix_for_ptrace(void)
{
    if (kernel_read_number("/proc/sys/kernel/yama", "ptrace_scope") == YAMA_ADMIN_ONLY)
        return intern_printf("%ssysctl kernel.yama.ptrace_scope=1", sudo());
    return is_container() ? "docker run --cap-add SYS_PTRACE ..." : nullptr;
}

/* Gives the user a cgroup, and moves the shell that runs the command into it. For its children to
 * have v2 controllers, it must lie beside the caller's, with the shell one level further down. It
 * counts what v1's hierarchy `resource` would, and with `limiting` can limit it. */
static const char *fix_for_cgroup(Hierarchy resource, bool limiting)
{
    Cgroup cgroups[HIERARCHY_COUNT];
    cgroups_find(cgroups);
    Cgroup caller = cgroups_governing(cgroups, resource);
    const char *parent = caller.directory, *enable = "";
    if (parent == nullptr || geteuid() == 0 || is_container())
        return nullptr;
    /* A shell that left a limited cgroup would escape its limits; beneath it, it would not see
     * them. */
    if (limits_memory_bytes(parent) >= 0 || limits_quota_millicpus(parent) >= 0)
        return nullptr;
    if (limiting && cgroups[resource].directory == nullptr) {
        parent = cgroups_parent(caller).directory ?: parent;
        enable = "for d in .. .; do echo +cpu +memory >$d/cgroup.subtree_control; done; ";
    }
    g_autofree char *quoted = g_shell_quote(intern_printf("%s/uid-%u", parent, geteuid()));
    return intern_printf("sudo sh -ec 'mkdir -p \"$0/shell\"; cd \"$0\"; %schown -R %u .; "
                         "echo $1 >shell/cgroup.procs' %s $$",
                         enable, geteuid(), quoted);
}

/* The distributions that build pressure in but leave it off are those that have grubby. */
static const char *fix_for_pressure(void)
{
    g_autofree char *grubby = g_find_program_in_path("grubby");
    if (grubby == nullptr && !exists("/usr/sbin/grubby"))
        return nullptr;
    return intern_printf("%sgrubby --update-kernel=ALL --args=psi=1  # then reboot", sudo());
}

static const char *fix_for_paging(void)
{
    if (!exists("/run/systemd/system") || !exists("/sys/fs/cgroup/cgroup.controllers"))
        return nullptr;
    return intern_printf("systemd-run %s--scope buildstat -- ...", geteuid() == 0 ? "" : "--user ");
}

static const char *fix_for_io_wait(void)
{
    if (!exists("/proc/sys/kernel/task_delayacct"))
        return nullptr;
    return intern_printf("%ssysctl kernel.task_delayacct=1%s", sudo(),
                         is_container() ? "  # on the host" : "");
}

GArray *host_checks_run(const Recording *trial)
{
    const Host *host = &trial->host;
    /* The trial's process may be too brief to sample, and ptrace steps aside for it. Those methods
     * read the same files as this. */
    Usage usage = process_read_usage(getpid());
    usage_fold(&usage, &trial->processes[0].usage);
    bool has_disks = trial->sample_count > 0 && trial->samples[0].disk_reads != UNKNOWN;
    HostCheck checks[] = {
        {"bpf", "every process, by eBPF", try_capture(&BPF_CAPTURE), fix_for_bpf()},
        {"ptrace", "every process, by ptrace", try_capture(&PTRACE_CAPTURE), fix_for_ptrace()},
        {"files", "each job's files", check_files(trial->run.files), fix_for_bpf()},
        {"cgroup", "a cgroup for the build", try_placement((RequestedLimits){}),
         fix_for_cgroup(HIERARCHY_MEMORY, false)},
        {"pressure", "stalls on CPU, memory and I/O", check_counter(host->pressure_scope),
         host->pressure_scope == nullptr ? fix_for_pressure() : nullptr},
        {"paging", "paging and OOM kills", check_counter(host->paging_scope), fix_for_paging()},
        {"process_io", "each process's I/O",
         yes_or_no(usage.read_bytes != UNKNOWN, "the kernel has no I/O accounting"), nullptr},
        {"cpu_wait", "each process's wait for a CPU",
         yes_or_no(usage.cpu_wait_ns != UNKNOWN, "the kernel has no scheduler statistics"),
         nullptr},
        {"io_wait", "each process's wait for I/O",
         yes_or_no(usage.io_wait_ns != UNKNOWN, "delay accounting is off"), fix_for_io_wait()},
        check_hardware_counters(&usage, sudo()),
        {"disks", "how busy the disks are", yes_or_no(has_disks, "no disk is visible"), nullptr},
        {"neighbours", "other busy programs", check_neighbours(), nullptr},
        {"rehearse_memory", "--memory", try_placement(TRIAL_MEMORY),
         fix_for_cgroup(HIERARCHY_MEMORY, true)},
        {"rehearse_fraction", "a fractional --cpus", try_placement(TRIAL_FRACTION),
         fix_for_cgroup(HIERARCHY_CPU, true)},
        {"recordings", "keeping recordings", check_folder(),
         "export XDG_STATE_HOME=\"$(mktemp -d)\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        if (checks[i].support.ability == ABILITY_YES)
            checks[i].fix = nullptr;
    }
    return g_array_append_vals(g_array_new(false, false, sizeof *checks), checks,
                               G_N_ELEMENTS(checks));
}
