/* The few things that make a critical path long, each with the code that it runs. */
#pragma once

#include "model/causes/causes.h"

/* The last step of building the causes. */
bool find_bottlenecks(Causes *causes, Task *task, Error *error);
