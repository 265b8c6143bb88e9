/* Finds functions by what a user calls them. */
#include "code/code.h"

#include "base/files.h"
#include "binary/names.h"

#include <string.h>

enum { CANDIDATES_LISTED = 8 };

typedef bool Match(const Function *function, const char *text);

static bool is_exactly(const Function *function, const char *text) {
    return strcmp(function->name, text) == 0;
}

/* What follows the function's file, and perhaps its line, at the start of the text; or else all of it. */
static const char *after_place(const Function *function, const char *text) {
    const char *file = function->declared.file ? path_name(function->declared.file) : "";
    const Word line = format_word("%d:", function->declared.line);
    if (!text_starts_with(text, file) || text[strlen(file)] != ':')
        return text;
    text += strlen(file) + 1;
    return text + (text_starts_with(text, line.text) ? strlen(line.text) : 0);
}

/* `separators` may come before the text, within the short name. */
static bool ends_in(const Function *function, const char *text, const char *separators) {
    const char *part = after_place(function, text);
    char *brief = short_name(function->name), *whole = without_piece_ending(brief);
    const size_t before = strlen(whole) - strlen(part);
    const bool found = function->has_name && text_ends_with(whole, part) &&
                       (before == 0 || strchr(separators, whole[before - 1]));
    free(brief);
    free(whole);
    return found;
}

static bool is_in_short(const Function *function, const char *text) {
    return ends_in(function, text, "");
}

static bool is_last_component(const Function *function, const char *text) {
    return ends_in(function, text, ":./");
}

static bool is_own_last_component(const Function *function, const char *text) {
    return function->is_own && is_last_component(function, text);
}

static bool holds(const Function *function, const char *text) {
    return strcasestr(function->label, text) != NULL;
}

static bool holds_anywhere(const Function *function, const char *text) {
    return holds(function, text) || strcasestr(function->name, text);
}

static FunctionIds functions_where(const Code *code, Match *matches, const char *text) {
    FunctionIds ids = {0};
    for (FunctionId id = 0; *text && id < code->functions.count; id++)
        if (matches(&code->functions.at[id], text))
            ARRAY_PUSH(&ids, id);
    return ids;
}

static bool share_one_name(const Code *code, const FunctionIds *ids) {
    char *brief = short_name(code->functions.at[ids->at[0]].name), *whole = without_piece_ending(brief);
    bool share = true;
    ARRAY_EACH (id, ids)
        share &= is_in_short(&code->functions.at[*id], whole);
    free(brief);
    free(whole);
    return share;
}

static void refuse(const Code *code, const char *name, const FunctionIds *candidates, Error *error) {
    Messages labels = {0};
    Text list = {0};
    ARRAY_EACH (id, candidates)
        if (labels.count <= CANDIDATES_LISTED &&
            messages_add(&labels, memory_format("%s", code->functions.at[*id].label)))
            text_append(&list, "%s%.150s", list.count ? ", " : "",
                        labels.count > CANDIDATES_LISTED ? "and more" : *ARRAY_LAST(&labels));
    if (candidates->count)
        error_set(error, ERROR_USAGE, "'%s' is not the name of one function; give the whole name: %s", name,
                  list.at);
    else
        error_set(error, ERROR_USAGE,
                  code->warnings.count
                      ? "no function is known as '%s', but some have no names: see the warning"
                      : "no function '%s' ran in this trace",
                  name);
    messages_free(&labels);
    ARRAY_FREE(&list);
}

FunctionIds code_functions_named(const Code *code, const char *name, Error *error) {
    static Match *const MATCHES[] = {is_in_short, is_own_last_component, is_last_component};
    char *whole = without_piece_ending(name);
    FunctionIds ids = functions_where(code, is_exactly, name);
    const bool is_exact = ids.count > 0;
    for (size_t i = 0; i < COUNT_OF(MATCHES) && !ids.count; i++)
        ids = functions_where(code, MATCHES[i], whole);
    free(whole);
    if (is_exact || (ids.count && share_one_name(code, &ids)))
        return ids;

    if (!ids.count)
        ids = functions_where(code, holds, name);
    refuse(code, name, &ids, error);
    ARRAY_FREE(&ids);
    return ids;
}

FunctionId code_search_function(const Code *code, const char *text) {
    FunctionIds ids = functions_where(code, holds_anywhere, text);
    FunctionId best = NO_FUNCTION;
    size_t least_excess = SIZE_MAX;
    ARRAY_EACH (id, &ids) {
        const Function *function = &code->functions.at[*id];
        const char *name =
            holds(function, text) && strcmp(function->name, text) != 0 ? function->label : function->name;
        const size_t excess =
            4 * (strlen(name) - strlen(text)) + 2 * (size_t)!strstr(name, text) + !function->is_own;
        if (excess < least_excess) {
            least_excess = excess;
            best = *id;
        }
    }
    ARRAY_FREE(&ids);
    return best;
}
