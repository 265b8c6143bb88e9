/* The folded format: a line for each stack, "outer;inner COUNT", as flamegraph.pl and speedscope read. */
#include "export/writer.h"
#include "model/timeline/code_on_time.h"

#include <inttypes.h>
#include <stdlib.h>

/* A semicolon within a name would part it in two. */
static void write_name(FILE *out, const char *name) {
    Text printable = {0};
    text_append_printable(&printable, name);
    ARRAY_EACH (byte, &printable)
        putc(*byte == ';' ? ':' : *byte, out);
    ARRAY_FREE(&printable);
}

static bool write_folded(const ExportJob *job) {
    Code *compiled = job->request->inlined ? NULL : code_as_compiled(job->request->opened.code);
    const Code *code = compiled ? compiled : job->request->opened.code;
    const Excerpt *excerpt = &job->request->excerpts[0];
    Profile *profile = scope_profile(code, excerpt->timeline, &excerpt->scope, job->task, job->error);
    if (!profile) {
        code_free(compiled);
        return false;
    }
    if (profile->estimated_instrs) {
        text_append(job->note, "%s at the range's ends are estimates; exact counts need ",
                    format_plural(profile->estimated_instrs, "instruction").text);
        text_append_printable(job->note, code->trace->bundle_of);
    }
    ARRAY(NodeId) stack = {0};
    task_begin(job->task, "Writing stacks", profile->nodes.count, false);
    for (size_t i = 0; i < profile->nodes.count && job_advance(job, 1); i++) {
        const uint64_t instrs = profile->by_node[profile->nodes.at[i]].self;
        for (NodeId node = profile->nodes.at[i]; instrs && node != ROOT_NODE;
             node = code->nodes.at[node].parent)
            ARRAY_PUSH(&stack, node);
        while (stack.count) {
            write_name(job->out, node_function(code, stack.at[--stack.count])->name);
            fprintf(job->out, stack.count ? ";" : " %" PRIu64 "\n", instrs);
        }
    }
    ARRAY_FREE(&stack);
    profile_free(profile);
    code_free(compiled);
    return true;
}

const ExportFormat FOLDED_FORMAT = {"folded",
                                    ".folded",
                                    "instructions by stack, for flamegraph.pl and speedscope",
                                    .write = write_folded,
                                    TAKES_EXCERPT | TAKES_INLINED,
                                    .needs_code = true};
