/* Profiles and annotated functions as lines with fixed columns. */
#pragma once

#include "code/profile/annotation.h"
#include "view/page.h"

/* With a NULL `row`, the headings; `sorted` is the one to mark, or NULL. */
void paint_profile_row(Pen pen, const Profile *profile, const FunctionCost *row, bool selected,
                       const char *sorted);
/* The headings, and the first `most` functions. */
void report_profile(Page *page, const Profile *profile, size_t most);
void report_annotation(Page *page, const Code *code, const Annotation *annotation);
