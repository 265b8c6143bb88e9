/* Profiles and annotated functions on a page. */
#pragma once

#include "code/profile/annotation.h"
#include "view/page.h"

/* The headings, and the first `most` functions. */
void report_profile(Page *page, const Profile *profile, size_t most);
void report_annotation(Page *page, const Code *code, const Annotation *annotation);
