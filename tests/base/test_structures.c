#include "support/check.h"

#include "base/agenda.h"
#include "base/checksum.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/tournament.h"
#include "support/random.h"

static void searches_find_every_boundary(void **state) {
    (void)state;
    for (size_t low = 0; low < 4; low++) {
        for (size_t high = low; high < 40; high++) {
            for (size_t boundary = low; boundary <= high; boundary++) {
                size_t bisected, galloped;
                BISECT(bisected, i, low, high, i < boundary);
                GALLOP(galloped, i, low, high, i < boundary);
                assert_int_equal(bisected, boundary);
                assert_int_equal(galloped, boundary);
            }
        }
    }
}

static void an_array_keeps_its_items_as_it_grows(void **state) {
    (void)state;
    ARRAY(size_t) numbers = {0};
    for (size_t i = 0; i < 1000; i++)
        ARRAY_PUSH(&numbers, numbers.count);
    size_t seen = 0;
    ARRAY_EACH (number, &numbers)
        assert_int_equal(*number, seen++);
    assert_int_equal(seen, 1000);
    ARRAY_FREE(&numbers);
    assert_null(numbers.at);
}

static void a_map_agrees_with_a_plain_table(void **state) {
    (void)state;
    enum { KEYS = 500, SPREAD_BITS = 40 };
    uint64_t table[KEYS] = {0};
    Map map = {0};
    Random random = {1};
    assert_int_equal(map_get(&map, 0), 0);
    for (uint64_t step = 0; step < 1000; step++) {
        const uint64_t key = random_below(&random, KEYS);
        table[key] += step;
        *map_at(&map, key << SPREAD_BITS) += step;
    }
    for (uint64_t key = 0; key < KEYS; key++)
        assert_int_equal(map_get(&map, key << SPREAD_BITS), table[key]);
    map_free(&map);
}

static void the_lowest_key_wins_and_then_the_lowest_player(void **state) {
    (void)state;
    Random random = {2};
    for (uint32_t players = 1; players < 12; players++) {
        Tournament tournament = tournament_new(players);
        for (int step = 0; step < 200; step++) {
            const int64_t key = random_percent(&random, 20) ? NEVER : (int64_t)random_below(&random, 5);
            tournament_set(&tournament, (uint32_t)random_below(&random, players), key);
            uint32_t best = 0;
            for (uint32_t player = 1; player < players; player++)
                best =
                    tournament_key(&tournament, player) < tournament_key(&tournament, best) ? player : best;
            assert_int_equal(tournament_winner(&tournament).player, best);
        }
        tournament_free(&tournament);
    }
}

static void the_agenda_stays_in_order_when_its_times_wrap(void **state) {
    (void)state;
    enum { MOST_PLAYERS = 11 };
    Random random = {3};
    for (uint32_t players = 1; players <= MOST_PLAYERS; players++) {
        Agenda agenda = agenda_new(players);
        uint64_t due[MOST_PLAYERS];
        for (uint32_t player = 0; player < players; player++)
            due[player] = AGENDA_REACH;
        while (agenda.now < 20 * AGENDA_REACH) {
            uint32_t soonest = 0;
            for (uint32_t player = 1; player < players; player++)
                soonest = due[player] < due[soonest] ? player : soonest;
            assert_int_equal(agenda_next_player(&agenda), soonest);
            assert_int_equal(agenda.now += agenda_next_wait(&agenda), due[soonest]);
            const uint32_t changed =
                random_percent(&random, 50) ? soonest : (uint32_t)random_below(&random, players);
            const uint64_t wait = random_below(&random, random_percent(&random, 30) ? 3 * AGENDA_REACH : 3);
            agenda_set(&agenda, changed, wait);
            due[changed] = agenda.now + MIN(wait, AGENDA_REACH);
        }
        agenda_free(&agenda);
    }
}

/* Every word after the key is the item's first place. */
static void check_sorting(Random *random, size_t count, size_t item_words, size_t runs, uint64_t mask) {
    uint64_t *keys = NEW(uint64_t, count), *items = NEW(uint64_t, count * item_words);
    for (size_t i = 0; i < count; i++) {
        keys[i] = runs ? i % (count / runs + 1) / 3 : random_next(random) & mask;
        for (size_t word = 0; word < item_words; word++)
            items[i * item_words + word] = word ? i : keys[i];
    }
    sort_by_key(items, count, item_words * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        const uint64_t *item = items + i * item_words, *before = i ? item - item_words : NULL;
        assert_true(item[1] < count && item[0] == keys[item[1]] && item[item_words - 1] == item[1]);
        assert_true(!before || before[0] < item[0] || (before[0] == item[0] && before[1] < item[1]));
    }
    free(keys);
    free(items);
}

static void sorting_by_key_keeps_equal_keys_in_their_order(void **state) {
    (void)state;
    static const size_t COUNTS[] = {0, 1, 48, 49, 1000, 20000};
    static const uint64_t MASKS[] = {0, 1, 0xff0, UINT64_C(0x800000000000ffff), UINT64_MAX};
    Random random = {4};
    for (size_t item_words = 2; item_words <= 5; item_words++) {
        for (const size_t *count = COUNTS; count < COUNTS + COUNT_OF(COUNTS); count++) {
            for (size_t runs = 1; runs <= 10; runs++)
                check_sorting(&random, *count, item_words, runs, 0);
            for (size_t i = 0; i < COUNT_OF(MASKS); i++)
                check_sorting(&random, *count, item_words, 0, MASKS[i]);
        }
    }
}

static void checksums_give_the_standard_check_values(void **state) {
    (void)state;
    assert_int_equal(checksum_crc32(checksum_crc32(0, "1234", 4), "56789", 5), 0xcbf43926);
    assert_int_equal(checksum_crc32(7, NULL, 0), 7);
    assert_int_equal(checksum_crc32c("123456789", 9), 0xe3069283);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searches_find_every_boundary),
        cmocka_unit_test(an_array_keeps_its_items_as_it_grows),
        cmocka_unit_test(a_map_agrees_with_a_plain_table),
        cmocka_unit_test(the_lowest_key_wins_and_then_the_lowest_player),
        cmocka_unit_test(the_agenda_stays_in_order_when_its_times_wrap),
        cmocka_unit_test(sorting_by_key_keeps_equal_keys_in_their_order),
        cmocka_unit_test(checksums_give_the_standard_check_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
