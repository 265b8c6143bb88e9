#pragma once

#include "export/svg/canvas.h"
#include "model/stats/summary.h"

/* The main figures of two schedules and their differences, from the top of `room` down. Columns that do not
 * fit its width go into a further table below. Returns where it ends. */
double table_draw(const Canvas *canvas, const Summary *a, const Summary *b, Box room);
