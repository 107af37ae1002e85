#include "tests/unit/builds.h"

#include <math.h>

#include "tests/unit/unit.h"

void build_clear(SketchedBuild *build)
{
    g_clear_pointer(&build->profile, profile_free);
    g_clear_pointer(&build->recording, recording_free);
}

int64_t build_job(SketchedBuild *build, int64_t parent, double start_s, double end_s,
                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return sketch_process(build->recording, (Sketch){parent, start_s, end_s, end_s - start_s,
                                                     command, .peak_rss_bytes = 100 * MIB});
}

int64_t build_idler(SketchedBuild *build, int64_t parent, double start_s, double end_s,
                    const char *command)
{
    return sketch_process(build->recording, (Sketch){parent, start_s, end_s, .command = command});
}

void build_makeflags(SketchedBuild *build, int jobs, bool jobserver)
{
    Exec *exec = &build->recording->execs[build->recording->exec_count - 1];
    exec->jobs = jobs;
    exec->jobserver = jobserver;
}

void build_analyse(SketchedBuild *build)
{
    build->profile = profile_of(build->recording);
}

SketchedBuild build_flat(int count, int jobs, int cpus)
{
    double round_s = fmax((double)jobs / cpus, 1),
           compiled_s = round_s * ceil((double)count / jobs);
    g_autofree char *make = g_strdup_printf("make -j%d", jobs);
    SketchedBuild build = {.recording = sketch_new(make, compiled_s + 2, cpus)};
    g_autoptr(GString) objects = g_string_new(nullptr);
    for (int i = 0; i < count; i++) {
        double start_s = round_s * floor((double)i / jobs);
        int64_t id =
            build_job(&build, 0, start_s, start_s + round_s, "gcc -c f%d.c -o f%d.o", i, i);
        build.recording->processes[id].usage.cpu_ns = sketch_ns(1);
        build.recording->processes[id].usage.cpu_wait_ns = sketch_ns(round_s - 1);
        g_string_append_printf(objects, " f%d.o", i);
    }
    build_job(&build, 0, compiled_s, compiled_s + 2, "gcc -o app%s", objects->str);
    return build;
}
