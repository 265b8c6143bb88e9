#include "code/profile/source.h"

#include "base/files.h"
#include "trace/raw/process.h"

#include <string.h>
#include <sys/stat.h>

enum { TAB_COLUMNS = 4, MOST_LINES_BEFORE = 200 };

/* That which it was declared in, or else that of its hottest instruction. */
static const char *main_file(const Function *function, const Annotation *annotation) {
    const AnnotatedInstruction *hottest = NULL;
    ARRAY_EACH (instruction, &annotation->instructions) {
        const char *file = instruction->line.file;
        if (file && function->declared.file && strcmp(file, function->declared.file) == 0)
            return file;
        hottest = file && (!hottest || instruction->count > hottest->count) ? instruction : hottest;
    }
    return hottest ? hottest->line.file : NULL;
}

static bool read_source(const Trace *trace, const char *file, SearchFolders folders, Text *text,
                        SourceListing *listing) {
    Messages places = {0};
    for (size_t i = 0; i < 2 * folders.count; i++)
        ARRAY_PUSH(&places, memory_format("%s/%s", folders.at[i / 2], i % 2 ? path_name(file) : file));
    char *home = process_folder(trace->files.at->stamp.real_path);
    ARRAY_PUSH(&places, memory_format("%s/../%s", home, path_name(file)));
    ARRAY_PUSH(&places, memory_format("%s", file));
    bool found = false;
    for (char **path = places.at; !found && path <= ARRAY_LAST(&places); path++) {
        struct stat status;
        found =
            stat(*path, &status) == 0 && S_ISREG(status.st_mode) && file_read_all(*path, text, &(Error){0});
        if (found && path == ARRAY_LAST(&places) &&
            UNIX_EPOCH_TIMESTAMP_US + (uint64_t)status.st_mtime * 1000000 > trace->first_timestamp_us)
            listing->remark =
                memory_format("%s is newer than the recording, so its lines may have moved", *path);
    }
    free(home);
    messages_free(&places);
    if (!found)
        listing->remark = memory_format("%s is not here; --binaries names a folder with it", file);
    return found;
}

static char *without_tabs(const char *line, size_t length) {
    Text text = {0};
    text_append(&text, "%s", "");
    for (const char *at = line; at < line + length && *at != '\r'; at++)
        text_append(&text, "%*c", *at == '\t' ? TAB_COLUMNS - (int)(text.count % TAB_COLUMNS) : 1,
                    *at == '\t' ? ' ' : *at);
    return text.at;
}

SourceListing source_listing_new(const Code *code, const Annotation *annotation, SearchFolders folders) {
    const Function *function = &code->functions.at[annotation->function];
    const char *file = main_file(function, annotation);
    SourceListing listing = {
        .remark = file ? NULL : memory_format("the binary has no source lines for it; build with -g")};
    Text text = {0};
    if (!file || !read_source(code->trace, file, folders, &text, &listing))
        return listing;
    Map instrs = {0}, misses = {0};
    int first = INT32_MAX, last = 0;
    ARRAY_EACH (instruction, &annotation->instructions) {
        if (!instruction->line.file || strcmp(instruction->line.file, file) != 0)
            continue;
        *map_at(&instrs, (uint64_t)instruction->line.line) += instruction->count;
        *map_at(&misses, (uint64_t)instruction->line.line) += instruction->misses;
        first = MIN(first, instruction->line.line);
        last = MAX(last, instruction->line.line);
    }
    first = function->declared.line && first - function->declared.line < MOST_LINES_BEFORE
                ? MIN(first, function->declared.line)
                : first;
    listing.elsewhere = annotation->total;
    const char *line = text_after_mark(text_string(&text));
    for (int number = 1; *line && number <= last; number++) {
        const size_t length = strcspn(line, "\n");
        const uint64_t count = map_get(&instrs, (uint64_t)number);
        if (number >= first) {
            ARRAY_PUSH(&listing.texts, without_tabs(line, length));
            ARRAY_PUSH(&listing.rows, (SourceRow){file, (uint32_t)number, count, *ARRAY_LAST(&listing.texts),
                                                  map_get(&misses, (uint64_t)number)});
            listing.most = MAX(listing.most, count);
            listing.elsewhere -= count;
        }
        line += length + (line[length] != '\0');
    }
    map_free(&instrs);
    map_free(&misses);
    ARRAY_FREE(&text);
    return listing;
}

void source_listing_free(SourceListing *listing) {
    ARRAY_FREE(&listing->rows);
    messages_free(&listing->texts);
    free(listing->remark);
}
