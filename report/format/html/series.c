#include "report/format/html/series.h"

#include <math.h>

#include "report/format/tracks.h"

/* Steps times cores. 256 cores still get a step for each pixel of a wide screen. */
enum { MAX_CORE_CELLS = 400000 };

json_object *series_of_slices(const Profile *profile)
{
    const Timeline *timeline = &profile->verdicts->timeline;
    json_object *object = json_object_new_object(), *ends = json_object_new_array();
    for (size_t i = 0; i < timeline->count; i++)
        json_object_array_add(ends, json_seconds(timeline->slices[i].end_ns));
    json_set(object, "end_s", ends);

    for (const Series *series = TIMELINE_SERIES; series->key != nullptr; series++) {
        json_object *values = json_object_new_array();
        for (size_t i = 0; i < timeline->count; i++)
            json_object_array_add(values,
                                  json_number(series_value(series, profile, &timeline->slices[i])));
        json_set(object, series->key, values);
    }

    json_object *others = json_object_new_array();
    for (size_t i = 0; i < timeline->count; i++)
        json_object_array_add(others,
                              json_number(round(100 * timeline->slices[i].others_cores) / 100));
    json_set(object, "others_cores", others);

    json_object *bounds = json_object_new_array();
    for (size_t bound = 0; bound < BOUND_COUNT; bound++) {
        json_object *shares = json_object_new_array();
        for (size_t i = 0; i < timeline->count; i++) {
            double share = timeline->slices[i].verdict.shares[bound];
            json_object_array_add(shares, json_number(round(100 * share) / 100));
        }
        json_object_array_add(bounds, shares);
    }
    return json_with(object, {"shares", bounds});
}

typedef struct {
    json_object *percents; /* Null for a core that was never sampled */
    int64_t busy_ns;
    int64_t shown_ns; /* busy_ns at the end of the last step */
} CoreSeries;

static void end_step(CoreSeries *cores, size_t count, int64_t length_ns)
{
    for (CoreSeries *core = cores; core < cores + count; core++) {
        double percent = 100 * (double)(core->busy_ns - core->shown_ns) / (double)length_ns;
        if (core->percents != nullptr)
            json_object_array_add(core->percents, json_count(lround(CLAMP(percent, 0, 100))));
        core->shown_ns = core->busy_ns;
    }
}

json_object *series_of_cores(const Recording *recording)
{
    const CoreSample *samples = recording->core_samples;
    size_t sample_count = recording->core_sample_count, core_count = 1;
    for (size_t i = 0; i < sample_count; i++)
        core_count = MAX(core_count, (size_t)samples[i].core + 1);
    g_autofree CoreSeries *cores = g_new0(CoreSeries, core_count);
    for (size_t i = 0; i < sample_count; i++)
        cores[samples[i].core].percents =
            cores[samples[i].core].percents ?: json_object_new_array();

    json_object *ends = json_object_new_array(), *busy = json_object_new_array();
    int64_t shortest_ns = recording->run.wall_ns / (int64_t)(MAX_CORE_CELLS / core_count);
    int64_t start_ns = 0;
    for (size_t i = 0; i < sample_count; i++) {
        int64_t time_ns = samples[i].time_ns;
        bool last = i + 1 == sample_count;
        cores[samples[i].core].busy_ns = samples[i].busy_ns;
        if ((last || samples[i + 1].time_ns > time_ns) &&
            time_ns - start_ns > (last ? 0 : shortest_ns)) {
            end_step(cores, core_count, time_ns - start_ns);
            json_object_array_add(ends, json_seconds(time_ns));
            start_ns = time_ns;
        }
    }
    for (size_t i = 0; i < core_count; i++) {
        if (cores[i].percents != nullptr)
            json_object_array_add(busy, cores[i].percents);
    }
    return json_of({"end_s", ends}, {"busy", busy});
}
