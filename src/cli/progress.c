#include "cli/progress.h"

#include "base/text.h"
#include "base/units.h"

#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_DELAY_NS = 500000000, REFRESH_NS = 100000000, BAR_COLUMNS = 16 };

static bool stopped_within(Progress *progress, long delay_ns) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + delay_ns) / NS_PER_SECOND;
    deadline.tv_nsec = (deadline.tv_nsec + delay_ns) % NS_PER_SECOND;
    return sem_timedwait(&progress->stop, &deadline) == 0;
}

static void draw(const Progress *progress) {
    const Task *task = progress->task;
    const char *label = task->label;
    char amounts[256] = "";
    Text line = {0};
    text_append(&line, "%s ", label ? label : "");
    if (task->total) {
        task_describe(task, amounts, sizeof amounts);
        for (int i = 0; i < BAR_COLUMNS; i++)
            text_append(&line, i < task_fraction(task) * BAR_COLUMNS ? "█" : "·");
    }
    /* A line that wraps could not be drawn over. */
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    const int room = (size.ws_col ? size.ws_col : 80) - text_columns(line.at) - 2;
    text_append(&line, " %.*s", MAX(room, 0), amounts);
    fputc('\r', stderr);
    text_write(stderr, line.at, progress->ascii);
    fputs("\033[K", stderr);
    ARRAY_FREE(&line);
}

static void *report(void *argument) {
    Progress *progress = argument;
    if (stopped_within(progress, FIRST_DELAY_NS))
        return NULL;
    do
        draw(progress);
    while (!stopped_within(progress, REFRESH_NS));
    fputs("\r\033[K", stderr);
    return NULL;
}

void progress_start(Progress *progress, const Task *task, bool ascii) {
    if (progress->running || !isatty(STDERR_FILENO))
        return;
    progress->task = task;
    progress->ascii = ascii;
    sem_init(&progress->stop, 0, 0);
    progress->running = pthread_create(&progress->thread, NULL, report, progress) == 0;
}

void progress_stop(Progress *progress) {
    if (!progress->running)
        return;
    sem_post(&progress->stop);
    pthread_join(progress->thread, NULL);
    sem_destroy(&progress->stop);
    progress->running = false;
}
