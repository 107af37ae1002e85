#include "recording/read/btree.h"

enum {
    INTERIOR_PAGE = 5,
    LEAF_PAGE = 13,
    /* A page starts with these, and then has the offset of each cell. */
    INTERIOR_HEADER_BYTES = 12,
    LEAF_HEADER_BYTES = 8,
    CELL_COUNT_OFFSET = 3,
    LAST_CHILD_OFFSET = 8,
    PAGE_NUMBER_BYTES = 4,
    /* SQLite's own limit. */
    MAX_DEPTH = 20,
    /* A scan fetches each page once, but a crafted tree can reach one again and again. */
    FETCHES_PER_PAGE = 2,
    /* A cell starts with two varints, which are read before its place is checked. */
    PAGE_PADDING_BYTES = 2 * RECORD_PADDING_BYTES,
    /* An exec has its command twice. */
    MAX_RECORD_BYTES = 3 * MAX_COMMAND_BYTES,
};

typedef struct {
    Connection *connection;
    bool backwards;
    RecordTaker *take;
    void *data;
    int64_t fetches_left;
    uint8_t *overflow_page;
    GByteArray *long_record;
} Scan;

static size_t read_16(const uint8_t *at)
{
    return (size_t)at[0] << 8 | at[1];
}

static uint32_t read_page_number(const uint8_t *at)
{
    return (uint32_t)(read_16(at) << 16 | read_16(at + 2));
}

static uint8_t *page_new(const Connection *connection)
{
    return g_malloc0(connection->page_bytes + PAGE_PADDING_BYTES);
}

static ScanResult fetch(Scan *scan, uint32_t number, uint8_t *page)
{
    if (scan->fetches_left-- <= 0)
        return SCAN_LOOPS;
    return connection_read_page(scan->connection, number, page) ? SCAN_DONE : SCAN_MALFORMED;
}

/* How much of a record lies in its cell. The rest is in a chain of overflow pages. */
static size_t local_bytes(size_t size, size_t usable_bytes)
{
    size_t most = usable_bytes - 35, least = (usable_bytes - 12) * 32 / 255 - 23;
    if (size <= most)
        return size;
    size_t filling = least + (size - least) % (usable_bytes - PAGE_NUMBER_BYTES);
    return filling <= most ? filling : least;
}

static ScanResult gather_long_record(Scan *scan, const uint8_t *start, size_t local, size_t size)
{
    GByteArray *record = g_byte_array_set_size(scan->long_record, 0);
    g_byte_array_append(record, start, local);
    uint8_t *page = scan->overflow_page;
    for (const uint8_t *link = start + local; record->len < size; link = page) {
        ScanResult result = fetch(scan, read_page_number(link), page);
        if (result != SCAN_DONE)
            return result;
        g_byte_array_append(
            record, page + PAGE_NUMBER_BYTES,
            MIN(size - record->len, scan->connection->usable_bytes - PAGE_NUMBER_BYTES));
    }
    g_byte_array_append(record, (uint8_t[RECORD_PADDING_BYTES]){}, RECORD_PADDING_BYTES);
    return SCAN_DONE;
}

static ScanResult take_cell(Scan *scan, const uint8_t *page, const uint8_t *at)
{
    size_t usable_bytes = scan->connection->usable_bytes, size = varint_next(&at);
    int64_t rowid = (int64_t)varint_next(&at);
    size_t local = local_bytes(size, usable_bytes);
    if (size > MAX_RECORD_BYTES ||
        (size_t)(at - page) + local + (local < size ? PAGE_NUMBER_BYTES : 0) > usable_bytes)
        return SCAN_MALFORMED;
    if (local < size) {
        ScanResult result = gather_long_record(scan, at, local, size);
        if (result != SCAN_DONE)
            return result;
        at = scan->long_record->data;
    }
    const uint8_t *types = at;
    size_t header_bytes = varint_next(&types);
    if (header_bytes > size || header_bytes < (size_t)(types - at))
        return SCAN_MALFORMED;
    Record record = {rowid, types, at + header_bytes, at + header_bytes, at + size};
    return scan->take(scan->data, record) ? SCAN_DONE : SCAN_STOPPED;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static ScanResult scan_page(Scan *scan, uint32_t number, int depth)
{
    g_autofree uint8_t *page = page_new(scan->connection);
    ScanResult result = depth < MAX_DEPTH ? fetch(scan, number, page) : SCAN_LOOPS;
    if (result != SCAN_DONE)
        return result;
    bool is_leaf = page[0] == LEAF_PAGE;
    size_t usable_bytes = scan->connection->usable_bytes;
    size_t cell_count = read_16(page + CELL_COUNT_OFFSET);
    size_t offsets_at = is_leaf ? LEAF_HEADER_BYTES : INTERIOR_HEADER_BYTES;
    size_t cells_at = offsets_at + 2 * cell_count;
    if ((!is_leaf && page[0] != INTERIOR_PAGE) || cells_at > usable_bytes)
        return SCAN_MALFORMED;
    /* An interior page has one more child than cells. */
    size_t count = cell_count + !is_leaf;
    for (size_t turn = 0; turn < count && result == SCAN_DONE; turn++) {
        size_t i = scan->backwards ? count - 1 - turn : turn;
        size_t cell = i < cell_count ? read_16(page + offsets_at + 2 * i) : LAST_CHILD_OFFSET;
        if (i < cell_count && (cell < cells_at || cell >= usable_bytes))
            return SCAN_MALFORMED;
        result = is_leaf ? take_cell(scan, page, page + cell)
                         : scan_page(scan, read_page_number(page + cell), depth + 1);
    }
    return result;
}

ScanResult btree_scan(Connection *connection, uint32_t root_page, bool backwards, RecordTaker *take,
                      void *data)
{
    g_autofree uint8_t *overflow_page = page_new(connection);
    g_autoptr(GByteArray) long_record = g_byte_array_new();
    int64_t fetches = FETCHES_PER_PAGE * (connection->file_bytes / connection->page_bytes);
    Scan scan = {connection, backwards, take, data, fetches, overflow_page, long_record};
    return scan_page(&scan, root_page, 0);
}
