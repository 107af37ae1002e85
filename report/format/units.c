#include "report/format/units.h"

#include <math.h>
#include <stdio.h>

#include "base/clock.h"

Shown show(const char *format, ...)
{
    Shown shown;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(shown.text, sizeof shown.text, format, arguments);
    va_end(arguments);
    return shown;
}

Shown show_duration(int64_t ns)
{
    if (ns <= 0)
        return show(ns == 0 ? "0s" : "-");
    double seconds = seconds_from_ns(ns);
    if (seconds < 0.0005)
        return show("<1ms");
    if (seconds < 0.9995)
        return show("%.0fms", round(seconds * 1000));
    if (seconds < 9.95)
        return show("%.1fs", seconds);
    long long whole = llround(seconds), minutes = llround(seconds / 60);
    if (whole < 60)
        return show("%llds", whole);
    if (whole < 3600)
        return show("%lldm%02llds", whole / 60, whole % 60);
    return show("%lldh%02lldm", minutes / 60, minutes % 60);
}

Shown show_seconds(double seconds)
{
    return show_duration(isnan(seconds) ? UNKNOWN : llround(fmin(seconds * NS_PER_S, 0x1p62)));
}

/* At most three digits and a suffix, of which each is `step` times the one before. A figure below
 * `precise_below` has one decimal, unless that would be a zero. */
static Shown show_scaled(int64_t figure, double step, const char *const *suffix, int precise_below)
{
    if (figure < 0)
        return show("-");
    double value = (double)figure;
    for (; value >= 999.5; suffix++)
        value /= step;
    double tenths = round(value * 10);
    if (tenths < precise_below * 10 && fmod(tenths, 10) != 0)
        return show("%.1f%s", tenths / 10, *suffix);
    return show("%.0f%s", round(value), *suffix);
}

Shown show_bytes(int64_t bytes)
{
    static const char *const SUFFIXES[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    bool is_gib_or_more = bytes >= 999.5 * (1 << 20);
    return show_scaled(bytes, 1024, SUFFIXES, is_gib_or_more ? 100 : 10);
}

Shown show_count(int64_t count)
{
    static const char *const SUFFIXES[] = {"", "k", "M", "G", "T", "P", "E"};
    return show_scaled(count, 1000, SUFFIXES, 10);
}

Shown show_exact(int64_t count)
{
    if (count < 0)
        return show("-");
    if (count < 1000)
        return show("%d", (int)count);
    return show("%s,%03d", show_exact(count / 1000).text, (int)(count % 1000));
}

Shown show_percent(double share)
{
    if (!isfinite(share))
        return show("-");
    if (share > 0 && share < 0.005)
        return show("<1%%");
    return show("%.0f%%", round(share * 100));
}

Shown show_change(double ratio)
{
    if (!isfinite(ratio))
        return show("-");
    double percent = round((ratio - 1) * 100);
    return percent == 0 ? show("0%%") : show("%+.0f%%", percent);
}

Shown show_cores(double cores)
{
    if (!isfinite(cores) || cores < 0)
        return show("-");
    double rounded = round(cores * 100) / 100;
    return show("%g core%s", rounded, rounded == 1 ? "" : "s");
}

Shown show_cpus(Capacity capacity)
{
    double cpus = capacity_cpus(&capacity);
    Shown cores = show_cores(round(capacity.large + capacity.small));
    if (capacity.twins > 0 && capacity.small > 0)
        return show("%.4g threads (%s, %.0f small)", cpus, cores.text, capacity.small);
    if (capacity.twins > 0)
        return show("%.4g threads (%s)", cpus, cores.text);
    if (capacity.small > 0)
        return show("%s (%.0f small)", show_cores(cpus).text, capacity.small);
    return show_cores(cpus);
}

Shown show_figure(int64_t value, Unit unit)
{
    if (unit == UNIT_NS)
        return show_duration(value);
    return unit == UNIT_BYTES ? show_bytes(value) : show_count(value);
}

Shown show_figure_beside(int64_t value, int64_t other, Unit unit)
{
    Shown shown = show_figure(value, unit);
    if (value == other || value < 0 || strcmp(shown.text, show_figure(other, unit).text) != 0)
        return shown;
    if (unit == UNIT_COUNT)
        return show_exact(value);
    double scale = unit == UNIT_NS ? (double)NS_PER_S : 0x1p20;
    int decimals = 0;
    while (decimals < 9 && strcmp(show("%.*f", decimals, (double)value / scale).text,
                                  show("%.*f", decimals, (double)other / scale).text) == 0)
        decimals++;
    return show("%.*f%s", decimals, (double)value / scale, unit == UNIT_NS ? "s" : " MiB");
}
