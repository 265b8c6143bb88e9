/* Faults in the use of memory, each with its fix, to hold the estimate of cycles against real time.
 *
 *   bench_fixes                  lists the cases
 *   bench_fixes CASE [fixed]     runs one, and prints its seconds */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    THREADS = 2,
    COUNTS = 3000000,
    SIDE = 1024,
    SMALL_SIDE = 256,
    ITEMS = 1 << 16,
    LINE_WORDS = 8,
    TILE = 16
};

static _Alignas(4096) union {
    volatile uint64_t words[SIDE * (SIDE + LINE_WORDS)];
    atomic_uint_fast64_t counters[SIDE];
} data;
static volatile uint64_t result;

static uint64_t mixed(uint64_t value) {
    value *= UINT64_C(0x9e3779b97f4a7c15);
    return value ^ value >> 29;
}

static void in_threads(void *(*body)(void *), size_t apart_words) {
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, body, &data.counters[i * apart_words]);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *count_plainly(void *word) {
    for (uint64_t i = 0; i < COUNTS; i++)
        *(volatile uint64_t *)word += mixed(i);
    return NULL;
}

static void *count_atomically(void *word) {
    for (uint64_t i = 0; i < COUNTS; i++)
        atomic_fetch_add((atomic_uint_fast64_t *)word, mixed(i));
    return NULL;
}

static void false_sharing(bool fixed) {
    in_threads(count_plainly, fixed ? 2 * LINE_WORDS : 1);
}

static void adjacent_atomics(bool fixed) {
    in_threads(count_atomically, fixed ? 2 * LINE_WORDS : 1);
}

static void one_counter(bool fixed) {
    in_threads(fixed ? count_plainly : count_atomically, fixed ? 2 * LINE_WORDS : 0);
}

static void sum_grid(size_t outer_words, size_t inner_words) {
    uint64_t sum = 0;
    for (int round = 0; round < 8; round++)
        for (size_t outer = 0; outer < SIDE; outer++)
            for (size_t inner = 0; inner < SIDE; inner++)
                sum += data.words[outer * outer_words + inner * inner_words];
    result = sum;
}

static void column_walk(bool fixed) {
    sum_grid(fixed ? SIDE : 1, fixed ? 1 : SIDE);
}

static void aligned_rows(bool fixed) {
    sum_grid(1, fixed ? SIDE + LINE_WORDS : SIDE);
}

static void matrix_product(bool fixed) {
    const size_t side = SMALL_SIDE;
    volatile uint64_t *a = data.words, *b = a + side * side, *c = b + side * side;
    for (size_t i = 0; i < side / 2; i++)
        for (size_t j = 0; j < side; j++)
            for (size_t k = 0; k < side; k++)
                c[i * side + (fixed ? k : j)] +=
                    a[i * side + (fixed ? j : k)] * b[fixed ? j * side + k : k * side + j];
}

static void transpose(bool fixed) {
    const size_t tile = fixed ? TILE / 2 : SIDE;
    for (int round = 0; round < 6; round++)
        for (size_t top = 0; top < SIDE / 2; top += tile)
            for (size_t left = 0; left < SIDE; left += tile)
                for (size_t row = top; row < top + tile && row < SIDE / 2; row++)
                    for (size_t column = left; column < left + tile; column++)
                        data.words[column * SIDE + SIDE / 2 + row] =
                            data.words[column % 2 + row * SIDE + column / 2];
}

static void shuffled_list(bool fixed) {
    uint64_t at = 0;
    for (uint64_t i = 0; i < ITEMS; i++)
        data.words[i * LINE_WORDS] = (fixed ? i + 1 : i * 12345 + 6789) % ITEMS * LINE_WORDS;
    for (int i = 0; i < COUNTS; i++)
        at = data.words[at];
    result = at;
}

static void wide_records(bool fixed) {
    uint64_t sum = 0;
    for (int round = 0; round < 100; round++)
        for (size_t i = 0; i < ITEMS; i++)
            sum += data.words[fixed ? i : i * 2 * LINE_WORDS];
    result = sum;
}

static void large_table(bool fixed) {
    const uint64_t mask = fixed ? SIDE - 1 : SIDE * SIDE - 1;
    for (uint64_t i = 0; i < COUNTS; i++)
        data.words[mixed(i) & mask]++;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(bool fixed);
    } CASES[] = {{"false-sharing", false_sharing}, {"adjacent-atomics", adjacent_atomics},
                 {"one-counter", one_counter},     {"column-walk", column_walk},
                 {"aligned-rows", aligned_rows},   {"matrix-product", matrix_product},
                 {"transpose", transpose},         {"shuffled-list", shuffled_list},
                 {"wide-records", wide_records},   {"large-table", large_table}};
    for (size_t i = 0; i < sizeof data.words / sizeof *data.words; i += 4096 / sizeof *data.words)
        data.words[i] = 1; /* the kernel's time to give the pages is not what is measured */
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        const double start = seconds();
        if (argc == 1) {
            puts(CASES[i].name);
        } else if (strcmp(argv[1], CASES[i].name) == 0) {
            CASES[i].run(argc > 2);
            printf("%f\n", seconds() - start);
        }
    }
    return 0;
}
