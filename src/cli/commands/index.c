#include "cli/commands.h"

static bool prune(Session *session) {
    char *folder = session->options.cache_folder ? memory_format("%s", session->options.cache_folder)
                                                 : cache_default_folder();
    PruneResult result = {0};
    const bool ok = !folder || cache_prune(folder, &result, &session->error);
    free(folder);
    if (ok)
        printf("%s removed (%s), %s kept\n", format_count(result.removed).text,
               format_bytes((double)result.removed_bytes).text, format_count(result.kept).text);
    return ok;
}

bool run_index(Session *session) {
    const Options *options = &session->options;
    if (option_given(options, OPTION_PRUNE) && !prune(session))
        return false;
    if (option_given(options, OPTION_PRUNE) && options->paths.count == 0 &&
        !option_given(options, OPTION_FUNCTIONS) && !option_given(options, OPTION_DEMO))
        return true;
    if (!session_load(session) || !trace_has_records(session->opened.trace, &session->error))
        return false;
    if (!session->cache_folder)
        return FAIL(&session->error, "there is no home folder for the cache; name one with --cache-dir");
    if (session->opened.trace->cache_failure)
        return FAIL(&session->error, "%s", session->opened.trace->cache_failure);
    if (option_given(options, OPTION_FUNCTIONS) && !session_require_code(session))
        return false;
    if (session->opened.code && session->opened.code->pass.cache_failure)
        return FAIL(&session->error, "%s", session->opened.code->pass.cache_failure);
    size_t cached = 0;
    ARRAY_EACH (file, &session->opened.trace->files)
        cached += file->cached;
    progress_stop(&session->progress);
    printf("%zu scanned, %zu already cached\n", session->opened.trace->files.count - cached, cached);
    if (session->opened.code)
        printf("%zu read for functions\n", session->opened.code->pass.files_read);
    return true;
}
