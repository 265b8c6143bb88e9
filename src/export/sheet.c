#include "export/sheet.h"

#include "base/limits.h"

#include <math.h>
#include <string.h>

enum { FLUSH_BYTES = 1 << 16, INTEGER_BYTES = 21 };
#define JSON_VALUE_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))
#define JSON_DOCUMENT_FLAGS (JSON_VALUE_FLAGS | JSON_INDENT(2))

struct Sheet {
    FILE *out;
    SheetKind kind;
    const Table *table;
    TableColumns columns; /* those with names */
    Text *leads;          /* what comes before each one's cell */
    bool has_rows;
    Text pending;
};

json_t *json_figure(double value) {
    if (!isfinite(value))
        return json_null();
    const double largest = (double)(LIMIT_EXACT_NUMBER - 1), bounded = CLAMP(value, -largest, largest);
    if (bounded == floor(bounded))
        return memory_require(json_integer((json_int_t)bounded));
    const Word digits = fabs(bounded) < 10 ? format_word("%.6g", bounded) : format_word("%.4f", bounded);
    return memory_require(json_real(strtod(digits.text, NULL)));
}

json_t *json_printable(const char *text) {
    Text printable = {0};
    text_append_printable(&printable, text);
    json_t *string = memory_require(json_string(text_string(&printable)));
    ARRAY_FREE(&printable);
    return string;
}

json_t *json_messages(const Messages *messages) {
    json_t *list = memory_require(json_array());
    ARRAY_EACH (message, messages)
        json_array_append_new(list, json_printable(*message));
    return list;
}

static json_t *json_value(Value value) {
    switch (value.kind) {
    case VALUE_TEXT: return json_printable(value.text);
    case VALUE_BOOLEAN: return json_boolean(value.integer);
    case VALUE_INTEGER: return json_figure((double)value.integer);
    case VALUE_NUMBER: return json_figure(value.number);
    default: return json_null();
    }
}

/* One that starts with no text, such as the label of no thread, is null. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as groups of columns are nested */
json_t *json_object_of(const TableSchema *schema,
                       const void *row) { /* NOLINT(misc-no-recursion): as deep as the schemas */
    Table table = table_new(schema, (Clock){0});
    const TableColumn *first = table.columns.at;
    json_t *object =
        first->type == COLUMN_TEXT && cell_value(&table, first, row, &(Word){""}).kind == VALUE_NONE
            ? json_null()
            : json_row(&table, row);
    table_free(&table);
    return object;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
json_t *json_row(const Table *table,
                 const void *row) { /* NOLINT(misc-no-recursion): as deep as the schemas */
    json_t *object = memory_require(json_object());
    Word room;
    ARRAY_EACH (column, &table->columns)
        if (column->name)
            json_object_set_new(object, column->name,
                                column->group ? json_object_of(column->group, cell_member(column, row))
                                              : json_value(cell_value(table, column, row, &room)));
    return object;
}

json_t *json_rows(Table table) {
    json_t *list = memory_require(json_array());
    for (size_t i = 0; i < table_count(&table); i++)
        json_array_append_new(list, json_row(&table, table_row(&table, i)));
    table_free(&table);
    return list;
}

/* A knob is not rounded as a figure is: it has to give the same schedule again. */
static json_t *json_knob(const Knobs *knobs, KnobId id) {
    if (!KNOBS[id].type->number)
        return json_printable(knob_text(knobs, id).text);
    const double value = KNOBS[id].type->number(knobs->value[id]);
    return value == floor(value) ? json_figure(value) : json_real(value);
}

json_t *json_schedule(const Schedule *schedule) {

    const Clock clock = schedule->clock;
    json_t *object = memory_require(
        json_pack("{so ss ss so si sb sb}", "name", json_printable(schedule->name), "kind",
                  schedule->source->name, "unit", clock_unit(clock), "ticks_per_us",
                  json_figure(clock.ticks ? clock.per_us : NAN), "cores", (int)schedule->lane_count,
                  "partial", schedule_is_partial(schedule), "times_estimated", schedule->times_estimated));
    json_object_set_new(object, "from_kernel", json_boolean(schedule->from_kernel));
    json_object_set_new(object, "runs_links_backwards",
                        schedule->order == ORDER_KEPT || schedule->order == ORDER_BROKEN
                            ? json_boolean(schedule->order == ORDER_BROKEN)
                            : json_null());
    if (schedule->source->from_knobs) {
        json_t *knobs = memory_require(json_object());
        for (KnobId id = 0; id < KNOB_COUNT; id++)
            if (schedule->source->knobs & BIT(id))
                json_object_set_new(knobs, KNOBS[id].name, json_knob(&schedule->knobs, id));
        json_object_set_new(object, "knobs", knobs);
    }
    if (schedule->source->keeps_order)
        json_object_set_new(object, "dropped_links", json_figure((double)schedule->dropped_links));
    return object;
}

void json_print(FILE *out, json_t *value) {
    json_dumpf(value, out, JSON_DOCUMENT_FLAGS);
    putc('\n', out);
    json_decref(value);
}

static void put_bytes(Text *text, const char *bytes, size_t size) {
    ARRAY_RESERVE(text, text->count + size + 1);
    memcpy(text->at + text->count, bytes, size);
    text->count += size;
}

static void put_string(Text *text, const char *string) {
    put_bytes(text, string, strlen(string));
}

/* Takes `value`. */
static void put_json(Text *text, json_t *value, size_t flags) {
    char *encoded = memory_require(json_dumps(value, flags));
    put_string(text, encoded);
    free(encoded);
    json_decref(value);
}

typedef struct {
    size_t length;
    bool plain;     /* printable ASCII that neither format has to escape */
    bool separated; /* holds what a CSV reader may split at */
} TextShape;

static TextShape shape_of(const char *text) {
    TextShape shape = {.plain = true};
    for (unsigned char byte; (byte = (unsigned char)text[shape.length]); shape.length++) {
        shape.plain &= byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
        shape.separated |= byte == ',' || byte == ';';
    }
    return shape;
}

/* A spreadsheet runs such a cell, unless an apostrophe comes first. */
static bool starts_like_formula(const char *text) {
    while (*text == ' ')
        text++;
    return *text == '=' || *text == '+' || *text == '-' || *text == '@';
}

static void put_csv_text(Text *text, const char *raw, TextShape shape) {
    Text printable = {0};
    text_append_printable(&printable, raw);
    const bool quoted = shape.separated || strchr(raw, '"');
    put_bytes(text, "\"", quoted);
    put_bytes(text, "'", starts_like_formula(raw));
    ARRAY_EACH (byte, &printable) {
        put_bytes(text, "\"", *byte == '"');
        put_bytes(text, byte, 1);
    }
    put_bytes(text, "\"", quoted);
    ARRAY_FREE(&printable);
}

static void flush(Sheet *sheet) {
    if (sheet->pending.count)
        fwrite(sheet->pending.at, 1, sheet->pending.count, sheet->out);
    sheet->pending.count = 0;
}

static void put_integer(Text *text, int64_t value) {
    ARRAY_RESERVE(text, text->count + INTEGER_BYTES);
    if (value < 0)
        text->at[text->count++] = '-';
    const uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    text->count = (size_t)(put_decimal(text->at + text->count, size) - text->at);
}

static void put_text(Text *row, const char *text, bool json) {
    const TextShape shape = shape_of(text);
    if (shape.plain && (json || !starts_like_formula(text))) {
        put_bytes(row, "\"", json || shape.separated);
        put_bytes(row, text, shape.length);
        put_bytes(row, "\"", json || shape.separated);
    } else if (json) {
        put_json(row, json_printable(text), JSON_VALUE_FLAGS);
    } else {
        put_csv_text(row, text, shape);
    }
}

/* The two common kinds do without the library, as there may be billions. */
static void put_value(Text *row, Value value, bool json) {
    if (value.kind == VALUE_INTEGER)
        put_integer(row, json ? CLAMP(value.integer, 1 - LIMIT_EXACT_NUMBER, LIMIT_EXACT_NUMBER - 1)
                              : value.integer);
    else if (value.kind == VALUE_TEXT)
        put_text(row, value.text, json);
    else if (json || value.kind != VALUE_NONE)
        put_json(row, json_value(value), JSON_VALUE_FLAGS);
}

/* The head is encoded with an empty list at its end, and cut off inside that list. */
static void open_json(Sheet *sheet, json_t *head, const char *list_key) {
    head = memory_require(head ? head : json_object());
    json_object_del(head, list_key);
    json_object_set_new(head, list_key, json_array());
    put_json(&sheet->pending, head, JSON_DOCUMENT_FLAGS);
    sheet->pending.count -= strlen("]\n}");
    for (size_t i = 0; i < sheet->columns.count; i++)
        text_append(&sheet->leads[i], "%s\"%s\": ", i ? ", " : "\n    {", sheet->columns.at[i].name);
}

Sheet *sheet_open(FILE *out, SheetKind kind, const Table *table, json_t *head, const char *list_key) {
    Sheet *sheet = NEW(Sheet, 1);
    *sheet = (Sheet){out, kind, table, .leads = NEW(Text, table->columns.count)};
    ARRAY_EACH (column, &table->columns) {
        assert(!column->group);
        if (column->name)
            ARRAY_PUSH(&sheet->columns, *column);
    }
    if (kind == SHEET_JSON) {
        open_json(sheet, head, list_key);
        return sheet;
    }
    json_decref(head);
    for (size_t i = 0; i < sheet->columns.count; i++) {
        put_string(&sheet->leads[i], i ? "," : "");
        text_append(&sheet->pending, "%s%s", sheet->columns.at[i].name,
                    i + 1 < sheet->columns.count ? "," : "\n");
    }
    return sheet;
}

void sheet_add(Sheet *sheet, const void *row) {
    const bool json = sheet->kind == SHEET_JSON;
    Word room;
    put_bytes(&sheet->pending, ",", json && sheet->has_rows);
    for (size_t i = 0; i < sheet->columns.count; i++) {
        put_bytes(&sheet->pending, sheet->leads[i].at, sheet->leads[i].count);
        put_value(&sheet->pending, cell_value(sheet->table, &sheet->columns.at[i], row, &room), json);
    }
    put_bytes(&sheet->pending, json ? "}" : "\n", 1);
    sheet->has_rows = true;
    if (sheet->pending.count >= FLUSH_BYTES)
        flush(sheet);
}

void sheet_add_all(Sheet *sheet, const Table *rows) {
    for (size_t i = 0; i < table_count(rows); i++)
        sheet_add(sheet, table_row(rows, i));
}

void sheet_close(Sheet *sheet) {
    if (sheet->kind == SHEET_JSON)
        put_string(&sheet->pending, sheet->has_rows ? "\n  ]\n}\n" : "]\n}\n");
    flush(sheet);
    for (size_t i = 0; i < sheet->columns.count; i++)
        ARRAY_FREE(&sheet->leads[i]);
    ARRAY_FREE(&sheet->columns);
    ARRAY_FREE(&sheet->pending);
    free(sheet->leads);
    free(sheet);
}
