/* The part of a figure that shows slices: a band for each lane or thread of one schedule. */
#pragma once

#include "export/svg/canvas.h"
#include "export/writer.h"

typedef struct {
    const SliceList *list;
    uint32_t id; /* of the lane or thread */
    double y;    /* its top */
} Band;

/* What a figure's legend has to explain. */
typedef struct {
    double *key_pixels; /* by the subject of a column: how much of each is drawn */
    size_t key_count;
    uint64_t migrations, arrows;
    bool stalls, waits, runnable, untraced, others, crowds, columns, calls, spins, breaks, some_threads,
        unlit, lock_waits;
} Shown;

typedef struct {
    const Canvas *canvas;
    const Excerpt *excerpt;
    const Display *display;
    const Stats *stats; /* NULL in the Lanes picture */
    bool by_thread;
    bool filtered; /* a band may hold slices that were not chosen */
    ARRAY(Band) bands;
    double left, width, band_height;
    Viewport axis;
    Range range; /* what the axis shows; never empty */
    Shown *shown;
} Plot;

static inline double plot_x(const Plot *plot, Time time) {
    const double share = viewport_fraction(&plot->axis, time);
    return plot->left + plot->width * CLAMP(share, 0, 1);
}

static inline Box plot_box(const Plot *plot, const Band *band, Range time) {
    const double x = plot_x(plot, time.start);
    return (Box){x, band->y, plot_x(plot, time.end) - x, plot->band_height};
}

/* A slice that is drawn as itself, and not as part of a column. */
typedef struct {
    const Band *band;
    const Slice *slice;
    Time length; /* within the range */
} Mark;

typedef ARRAY(Mark) Marks;

/* Draws every slice with its tooltip if there are at most `budget`. Otherwise it draws that many of the
 * widest, and sums up the rest by pixel column. */
void plot_slices(const Plot *plot, size_t budget, Task *task);
/* A thread's flame chart from `top` down, on the plot's axis. Returns where it ends. */
double plot_flame(const Plot *plot, double top);

/* Draws the migrations into the marks that have room for an arrow. */
void plot_arrows(const Plot *plot, const Marks *marks);

/* The thin bars, as shares of a band's height, which the legend repeats. */
#define WAITING_BAR_SHARE 0.36
#define CALL_BAR_SHARE 0.2
#define SPIN_BAR_SHARE 0.7

static inline Box box_thinned(Box box, double height) {
    return (Box){box.x, box.y + (box.height - height) / 2, box.width, height};
}
