/* Finds functions by what a user calls them. */
#include "code/code.h"

#include <string.h>

enum { CANDIDATES_LISTED = 8 };

/* Whether `part` is all that follows a "::" in the name, or the whole of it, but for any parameters. */
static bool is_last_component(const char *name, const char *part) {
    for (const char *at = name; (at = strstr(at, part)); at++) {
        const char after = at[strlen(part)];
        const bool starts = at == name || (at >= name + 2 && text_starts_with(at - 2, "::"));
        if (starts && (!after || after == '(') && !memchr(name, '(', (size_t)(at - name)))
            return true;
    }
    return false;
}

static bool is_exactly(const char *name, const char *part) {
    return strcmp(name, part) == 0;
}

static bool holds(const char *name, const char *part) {
    return strcasestr(name, part) != NULL;
}

static FunctionIds functions_where(const Code *code, bool (*matches)(const char *, const char *),
                                   const char *text) {
    FunctionIds ids = {0};
    for (FunctionId id = 0; *text && id < code->functions.count; id++)
        if (matches(code->functions.at[id].name, text))
            ARRAY_PUSH(&ids, id);
    return ids;
}

static bool share_one_name(const Code *code, const FunctionIds *ids) {
    ARRAY_EACH (id, ids)
        if (strcmp(code->functions.at[*id].name, code->functions.at[ids->at[0]].name) != 0)
            return false;
    return ids->count > 0;
}

static void refuse(const Code *code, const char *name, const FunctionIds *candidates, Error *error) {
    Text list = {0};
    for (size_t i = 0; i < MIN(candidates->count, CANDIDATES_LISTED); i++)
        text_append(&list, "%s%.150s", i ? ", " : "", code->functions.at[candidates->at[i]].name);
    if (candidates->count > CANDIDATES_LISTED)
        text_append(&list, " and %zu more", candidates->count - CANDIDATES_LISTED);
    if (candidates->count)
        error_set(error, ERROR_USAGE, "'%s' is not the name of one function; give the whole name: %s", name,
                  list.at);
    else
        error_set(error, ERROR_USAGE,
                  code->warnings.count
                      ? "no function is known as '%s', but some have no names: see the warning"
                      : "no function '%s' ran in this trace",
                  name);
    ARRAY_FREE(&list);
}

FunctionIds code_functions_named(const Code *code, const char *name, Error *error) {
    FunctionIds ids = functions_where(code, is_exactly, name);
    if (!ids.count)
        ids = functions_where(code, is_last_component, name);
    if (share_one_name(code, &ids))
        return ids;
    if (!ids.count)
        ids = functions_where(code, holds, name);
    refuse(code, name, &ids, error);
    ARRAY_FREE(&ids);
    return ids;
}

FunctionId code_search_function(const Code *code, const char *text) {
    FunctionIds ids = functions_where(code, holds, text);
    FunctionId best = NO_FUNCTION;
    size_t least_excess = SIZE_MAX;
    ARRAY_EACH (id, &ids) {
        const Function *function = &code->functions.at[*id];
        const size_t excess = 4 * (strlen(function->name) - strlen(text)) +
                              2 * (size_t)!strstr(function->name, text) + !function->is_own;
        if (excess < least_excess) {
            least_excess = excess;
            best = *id;
        }
    }
    ARRAY_FREE(&ids);
    return best;
}
