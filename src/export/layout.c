#include "export/layout.h"

#include "export/pictures.h"
#include "model/timeline/code_on_time.h"
#include "model/timeline/instr_ranges.h"

static bool add_code(PictureLayout *layout, size_t nth, const ExportRequest *request, Task *task,
                     Error *error) {
    const Excerpt *excerpt = &layout->excerpts[nth];
    Display *display = &layout->displays[nth];
    const Code *code = request_side(request, nth)->code;
    if (!code)
        return FAIL(error, "%s", why_no_code(excerpt->timeline->schedule->trace));
    InstrRanges ranges =
        scope_all_instr_ranges(excerpt->timeline, &(Scope){viewport_visible(&display->viewport)});
    display->detail_is_whole = detail_suits(code->trace, instr_ranges_length(&ranges));
    display->code = code;
    display->detail = layout->details[nth] =
        detail_new(code, ranges.at, display->detail_is_whole ? ranges.count : 0, task, error);
    ARRAY_FREE(&ranges);
    if (display->detail && request->picture == PICTURE_CODE)
        layout->profile = scope_profile(code, excerpt->timeline, &excerpt->scope, task, error);
    return display->detail && (layout->profile || request->picture != PICTURE_CODE);
}

bool layout_set(PictureLayout *layout, const ExportRequest *request, Task *task, Error *error) {
    const size_t count = MIN(request->excerpt_count, COUNT_OF(layout->displays));
    const bool shared_axis = count == 2 && request->arrangement.shared_axis;
    *layout = (PictureLayout){.excerpts = {request->excerpts[0], request->excerpts[1]}};
    for (size_t i = 0; i < count; i++)
        layout->displays[i] = display_new(layout->excerpts[i].timeline, &layout->excerpts[i].scope);
    if (shared_axis)
        displays_share_axis(&layout->displays[0], &layout->displays[1]);
    for (size_t i = 0; i < count; i++) {
        Excerpt *excerpt = &layout->excerpts[i];
        if (shared_axis)
            excerpt->scope = display_scope(&layout->displays[i]);
        if (request_needs_code(request) && !add_code(layout, i, request, task, error))
            return false;
        if (request->arrangement.colouring == COLOUR_BY_MISSES &&
            !(layout->displays[i].misses = layout->misses[i] =
                  misses_of_scope(&(MissRequest){excerpt->timeline, opened_machine(&request->opened)},
                                  &(Scope){timeline_whole(excerpt->timeline)}, task, error)))
            return false;
        if (request->arrangement.lit &&
            !(layout->displays[i].lighting = layout->lightings[i] = lighting_new(
                  excerpt->timeline, request_side(request, i)->causes, request->arrangement.lit, error)))
            return false;
        if (PICTURES[request->picture].has_figures &&
            !(layout->summaries[i] = summary_new(excerpt->timeline, &excerpt->scope, false, task, error)))
            return false;
        layout->displays[i].sync =
            request->arrangement.marks_spinning ? request_side(request, i)->sync : NULL;
        layout->displays[i].difference = request->difference;
        layout->displays[i].notes = &request_side(request, i)->notes;
        display_arrange(&layout->displays[i], &request->arrangement,
                        layout->summaries[i] ? layout->summaries[i]->stats : NULL);
    }
    return true;
}

void layout_free(PictureLayout *layout) {
    for (size_t i = 0; i < COUNT_OF(layout->displays); i++) {
        display_free(&layout->displays[i]);
        summary_free(layout->summaries[i]);
        detail_free(layout->details[i]);
        lighting_free(layout->lightings[i]);
        misses_free(layout->misses[i]);
    }
    profile_free(layout->profile);
}
