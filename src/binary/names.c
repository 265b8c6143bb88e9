#include "binary/names.h"

#include "base/text.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <string.h>

char *demangled(const char *symbol, bool with_parameters) {
    const size_t length = strcspn(symbol, "@");
    char *bare = memory_format("%.*s", (int)length, symbol);
    char *plain = *bare == '_'
                      ? cplus_demangle(bare, DMGL_AUTO | DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0))
                      : NULL;
    char *name = memory_format("%s%s", plain ? plain : bare, symbol + length);
    free(plain);
    free(bare);
    return name;
}

char *without_piece_ending(const char *name) {
    static const char *const ENDINGS[] = {".constprop.", ".isra.",   ".part.",        ".cold.",      ".llvm.",
                                          ".lto_priv.",  ".__uniq.", ".specialized.", ".localalias."};
    char *copy = memory_format("%s.", name);
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        const char *found = strstr(copy, ENDINGS[i]), *rest = found ? found + strlen(ENDINGS[i]) : NULL;
        if (found && (!*rest || isdigit((unsigned char)*rest)))
            length = MIN(length, (size_t)(found - copy));
    }
    copy[length] = '\0';
    return copy;
}

/* Short names */

/* The length of the symbols of an operator whose word ends at `at`. */
static size_t operator_length(const char *name, const char *at) {
    if (at - name < 8 || !text_starts_with(at - 8, "operator"))
        return 0;
    if (text_starts_with(at, "()") || text_starts_with(at, "[]"))
        return 2;
    const size_t opening = MIN(strspn(at, "<"), 2);
    return opening + strspn(at + opening, ">=-+*!");
}

static const char *after_brackets(const char *name, const char *at) {
    for (size_t depth = 0; *at;) {
        const size_t skipped = text_starts_with(at, "->") ? 2 : operator_length(name, at);
        depth += !skipped && strchr("<({[", *at);
        depth -= !skipped && strchr(">)}]", *at);
        at += MAX(skipped, 1);
        if (depth == 0)
            break;
    }
    return at;
}

/* Go's "p.(*T).f" keeps its brackets. */
static bool opens_detail(const char *name, const char *at) {
    if (*at == '[')
        return text_starts_with(at, "[abi:") || text_starts_with(at, "[go.shape") ||
               text_starts_with(at, "[...]");
    return (*at == '<' || *at == '(') && at > name && at[-1] != '.' &&
           (at[-1] != ' ' || operator_length(name, at - 3) || operator_length(name, at - 2)) &&
           !text_starts_with(at, "<impl ");
}

static bool opens_lambda(const char *at) {
    return text_starts_with(at, "{lambda") || text_starts_with(at, "$_");
}

/* Only a template's name with its parameters has one. */
static const char *after_return_type(const char *name, const char *brief) {
    const char *end = strstr(brief, "operator"),
               *space = memrchr(brief, ' ', end ? (size_t)(end - brief) : strlen(brief));
    return space && strstr(name, ">(") ? space + 1 : brief;
}

char *short_name(const char *name) {
    static const char ANONYMOUS[] = "(anonymous namespace)::", CALL[] = "::operator()",
                      CLOSURE[] = "::{{closure}}";
    Text brief = {0};
    const char *closing = NULL;
    for (const char *at = name; *at;) {
        const size_t symbols = operator_length(name, at);
        if (text_starts_with(at, ANONYMOUS)) {
            at += strlen(ANONYMOUS);
        } else if (at == name && *at == '<') { /* Rust's "<T as Trait>::f" becomes "T::f" */
            closing = after_brackets(name, at++) - 1;
        } else if (closing && at <= closing && (at == closing || text_starts_with(at, " as "))) {
            at = closing + 1;
        } else if (text_starts_with(at, CLOSURE)) {
            text_append(&brief, "%s", text_ends_with(text_string(&brief), "::closure") ? "" : "::closure");
            at += strlen(CLOSURE);
        } else if (opens_lambda(at)) {
            text_append(&brief, "lambda");
            at = *at == '{' ? after_brackets(name, at) : at + strspn(at, "$_0123456789");
            at += text_starts_with(at, CALL) ? strlen(CALL) : 0;
        } else if (!symbols && opens_detail(name, at)) {
            at = after_brackets(name, at);
            at += text_starts_with(at, " const") ? strlen(" const") : 0;
        } else {
            text_append(&brief, "%.*s", (int)MAX(symbols, 1), at);
            at += MAX(symbols, 1);
        }
    }
    char *result = memory_format("%s", brief.count ? after_return_type(name, text_trim(brief.at)) : name);
    ARRAY_FREE(&brief);
    return result;
}

/* Libraries */

bool is_library_name(const char *name) {
    static const char *const STARTS[] = {
        "std::",    "__gnu_cxx::", "__cxa",        "__libc_", "operator new", "operator delete",
        "_start",   "_dl_",        "start_thread", "clone3",  "pthread_",     ".plt",
        "core::",   "alloc::",     "hashbrown::",  "__rust",  "__rdl_",       "runtime.",
        "runtime/", "internal/",   "sync.",        "sync/",   "syscall.",     "_rt0_"};
    char *plain = demangled(name, false);
    bool found = text_ends_with(plain, "@plt");
    for (size_t i = 0; i < COUNT_OF(STARTS); i++)
        found |= text_starts_with(plain + (*plain == '<'), STARTS[i]);
    free(plain);
    return found;
}

bool is_library_file(const char *path) {
    static const char *const STARTS[] = {"/usr/include/",  "/usr/lib/", "/usr/local/include/",
                                         "/usr/src/rustc", "/rustc/",   "/rust/deps/"};
    static const char *const PARTS[] = {"/include/c++/", "/lib/gcc/",       "/lib/clang/", "/sysroot/usr/",
                                        "/lib/rustlib/", "cargo/registry/", "/pkg/mod/"};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(STARTS); i++)
        found |= text_starts_with(path, STARTS[i]);
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        found |= strstr(path, PARTS[i]) != NULL;
    return found;
}
