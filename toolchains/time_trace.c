#include "toolchains/time_trace.h"

#include <json.h>
#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "toolchains/programs.h"

#define TRACE_OPTION "-ftime-trace"
/* Searching for this is far quicker than parsing every event. */
#define HEADER_EVENT "\"name\":\"Source\""

enum {
    CHUNK_BYTES = 64 << 10,
    MAX_EVENT_BYTES = 8 << 10, /* it has a path */
    MAX_TRACE_BYTES = 1 << 30,
    MAX_EVENTS = 20'000, /* of headers; the largest compiles have some thousands */
};

/* An hour, which keeps the sums of a crafted file in range. */
constexpr int64_t MAX_DURATION_US = INT64_C(3'600'000'000);

bool may_ask_for_time_trace(const char *words, size_t size)
{
    return size > 0 && memmem(words, size, TRACE_OPTION, strlen(TRACE_OPTION)) != nullptr;
}

GStrv time_trace_paths(char *const *argv)
{
    const char *option = nullptr;
    for (char *const *word = argv; *word != nullptr; word++) {
        if (strcmp(*word, TRACE_OPTION) == 0 || g_str_has_prefix(*word, TRACE_OPTION "="))
            option = *word + strlen(TRACE_OPTION);
    }
    Program program = program_identify(argv);
    if (option == nullptr || !is_toolchain(program.tool->role))
        return nullptr;
    g_auto(ParsedCommand) command = parsed_command_new();
    program_parse(program, argv, &command);
    g_autofree char *beside_output = path_with_ending(command.output ?: "", ".json");
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    if (*option == '=') {
        g_autofree char *in_folder =
            g_strconcat(option + 1, "/", path_name(beside_output), nullptr);
        g_strv_builder_add_many(paths, option + 1, in_folder, nullptr);
    } else {
        g_strv_builder_add(paths, beside_output);
    }
    return g_strv_builder_end(paths);
}

typedef struct {
    int64_t start_us;
    int64_t duration_us;
} Span;

typedef struct {
    HeaderTrace trace;
    GArray *outermost; /* the Span of each header that none so far encloses */
    size_t event_count;
    json_tokener *tokener;
    /* Since Clang 19 a header has an event for its beginning, and directly after it one for its
     * end. Before, it has one with a duration. */
    char *begun;
    int64_t begun_us;
} TraceReader;

static const char *text_of(json_object *object, const char *key)
{
    return json_object_get_string(json_object_object_get(object, key)) ?: "";
}

static int64_t number_of(json_object *object, const char *key)
{
    int64_t number = json_object_get_int64(json_object_object_get(object, key));
    return MAX(number, 0);
}

/* Headers come in the order of their ends, so each follows those that it includes. */
static void add_header(TraceReader *reader, const char *path, Span span)
{
    GArray *spans = reader->outermost;
    if (*path == '\0' || span.duration_us < 0 || span.duration_us > MAX_DURATION_US ||
        ++reader->event_count > MAX_EVENTS)
        return;
    int64_t nested_us = 0;
    while (spans->len > 0 && g_array_index(spans, Span, spans->len - 1).start_us >= span.start_us) {
        nested_us += g_array_index(spans, Span, spans->len - 1).duration_us;
        g_array_set_size(spans, spans->len - 1);
    }
    g_array_append_val(spans, span);
    TracedHeader *header = g_hash_table_lookup(reader->trace.headers, path);
    if (header == nullptr)
        g_hash_table_insert(reader->trace.headers, g_strdup(path),
                            header = g_new0(TracedHeader, 1));
    header->parse_us += span.duration_us;
    header->self_us += MAX(span.duration_us - nested_us, 0);
}

static void add_event(TraceReader *reader, json_object *event)
{
    const char *phase = text_of(event, "ph");
    const char *path = text_of(json_object_object_get(event, "args"), "detail");
    g_autofree char *begun = g_steal_pointer(&reader->begun);
    if (strcmp(phase, "X") == 0) {
        add_header(reader, path, (Span){number_of(event, "ts"), number_of(event, "dur")});
    } else if (strcmp(phase, "b") == 0) {
        reader->begun = g_strdup(path);
        reader->begun_us = number_of(event, "ts");
    } else if (strcmp(phase, "e") == 0 && begun != nullptr) {
        add_header(reader, begun,
                   (Span){reader->begun_us, number_of(event, "ts") - reader->begun_us});
    }
}

/* Reads the events that start before `limit`, and returns where the rest does. Clang writes an
 * event's arguments after its name, so the brace before the name is the event's own. */
static const char *read_events(TraceReader *reader, const char *at, const char *limit,
                               const char *end)
{
    for (const char *name;
         (name = memmem(at, (size_t)(end - at), HEADER_EVENT, strlen(HEADER_EVENT)));) {
        const char *start = memrchr(at, '{', (size_t)(name - at));
        if (start != nullptr && start >= limit)
            break;
        at = name + strlen(HEADER_EVENT);
        if (start == nullptr)
            continue;
        json_tokener_reset(reader->tokener);
        json_object *event =
            json_tokener_parse_ex(reader->tokener, start, (int)MIN(end - start, MAX_EVENT_BYTES));
        add_event(reader, event);
        json_object_put(event);
    }
    return MAX(at, limit);
}

HeaderTrace header_trace_read(int fd)
{
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(Span));
    TraceReader reader = {{g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), 0},
                          spans,
                          .tokener = json_tokener_new()};
    g_autofree char *text = g_malloc(CHUNK_BYTES);
    size_t kept = 0;
    for (ssize_t size = 1, total = 0; size > 0 && total < MAX_TRACE_BYTES; total += size) {
        size = read(fd, text + kept, CHUNK_BYTES - kept);
        const char *end = text + kept + MAX(size, 0);
        /* An event near the end of a chunk may go on in the next. */
        const char *limit = size > 0 ? end - MIN(end - text, MAX_EVENT_BYTES) : end;
        const char *rest = read_events(&reader, text, limit, end);
        kept = (size_t)(end - rest);
        memmove(text, rest, kept);
    }
    for (guint i = 0; i < spans->len; i++)
        reader.trace.total_us += g_array_index(spans, Span, i).duration_us;
    json_tokener_free(reader.tokener);
    g_free(reader.begun);
    return reader.trace;
}

void header_trace_clear(HeaderTrace *trace)
{
    g_hash_table_unref(trace->headers);
}
