/* Prints docs/fields.md from the tables' columns. */
#include "model/tables/tables.h"

#include <assert.h>
#include <ctype.h>

static const char *type_of(const TableColumn *column) {
    switch (column->type) {
    case COLUMN_TEXT:
    case COLUMN_THREAD:
    case COLUMN_FUNCTION:
    case COLUMN_UNIT:
    case COLUMN_ADDRESS: return "text";
    case COLUMN_TIME: return "time";
    case COLUMN_FLAG: return "0 or 1";
    case COLUMN_BOOLEAN: return "boolean";
    default: return "number";
    }
}

static void print_link(const TableSchema *schema) {
    printf("[%s](#", schema->heading);
    for (const char *at = schema->heading; *at; at++)
        if (*at != ':')
            putchar(*at == ' ' ? '-' : tolower((unsigned char)*at));
    putchar(')');
}

static void print_column(const TableColumn *column) {
    if (column->group && !column->name) {
        printf("| ... | | The fields of ");
        print_link(column->group);
        puts(" |");
    } else if (column->name) {
        assert(column->help);
        printf("| `%s` | ", column->name);
        if (column->group)
            print_link(column->group);
        printf("%s | %s |\n", column->group ? "" : type_of(column), column->help);
    }
}

int main(void) {
    puts(
        "# Fields\n\n"
        "The columns of each table in CSV and JSON, in their order. [commands.md](commands.md#output-for-programs) has the\n"
        "conventions, and what JSON holds beside these tables. `scripts/write-fields` writes this page from the source.");
    for (const TableSchema *const *schema = TABLES; *schema; schema++) {
        printf("\n## %s\n\n%s\n\n| Field | Type | Meaning |\n|---|---|---|\n", (*schema)->heading,
               (*schema)->about);
        for (size_t i = 0; i < (*schema)->count; i++)
            print_column(&(*schema)->columns[i]);
    }
    return 0;
}
