#include "base/error.h"

bool fail_with_cause(GError **error, int cause, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, g_quark_from_static_string("buildstat"), cause, "%s%s%s", message,
                cause != 0 ? ": " : "", cause != 0 ? g_strerror(cause) : "");
    return false;
}
