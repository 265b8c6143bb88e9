#include "binary/modules_log.h"

#include "base/checksum.h"
#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "base/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COLUMNS = 16, MOST_MODULES = 65000 };

typedef enum {
    FIELD_OTHER,
    FIELD_ID,
    FIELD_CONTAINING_ID,
    FIELD_START,
    FIELD_END,
    FIELD_ENTRY,
    FIELD_PREFERRED_BASE,
    FIELD_CUSTOM,
    FIELD_PATH,
    FIELD_COUNT
} Field;

typedef struct {
    const char *at, *end;
} Cursor;

typedef struct {
    uint64_t numbers[FIELD_COUNT];
    bool has[FIELD_COUNT];
    Cursor image, path;
} Row;

/* Up to one of the `stops`, which is left. */
static Cursor take_until(Cursor *cursor, const char *stops) {
    Cursor taken = {cursor->at, cursor->at};
    while (taken.end < cursor->end && (!*taken.end || !strchr(stops, *taken.end)))
        taken.end++;
    cursor->at = taken.end;
    while (taken.at < taken.end && isspace((unsigned char)*taken.at))
        taken.at++;
    while (taken.at < taken.end && isspace((unsigned char)taken.end[-1]))
        taken.end--;
    return taken;
}

static bool skip(Cursor *cursor, const char *text) {
    const size_t length = strlen(text);
    const bool present =
        (size_t)(cursor->end - cursor->at) >= length && memcmp(cursor->at, text, length) == 0;
    if (present)
        cursor->at += length;
    return present;
}

static Cursor take_line(Cursor *cursor) {
    const Cursor line = take_until(cursor, "\r\n");
    cursor->at += cursor->at < cursor->end;
    return line;
}

static Word take_field(Cursor *cursor) {
    const Cursor field = take_until(cursor, ",\r\n");
    skip(cursor, ",");
    return format_word("%.*s", (int)MIN(field.end - field.at, (ptrdiff_t)sizeof(Word)), field.at);
}

static Field field_named(const char *name) {
    static const char *const NAMES[FIELD_COUNT] = {
        "", "id", "containing_id", "start", "end", "entry", "preferred_base", "(custom fields)", "path"};
    for (Field field = FIELD_ID; field < FIELD_COUNT; field++)
        if (strcmp(name, NAMES[field]) == 0)
            return field;
    return strcmp(name, "base") == 0 ? FIELD_START : FIELD_OTHER;
}

/* "v#1,SIZE," and that many raw bytes. Older tracers write it without listing it as a column. */
static bool take_custom(Cursor *cursor, Row *row) {
    while (skip(cursor, " "))
        continue;
    if (!skip(cursor, "v#"))
        return true;
    take_field(cursor);
    uint64_t size;
    if (!parse_count(take_field(cursor).text, &size) || size > (uint64_t)(cursor->end - cursor->at))
        return false;
    row->image = (Cursor){cursor->at, cursor->at + size};
    cursor->at += size;
    return true;
}

static bool take_row(Cursor *cursor, const Field *columns, Row *row) {
    *row = (Row){0};
    bool sound = true;
    for (const Field *column = columns; *column != FIELD_PATH; column++) {
        if (*column == FIELD_CUSTOM)
            continue;
        const Word word = take_field(cursor);
        char *end;
        row->numbers[*column] =
            strtoull(word.text, &end, *column == FIELD_ID || *column == FIELD_CONTAINING_ID ? 10 : 16);
        row->has[*column] = true;
        sound &= *column == FIELD_OTHER || (*word.text && !*end);
    }
    sound = sound && take_custom(cursor, row);
    row->path = take_line(cursor);
    return sound && row->path.at < row->path.end && row->numbers[FIELD_START] < row->numbers[FIELD_END];
}

static void add_row(ModulesLog *log, Map *modules_by_id, const Row *row) {
    const uint64_t start = row->numbers[FIELD_START];
    uint64_t *place = map_at(modules_by_id, row->has[FIELD_CONTAINING_ID] ? row->numbers[FIELD_CONTAINING_ID]
                                                                          : log->segments.count);
    if (!*place) {
        ARRAY_PUSH(
            &log->modules,
            (Module){memory_format("%.*s", (int)MIN(row->path.end - row->path.at, INT16_MAX), row->path.at),
                     NULL, (uint32_t)row->numbers[FIELD_ID], start, start, row->numbers[FIELD_ENTRY],
                     row->numbers[FIELD_PREFERRED_BASE], row->has[FIELD_PREFERRED_BASE]});
        *place = log->modules.count;
    }
    Module *module = &log->modules.at[*place - 1];
    module->end = MAX(module->end, row->numbers[FIELD_END]);
    if (start == module->base + module->image.count)
        for (const char *byte = row->image.at; byte < row->image.end; byte++)
            ARRAY_PUSH(&module->image, (uint8_t)*byte);
    ARRAY_PUSH(&log->segments, (ModuleSegment){start, row->numbers[FIELD_END], (uint32_t)*place - 1});
}

/* The list ends with FIELD_PATH. */
static bool take_columns(Cursor *cursor, Field *columns) {
    Cursor line = {0};
    while (cursor->at < cursor->end && !skip(&line, "Columns:"))
        line = take_line(cursor);
    skip(&line, "Columns:");
    bool has_start = false;
    for (size_t i = 0; i < MOST_COLUMNS && line.at < line.end; i++) {
        columns[i] = field_named(take_field(&line).text);
        has_start |= columns[i] == FIELD_START;
        if (columns[i] == FIELD_PATH)
            return has_start;
    }
    return false;
}

bool modules_log_parse(const char *bytes, size_t size, ModulesLog *log, Error *error) {
    Cursor cursor = {bytes, bytes + size};
    Field columns[MOST_COLUMNS];
    if (!take_columns(&cursor, columns))
        return FAIL(error, "it is no module table: it lacks a line of Columns with start and path");
    Map modules_by_id = {0};
    while (cursor.at < cursor.end) {
        Cursor ahead = cursor;
        const Cursor line = take_line(&ahead);
        Row row;
        if (line.at == line.end)
            cursor = ahead;
        else if (take_row(&cursor, columns, &row) && log->modules.count < MOST_MODULES)
            add_row(log, &modules_by_id, &row);
        else
            log->bad_rows++;
    }
    map_free(&modules_by_id);
    return true;
}

bool modules_log_read(const char *path, ModulesLog *log, Error *error) {
    Text contents = {0};
    const size_t first = log->modules.count;
    const bool ok =
        file_read_all(path, &contents, error) && modules_log_parse(contents.at, contents.count, log, error);
    log->checksum = checksum_crc32(log->checksum, text_string(&contents), contents.count);
    char *folder = path_folder(path);
    for (size_t i = first; i < log->modules.count; i++)
        log->modules.at[i].home = memory_format("%s/../bin", folder);
    free(folder);
    ARRAY_FREE(&contents);
    return ok;
}

char *module_copy_path(const Module *module, bool by_row) {
    return memory_format("%s/%s%s", module->home, by_row ? format_word("%u/", module->row).text : "",
                         path_name(module->path));
}

Messages module_places(const Module *module, SearchFolders folders) {
    Messages places = {0};
    for (size_t i = 0; i < folders.count; i++) {
        ARRAY_PUSH(&places, memory_format("%s/%s", folders.at[i], module->path));
        ARRAY_PUSH(&places, memory_format("%s/%s", folders.at[i], path_name(module->path)));
    }
    ARRAY_PUSH(&places, module_copy_path(module, true));
    ARRAY_PUSH(&places, module_copy_path(module, false));
    if (*module->path == '/')
        ARRAY_PUSH(&places, memory_format("%s", module->path));
    return places;
}

void modules_log_free(ModulesLog *log) {
    ARRAY_EACH (module, &log->modules) {
        free(module->path);
        free(module->home);
        ARRAY_FREE(&module->image);
    }
    ARRAY_FREE(&log->modules);
    ARRAY_FREE(&log->segments);
}
