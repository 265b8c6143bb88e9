#include "export/layout.h"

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
        if (request->picture != PICTURE_LANES &&
            !(layout->analyses[i] = analysis_new(excerpt->timeline, &excerpt->scope, false, task, error)))
            return false;
        display_arrange(&layout->displays[i], &request->arrangement,
                        layout->analyses[i] ? layout->analyses[i]->stats : NULL);
    }
    return true;
}

void layout_free(PictureLayout *layout) {
    for (size_t i = 0; i < COUNT_OF(layout->displays); i++) {
        display_free(&layout->displays[i]);
        analysis_free(layout->analyses[i]);
    }
}
