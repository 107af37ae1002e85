#include "report/format/timeline_series.h"

#include <math.h>

#include "base/clock.h"

const Series TIMELINE_SERIES[] = {
    {"cores", offsetof(Slice, cpu_ns), 1},
    {"memory_bytes", offsetof(Slice, memory_bytes), 0},
    {"read_bytes_per_s", offsetof(Slice, read_bytes), NS_PER_S},
    {"write_bytes_per_s", offsetof(Slice, write_bytes), NS_PER_S},
    {"major_faults_per_s", offsetof(Slice, major_faults), NS_PER_S},
    {"refaults_per_s", offsetof(Slice, refaults), NS_PER_S},
    {},
};

double series_value(const Series *series, const Slice *slice)
{
    int64_t figure = *(const int64_t *)((const char *)slice + series->offset);
    int64_t length_ns = slice->end_ns - slice->start_ns;
    if (figure < 0 || length_ns <= 0)
        return NAN;
    double value = (double)figure * (series->per_ns > 0 ? series->per_ns / (double)length_ns : 1);
    return value >= 100 ? round(value) : round(value * 1000) / 1000;
}
