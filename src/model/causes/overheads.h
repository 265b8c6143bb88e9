/* What threads lose by the way that they wait and share work: spinning, calls under a contended lock, and
 * jobs that are too small. */
#pragma once

#include "model/causes/causes.h"

/* Adds them to the bottlenecks. */
void find_overheads(Causes *causes);
