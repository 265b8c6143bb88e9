#include "docs/manual.h"

#include "cli/commands.h"

#include <string.h>

/* What bash offers for the last of the words, with a space on both sides of each offer. */
static char *bash_offers(const char *words) {
    return output_of("bash -c '. \"$0\"; COMP_WORDS=(\"$@\") COMP_CWORD=$(($# - 1)); "
                     "_corelanes \"$1\" \"${@: -1}\" \"${@: -2:1}\"; echo \"\" \"${COMPREPLY[@]}\" \"\"' "
                     "'%s/packaging/corelanes.bash' corelanes %s",
                     SOURCE_DIR, words);
}

/* What the zsh function would hand to its completion system, a line each. */
static char *zsh_offers(const char *command) {
    return output_of("zsh -fc '_arguments() { print -rl -- $subcommands $@ }; words=(corelanes $1); . $0' "
                     "'%s/packaging/corelanes.zsh' %s",
                     SOURCE_DIR, command);
}

static void both_shells_offer_every_command(void **state) {
    (void)state;
    char *bash = bash_offers("''"), *zsh = zsh_offers("");
    for (CommandId id = COMMAND_INFO; id < COMMAND_COUNT; id++) {
        assert_says(bash, " %s ", COMMANDS[id].name);
        assert_says(zsh, "%s:%s\n", COMMANDS[id].name, COMMANDS[id].summary);
    }
    free(bash);
    free(zsh);
}

static void both_shells_offer_just_the_options_of_the_command(void **state) {
    (void)state;
    for (CommandId id = COMMAND_INFO; id < COMMAND_COUNT; id++) {
        char *bash = bash_offers(format_word("%s --", COMMANDS[id].name).text),
             *zsh = zsh_offers(COMMANDS[id].name);
        for (const OptionInfo *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
            const bool applies = option->commands & BIT(id);
            assert_int_equal(strstr(bash, format_word(" --%s ", option->name).text) != NULL, applies);
            assert_int_equal(
                strstr(zsh, format_word("*--%s%s[", option->name, option->value ? "=" : "").text) != NULL,
                applies);
        }
        free(bash);
        free(zsh);
    }
}

static void both_shells_offer_every_format_and_knob(void **state) {
    (void)state;
    char *formats = bash_offers("export --format ''"), *knobs = bash_offers("stats -s ''"),
         *zsh = zsh_offers("export");
    Text list = {0};
    for (size_t id = 0; id < FORMAT_COUNT; id++)
        text_append(&list, "%s%s", id ? " " : "", FORMATS[id]->name);
    assert_says(formats, " %s ", list.at);
    assert_says(zsh, ":(%s)\n", list.at);
    for (KnobId id = 0; id < KNOB_COUNT; id++) {
        assert_says(knobs, " %s= ", KNOBS[id].name);
        assert_says(zsh, " %s\\:value", KNOBS[id].name);
    }
    ARRAY_FREE(&list);
    free(formats);
    free(knobs);
    free(zsh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_shells_offer_every_command),
        cmocka_unit_test(both_shells_offer_just_the_options_of_the_command),
        cmocka_unit_test(both_shells_offer_every_format_and_knob),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
