#include "tests/unit/cxx_project.h"

#include "tests/unit/unit.h"

void project_clear(Project *project)
{
    precompilations_free(project->precompilations);
    header_costs_free(project->costs);
    parse_times_free(project->times);
    units_free(project->units);
    build_clear(&project->build);
}

Input *project_add_code(Project *project, const char *path, double parse_s, const char *includes)
{
    Input *input = sketch_input(project->build.recording, path, 1, includes);
    input->code = (CodeMeasures){.tokens = 1'000'000};
    input->code = (CodeMeasures){
        .tokens = 1 + llround(1e6 * parse_s / typical_parse_s(&input->code, DIALECT_CXX)),
        .is_guarded = 1};
    return input;
}

Project project_new(const char *command, int cpus)
{
    Project project = {.build.recording = sketch_new(command, 0, cpus)};
    project.build.recording->run.files = FILES_ALL;
    project_add_code(&project, LIBRARY "regex", 0.1, "<bits/regex.h>");
    project_add_code(&project, LIBRARY "bits/regex.h", 0.4, "");
    return project;
}

int64_t project_add_compile(Project *project, const char *command, double cpu_s,
                            const char *includes, const char *headers)
{
    g_autofree char *source = g_strdup_printf("f%zu.cc", project->build.recording->process_count);
    g_autoptr(GString) line = g_string_new(command);
    g_string_replace(line, "@", source, 0);
    project_add_code(project, source, 0, includes)->code.tokens = 200;
    int64_t id =
        build_job(&project->build, 0, project->end_s, project->end_s + cpu_s, "%s", line->str);
    project->end_s += cpu_s;
    g_autofree char *paths = g_strdup_printf("%s %s", source, headers);
    sketch_files(project->build.recording, id, ACCESS_READ, g_strchomp(paths));
    return id;
}

void project_add_compiles(Project *project, int count, double cpu_s, const char *includes,
                          const char *headers)
{
    for (int i = 0; i < count; i++)
        project_add_compile(project, "g++ -c @ -o @.o", cpu_s, includes, headers);
}

void project_analyse(Project *project)
{
    Recording *recording = project->build.recording;
    recording->run.wall_ns = recording->processes[0].end_ns = sketch_ns(project->end_s);
    build_analyse(&project->build);
    project->units = units_find(project->build.profile->invocations);
    project->times = parse_times_estimate(project->units);
    project->costs = header_costs_find(project->times, SIZE_MAX);
    project->precompilations = precompilations_find(project->times, project->build.profile);
}

const HeaderCost *project_cost_of(const Project *project, const char *ending)
{
    for (guint i = 0; i < project->costs->items->len; i++) {
        const HeaderCost *cost = &g_array_index(project->costs->items, HeaderCost, i);
        if (g_str_has_suffix(cost->file->path, ending))
            return cost;
    }
    fail_msg("no header %s", ending);
    return nullptr;
}
