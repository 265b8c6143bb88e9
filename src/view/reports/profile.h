/* Profiles and annotated functions on a page. */
#pragma once

#include "code/profile/source.h"
#include "view/page.h"

/* The headings, and the first `most` functions. */
void report_profile(Page *page, const Profile *profile, size_t most);
/* The source if it has rows, and else the assembly. Returns the page's line where the hottest loop starts. */
int report_listing(Page *page, const Code *code, const Annotation *annotation, const SourceListing *source);
/* Their names, the inverted tree of their callers, and their callees. */
void report_calls_of(Page *page, const Profile *profile, const FunctionIds *functions);
