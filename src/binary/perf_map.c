#include "binary/perf_map.h"

#include <string.h>

typedef struct {
    Symbol symbol;
    size_t line;
} Listed;

static int by_start(const void *left, const void *right) {
    const Listed *a = left, *b = right;
    return a->symbol.start != b->symbol.start ? COMPARE(a->symbol.start, b->symbol.start)
                                              : COMPARE(a->line, b->line);
}

SymbolList perf_map_parse(const Text *text) {
    ARRAY(Listed) all = {0};
    char *copy = memory_format("%s", text_after_mark(text_string(text))), *rest = copy;
    for (char *line, *name; (line = strsep(&rest, "\r\n"));) {
        const uint64_t start = strtoull(line, &name, 16), end = start + strtoull(name, &name, 16);
        if (start && end > start && *name && strchr(" \t", *name) && *text_trim(name))
            ARRAY_PUSH(&all, (Listed){{start, end, start, text_trim(name)}, all.count});
    }
    ARRAY_SORT(&all, by_start);
    size_t kept = 0;
    ARRAY_EACH (listed, &all) {
        const bool clashes = kept && all.at[kept - 1].symbol.end > listed->symbol.start;
        if (!clashes || all.at[kept - 1].line < listed->line)
            all.at[clashes ? kept - 1 : kept++] = *listed;
    }
    SymbolList symbols = {0};
    for (size_t i = 0; i < kept; i++) {
        ARRAY_PUSH(&symbols, all.at[i].symbol);
        ARRAY_LAST(&symbols)->name = memory_format("%s", all.at[i].symbol.name);
    }
    ARRAY_FREE(&all);
    free(copy);
    return symbols;
}
