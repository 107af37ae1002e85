/* Reads a table's rows straight from the file's pages, which takes under half the time of a query.
 * See https://sqlite.org/fileformat2.html. Nothing in the pages is trusted. */
#pragma once

#include <string.h>

#include "recording/read/connection.h"

/* After each record, this many bytes may be read, whatever they hold. */
enum { RECORD_PADDING_BYTES = 16 };

/* A row's values that have not been read yet. */
typedef struct {
    int64_t rowid;
    const uint8_t *types; /* a varint for each */
    const uint8_t *types_end;
    const uint8_t *values;
    const uint8_t *end;
} Record;

typedef enum {
    SCAN_DONE,
    SCAN_STOPPED,   /* by the caller */
    SCAN_MALFORMED, /* or unreadable, as the connection then notes */
    SCAN_LOOPS,     /* pages lead back to each other */
} ScanResult;

/* Returns whether to go on. The record is valid until then. */
typedef bool RecordTaker(void *data, Record record);

/* Several threads may scan at once. */
ScanResult btree_scan(Connection *connection, uint32_t root_page, bool backwards, RecordTaker *take,
                      void *data);

typedef enum { VALUE_NULL, VALUE_INTEGER, VALUE_BYTES, VALUE_REAL, VALUE_MALFORMED } ValueType;

typedef struct {
    ValueType type;
    int64_t number;
    const char *bytes; /* of text or a blob, without a terminator */
    size_t size;
} Value;

/* Reads up to nine bytes. */
static inline uint64_t varint_next(const uint8_t **at)
{
    uint64_t number = 0;
    for (int i = 0; i < 8; i++) {
        uint8_t byte = *(*at)++;
        number = number << 7 | (byte & 0x7f);
        if (byte < 0x80)
            return number;
    }
    return number << 8 | *(*at)++;
}

/* A row that is older than some of its table's columns has null in those. */
static inline Value record_next(Record *record)
{
    enum { REAL = 7, ZERO, ONE, FIRST_BLOB = 12 };
    static const uint8_t SIZES[FIRST_BLOB] = {0, 1, 2, 3, 4, 6, 8, 8};
    uint64_t type = record->types < record->types_end ? varint_next(&record->types) : 0;
    uint64_t size = type >= FIRST_BLOB ? (type - FIRST_BLOB) / 2 : SIZES[type];
    const uint8_t *bytes = record->values;
    if (size > (uint64_t)(record->end - bytes))
        return (Value){.type = VALUE_MALFORMED};
    record->values += size;
    if (type >= FIRST_BLOB)
        return (Value){VALUE_BYTES, .bytes = (const char *)bytes, .size = size};
    if (type == 0 || type == REAL || type > ONE)
        return (Value){.type = type == REAL ? VALUE_REAL : VALUE_NULL};
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    int64_t number = size > 0 ? (int64_t)GUINT64_FROM_BE(word) >> (64 - 8 * size) : type == ONE;
    return (Value){VALUE_INTEGER, .number = number};
}
