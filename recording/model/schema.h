/* How each kind of row maps to an SQLite table. The writer and the loader both follow this. */
#pragma once

#include "recording/model/recording.h"

enum {
    RECORDING_APPLICATION_ID = 0x62737461, /* "bsta" */
    /* Adding a column or a table needs no new version: what a file lacks loads as unknown. */
    RECORDING_FORMAT_VERSION = 1,
};

typedef enum {
    COLUMN_INTEGER, /* int64_t; UNKNOWN is null */
    COLUMN_TEXT,    /* const char * */
    COLUMN_SHARED,  /* const char *, stored as the id of a fragment */
    COLUMN_COMMAND, /* Command, stored as a JSON array of fragment ids */
} ColumnType;

typedef struct {
    const char *name;
    ColumnType type;
    size_t offset;
} Column;

typedef struct {
    const char *name;
    size_t row_size;
    const Column *columns; /* ends with one that has no name */
    bool keyed;            /* the first column is the primary key */
} Table;

extern const Table TABLES[TABLE_COUNT];

#define COLUMN_IN(row, column, type) (*(type *)((char *)(row) + (column)->offset))
