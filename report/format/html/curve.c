#include "report/format/html/curve.h"

#include "base/side_task.h"
#include "report/analysis/predict/prediction.h"

struct PendingCurve {
    const Profile *profile;
    SideTask *task;
    json_object *described;
};

static void describe_curve(void *data)
{
    PendingCurve *pending = data;
    json_object *described = json_object_new_object(), *points = json_object_new_array();
    g_autoptr(Model) model = model_new(pending->profile);
    Curve curve = model_curve(model, (Machine){});
    for (const Prediction *at = curve.points; at < curve.points + CURVE_POINT_COUNT; at++) {
        json_object *point = json_object_new_object();
        json_set(point, "cpus", json_number(at->machine.cpus));
        json_set(point, "jobs",
                 json_count(at->machine.jobs < SLOTS_UNLIMITED ? at->machine.jobs : UNKNOWN));
        json_set(point, "wall_s", json_number(at->wall_s));
        json_set(point, "peak_memory_bytes", json_count(at->peak_memory_bytes));
        json_object_array_add(points, point);
    }
    json_set(described, "points", points);
    json_set(described, "knee", json_count((int64_t)curve.knee));
    pending->described = described;
}

PendingCurve *curve_start(const Profile *profile)
{
    PendingCurve *pending = g_new0(PendingCurve, 1);
    pending->profile = profile;
    pending->task = side_task_start(describe_curve, pending);
    return pending;
}

json_object *curve_finish(PendingCurve *pending)
{
    side_task_finish(pending->task);
    json_object *described = pending->described;
    g_free(pending);
    return described;
}
