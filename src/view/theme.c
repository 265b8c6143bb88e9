#include "view/theme.h"

#include "base/memory.h"

enum { BLACK, RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN, WHITE, NO = COLOUR_DEFAULT };
enum {
    BOLD = ATTRIBUTE_BOLD,
    REVERSE = ATTRIBUTE_REVERSE,
    DIM = ATTRIBUTE_DIM,
    DARK_TEXT = 16,
    LIGHT_TEXT = 231
};

static const struct {
    Style dark, light, eight;
    uint8_t plain;
} ROLES[ROLE_COUNT] = {
    [ROLE_TEXT] = {{NO, NO, 0}, {NO, NO, 0}, {NO, NO, 0}, 0},
    [ROLE_STRONG] = {{NO, NO, BOLD}, {NO, NO, BOLD}, {NO, NO, BOLD}, BOLD},
    [ROLE_SOFT] = {{245, NO, 0}, {242, NO, 0}, {NO, NO, 0}, 0},
    [ROLE_FAINT] = {{240, NO, 0}, {249, NO, 0}, {NO, NO, DIM}, DIM},
    [ROLE_ACCENT] = {{75, NO, BOLD}, {26, NO, BOLD}, {CYAN, NO, BOLD}, BOLD},
    [ROLE_HEADING] = {{75, NO, BOLD}, {26, NO, BOLD}, {CYAN, NO, BOLD}, BOLD},
    [ROLE_WARNING] = {{214, NO, 0}, {166, NO, 0}, {YELLOW, NO, BOLD}, BOLD},
    [ROLE_BAR] = {{253, 236, 0}, {235, 254, 0}, {NO, NO, REVERSE}, REVERSE},
    [ROLE_BAR_SOFT] = {{246, 236, 0}, {242, 254, 0}, {NO, NO, REVERSE}, REVERSE},
    [ROLE_BAR_TITLE] = {{DARK_TEXT, 75, BOLD}, {LIGHT_TEXT, 26, BOLD}, {BLACK, CYAN, 0}, BOLD},
    [ROLE_SELECTED] = {{LIGHT_TEXT, 24, BOLD}, {DARK_TEXT, 153, BOLD}, {NO, NO, REVERSE}, REVERSE},
    [ROLE_CURSOR] = {{LIGHT_TEXT, NO, BOLD}, {DARK_TEXT, NO, BOLD}, {NO, NO, BOLD}, BOLD},
    [ROLE_CHART] = {{68, NO, 0}, {68, NO, 0}, {CYAN, NO, 0}, 0},
    [ROLE_DIMMED] = {{238, NO, 0}, {252, NO, 0}, {NO, NO, DIM}, DIM},
};

/* Neighbours differ in both hue and lightness. */
static const int16_t DARK_INKS[] = {75, 215, 114, 211, 141, 221, 80,  203, 149, 111, 180, 177,
                                    36, 209, 153, 143, 168, 158, 104, 173, 38,  229, 139, 109};
static const int16_t LIGHT_INKS[] = {33, 208, 35, 205, 99,  178, 37, 160, 106, 69,  137, 170,
                                     29, 202, 74, 100, 161, 72,  61, 130, 31,  142, 96,  66};
static const int16_t DARK_TINTS[] = {24, 94, 22, 89, 54, 58, 23, 52, 64, 60,  95, 53,
                                     23, 88, 24, 58, 89, 29, 60, 94, 24, 100, 53, 59};
static const int16_t LIGHT_TINTS[] = {153, 223, 157, 218, 183, 229, 159, 217, 193, 189, 187, 225,
                                      158, 216, 195, 230, 224, 194, 147, 222, 117, 229, 182, 152};
static const int16_t EIGHT_INKS[] = {BLUE, RED, GREEN, MAGENTA, CYAN, YELLOW};

wchar_t theme_glyph(const Theme *theme, Glyph glyph) {
    static const wchar_t GLYPHS[GLYPH_COUNT][2] = {
        [GLYPH_RUN] = {L'█', '#'},           [GLYPH_MIXED] = {L'▚', '%'},   [GLYPH_STALL] = {L'░', '-'},
        [GLYPH_STALL_AND_RUN] = {L'▒', '+'}, [GLYPH_OTHER] = {L'─', ','},   [GLYPH_CALL] = {L'◆', '$'},
        [GLYPH_SPIN] = {L'◌', '@'},          [GLYPH_IDLE] = {L'·', '.'},    [GLYPH_WAIT] = {'~', '~'},
        [GLYPH_UNTRACED] = {L'╱', '/'},      [GLYPH_ARRIVES] = {L'◂', '<'}, [GLYPH_DEPARTS] = {L'▸', '>'},
        [GLYPH_CAUSE] = {L'●', '*'},         [GLYPH_EFFECT] = {L'○', 'o'},  [GLYPH_CURSOR] = {L'│', '|'}};
    return GLYPHS[glyph][theme->ascii];
}

wchar_t theme_bar(const Theme *theme, int eighths) {
    return (theme->ascii ? L" ___===##" : L" ▁▂▃▄▅▆▇█")[CLAMP(eighths, 0, 8)];
}

Style theme_style(const Theme *theme, Role role) {
    if (theme->colours == COLOURS_NONE)
        return (Style){NO, NO, ROLES[role].plain};
    return theme->colours == COLOURS_8 ? ROLES[role].eight
           : theme->light              ? ROLES[role].light
                                       : ROLES[role].dark;
}

Style theme_ink(const Theme *theme, uint32_t key) {
    Style style = {NO, NO, 0};
    if (theme->colours == COLOURS_8)
        style.foreground = EIGHT_INKS[key % COUNT_OF(EIGHT_INKS)];
    else if (theme->colours == COLOURS_256)
        style.foreground = (theme->light ? LIGHT_INKS : DARK_INKS)[key % COUNT_OF(DARK_INKS)];
    return style;
}

Style theme_on_tint(const Theme *theme, uint32_t key) {
    Style style = theme_ink(theme, key);
    if (theme->colours == COLOURS_256)
        style.background = (theme->light ? LIGHT_TINTS : DARK_TINTS)[key % COUNT_OF(DARK_TINTS)];
    return style;
}

Style theme_crowd(const Theme *theme, double busy_share) {
    enum { STEPS = 15, DARKEST = 237, LIGHTEST = 253 };
    const int step = (int)(CLAMP(busy_share, 0, 1) * STEPS + 0.5);
    if (theme->colours != COLOURS_256)
        return (Style){NO, NO, 0};
    return (Style){(int16_t)(theme->light ? LIGHTEST - step : DARKEST + step), NO, 0};
}

Style theme_badge(const Theme *theme, uint32_t key) {
    const int16_t ink = theme_ink(theme, key).foreground;
    if (theme->colours == COLOURS_NONE)
        return (Style){NO, NO, REVERSE};
    if (theme->colours == COLOURS_8)
        return (Style){ink == BLUE || ink == RED ? WHITE : BLACK, ink, 0};
    return (Style){theme->light ? LIGHT_TEXT : DARK_TEXT, ink, BOLD};
}

Style theme_highlight(const Theme *theme, Style style) {
    if (theme->colours != COLOURS_256)
        style.attributes |= ATTRIBUTE_UNDERLINE;
    else if (style.background == NO)
        style.background = theme->light ? 253 : 238;
    return style;
}
