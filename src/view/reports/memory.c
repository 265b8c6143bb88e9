#include "view/reports/memory.h"

#include "view/curves.h"
#include "view/table.h"

#include <inttypes.h>

enum { ROWS_LISTED = 8, LINES_PICTURED = 2, USERS_PICTURED = 18, MAP_LINES = 20, NAME_COLUMNS = 20 };

void describe_misses(const Misses *misses, Text *text) {
    const MissCounts *total = &misses->total;
    const struct {
        uint64_t count;
        const char *words;
    } causes[] = {{total->first_touch, "first touch"},
                  {total->capacity, "capacity"},
                  {total->conflict, "conflict"},
                  {total->transfers - total->false_transfers, "true sharing"},
                  {total->false_transfers, "false sharing"},
                  {total->cold, "migrations and switches"}};
    text_append(text, "%s data misses, %.1f per thousand instructions",
                format_compact((double)total->l1d).text, per_thousand(total->l1d, total->instrs));
    const char *lead = ": ";
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        if (percent_of((double)causes[i].count, (double)total->l1d) >= 1) {
            text_append(text, "%s%s %s", lead,
                        format_percent(percent_of((double)causes[i].count, (double)total->l1d)).text,
                        causes[i].words);
            lead = ", ";
        }
    }
    text_append(text, ". %s fetches miss, %s misses go to memory, and the data takes %s.",
                format_compact((double)total->l1i).text, format_compact((double)total->ll).text,
                format_bytes((double)misses->footprint_lines * CACHE_LINE_BYTES).text);
}

void report_miss_totals(Page *page, const Misses *misses) {
    Text text = {0};
    describe_misses(misses, &text);
    page_paragraph(page, ROLE_STRONG, text.at);
    ARRAY_FREE(&text);
}

static void report_user(Page *page, const Thread *thread, const LineUser *user, int x, int bytes_per_cell) {
    Pen pen = page_line(page);
    pen_write(&pen, theme_ink(&page->theme, thread->colour), thread_name(thread).text);
    for (int byte = 0; byte < CACHE_LINE_BYTES; byte += bytes_per_cell) {
        const uint64_t bytes = (BIT(bytes_per_cell) - 1) << byte;
        grid_put(page, x++, pen.y,
                 user->written & bytes ? 'W'
                 : user->read & bytes  ? 'r'
                                       : theme_glyph(&page->theme, GLYPH_IDLE),
                 user->written & bytes ? theme_badge(&page->theme, thread->colour)
                 : user->read & bytes  ? theme_ink(&page->theme, thread->colour)
                                       : theme_style(&page->theme, ROLE_FAINT));
    }
    pen.x = x + 2;
    if (pen_fits(&pen, "999.9K transfers"))
        pen_print(&pen, ROLE_SOFT, "%s transfers", format_compact((double)user->transfers).text);
}

void report_shared_line(Page *page, const Misses *misses, const SharedLine *line, int most_lines) {
    enum { X = 13, BYTES_PER_MARK = 8 };
    const int bytes_per_cell = page->width > X + CACHE_LINE_BYTES ? 1 : 4;
    const size_t room = (size_t)MAX(most_lines - 1, 1),
                 shown = line->users.count > room ? room - 1 : line->users.count;
    Pen pen = page_line(page);
    pen_print(&pen, ROLE_SOFT, "byte");
    for (int byte = 0; byte < CACHE_LINE_BYTES; byte += BYTES_PER_MARK * bytes_per_cell) {
        pen.x = X + byte / bytes_per_cell;
        pen_print(&pen, ROLE_FAINT, "%d", byte);
    }
    for (size_t i = 0; i < shown; i++)
        report_user(page, &misses->trace->threads.at[line->users.at[i].thread], &line->users.at[i], X,
                    bytes_per_cell);
    if (shown < line->users.count) {
        pen = page_line(page);
        pen_print(&pen, ROLE_SOFT, "and %s", format_plural(line->users.count - shown, "other thread").text);
    }
}

static uint64_t samples_in(const AddressMap *map, Area plot, int x, int line) {
    uint64_t sum = 0;
    const size_t lines = (size_t)plot.height, width = (size_t)plot.width;
    for (size_t row = (size_t)line * map->rows.count / lines;
         row < (size_t)(line + 1) * map->rows.count / lines; row++)
        for (size_t column = (size_t)x * MAP_COLUMNS / width; column < (size_t)(x + 1) * MAP_COLUMNS / width;
             column++)
            sum += map->rows.at[row].samples[column];
    return sum;
}

void report_address_map(Page *page, const Misses *misses, int most_lines) {
    enum { DARKER_BY = 6 };
    const AddressMap *map = &misses->map;
    const Area plot = {NAME_COLUMNS + 2, 0, CLAMP(page->width - NAME_COLUMNS - 3, 1, MAP_COLUMNS),
                       MIN((int)map->rows.count, MAX(most_lines - 1, 1))};
    uint64_t most = 0;
    for (int cell = 0; cell < plot.width * plot.height; cell++)
        most = MAX(most, samples_in(map, plot, cell % plot.width, cell / plot.width));
    for (int line = 0; line < plot.height; line++) {
        const struct MapRow *row = &map->rows.at[(size_t)line * map->rows.count / (size_t)plot.height];
        Pen pen = page_line(page);
        pen.end = plot.x - 1;
        pen_print(&pen, row->name ? ROLE_TEXT : ROLE_SOFT, "%s",
                  row->name ? row->name : format_word("0x%" PRIx64, row->address).text);
        for (int x = 0; x < plot.width; x++) {
            size_t shade = 4;
            for (uint64_t count = samples_in(map, plot, x, line);
                 shade > (count > 0) && count * DARKER_BY <= most; count *= DARKER_BY)
                shade--;
            grid_put(page, plot.x + x, pen.y, (page->theme.ascii ? L" .:+#" : L" ░▒▓█")[shade],
                     theme_style(&page->theme, ROLE_CHART));
        }
    }
    Pen pen = page_line(page);
    pen.x = plot.x;
    pen_print(&pen, ROLE_SOFT, "%s",
              map->rows.count ? "time → Untouched addresses are left out." : "No data misses here.");
}

static void report_rows_of(Page *page, const Misses *misses, MemoryPart part, size_t most) {
    static const char *const HEADINGS[] = {[BY_FUNCTION] = "Functions", [BY_SOURCE_LINE] = "Source lines",
                                           [BY_VARIABLE] = "Variables", [BY_THREAD] = "Threads",
                                           [BY_CORE] = "Cores",         [PART_SHARING] = "Shared lines"};
    Table table = memory_table(misses, part);
    const size_t count = table_count(&table);
    page_heading(page, HEADINGS[part],
                 count                                                   ? ""
                 : (MissList)part == BY_SOURCE_LINE && misses->total.l1d ? "none are known; build with -g"
                                                                         : "none");
    if (count)
        report_first_rows(page, table_borrowed(&table), most,
                          part == PART_SHARING ? misses->shared_line_count : count);
    for (size_t i = 0; part == PART_SHARING && i < MIN(count, LINES_PICTURED); i++) {
        page_heading(
            page, misses->sharing.at[i].name,
            format_word("at 0x%" PRIx64 ": W is written, and r only read", misses->sharing.at[i].address)
                .text);
        report_shared_line(page, misses, &misses->sharing.at[i], USERS_PICTURED);
    }
    table_free(&table);
}

static void report_part(Page *page, const Misses *misses, MemoryPart part, bool in_full) {
    if (part == PART_MAP) {
        page_heading(page, "Where data misses", "addresses against time");
        report_address_map(page, misses, in_full ? MAP_ROWS + 1 : MAP_LINES);
    } else if (part == PART_CURVE) {
        Curves curve = curve_of_misses(misses);
        report_curves(page, &curve);
        curves_free(&curve);
        if (in_full)
            report_table(page, memory_table(misses, part), SIZE_MAX);
    } else {
        report_rows_of(page, misses, part, in_full ? SIZE_MAX : ROWS_LISTED);
    }
}

void report_memory(Page *page, const Misses *misses, MemoryPart part) {
    Text machine = {0};
    page_heading(page, "Memory", misses->schedule);
    if (!misses->total.instrs) {
        page_paragraph(page, ROLE_TEXT,
                       "The chosen threads run no instructions in that range on those CPUs.");
        return;
    }
    report_miss_totals(page, misses);
    text_append(&machine, "--machine ");
    machine_describe(&misses->machine, &machine);
    page_paragraph(page, ROLE_SOFT, machine.at);
    ARRAY_FREE(&machine);
    for (MemoryPart each = 0; each < MEMORY_PART_COUNT; each++)
        if (part == each || part == MEMORY_PART_COUNT)
            report_part(page, misses, each, part == each);
}
