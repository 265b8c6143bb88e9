/* Painters ask for roles; a theme turns them into colours for the terminal at hand. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <wchar.h>

typedef enum { COLOURS_NONE, COLOURS_8, COLOURS_256 } ColourDepth;

typedef struct {
    ColourDepth colours;
    bool light; /* the background */
    bool ascii;
} Theme;

enum { COLOUR_DEFAULT = -1 };

typedef enum {
    ATTRIBUTE_BOLD = 1,
    ATTRIBUTE_REVERSE = 2,
    ATTRIBUTE_UNDERLINE = 4,
    ATTRIBUTE_DIM = 8
} Attribute;

/* Colours are the terminal's own numbers. */
typedef struct {
    int16_t foreground, background;
    uint8_t attributes;
} Style;

typedef enum {
    ROLE_TEXT,
    ROLE_STRONG,
    ROLE_SOFT,
    ROLE_FAINT,
    ROLE_ACCENT,
    ROLE_HEADING,
    ROLE_WARNING,
    ROLE_BAR, /* the header line */
    ROLE_BAR_SOFT,
    ROLE_BAR_TITLE,
    ROLE_SELECTED,
    ROLE_CURSOR,
    ROLE_CHART,
    ROLE_DIMMED, /* slices of other threads than the followed one */
    ROLE_COUNT,
} Role;

typedef enum {
    GLYPH_RUN,
    GLYPH_MIXED,
    GLYPH_STALL,
    GLYPH_STALL_AND_RUN,
    GLYPH_OTHER, /* a dimmed thread, without colours */
    GLYPH_CALL,
    GLYPH_SPIN,
    GLYPH_IDLE, /* also a blocked thread */
    GLYPH_WAIT, /* also a runnable thread */
    GLYPH_UNTRACED,
    GLYPH_ARRIVES,
    GLYPH_DEPARTS,
    GLYPH_CAUSE,  /* what the cursor's slice waited for */
    GLYPH_EFFECT, /* what waited for it */
    GLYPH_CURSOR,
    GLYPH_COUNT,
} Glyph;

wchar_t theme_glyph(const Theme *theme, Glyph glyph);
/* A bar that fills 0 to 8 eighths of a cell, from the bottom. */
wchar_t theme_bar(const Theme *theme, int eighths);

Style theme_style(const Theme *theme, Role role);
/* The colour of a thread or CPU: as ink; as ink on the faint tint of itself that stands for a stall, where
 * there are colours enough; and as a background for its label. */
Style theme_ink(const Theme *theme, uint32_t key);
Style theme_on_tint(const Theme *theme, uint32_t key);
Style theme_badge(const Theme *theme, uint32_t key);
/* For a column that many threads share: a grey that stands out more the busier it is. */
Style theme_crowd(const Theme *theme, double busy_share);
/* The same style on the background that marks the selected range. */
Style theme_highlight(const Theme *theme, Style style);
