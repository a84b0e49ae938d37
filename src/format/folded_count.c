#include "format/folded_count.h"

enum { MOST_EXPONENT = 1000 };

static const uint32_t powers_of_ten[COUNT_DECIMALS + 1] = {
    1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000,
};

static bool parse_exponent(struct span text, long *exponent)
{
    if (*text.start != 'e' && *text.start != 'E')
        return false;
    text.start++;
    bool negative = !span_drop_prefix(&text, "+") && span_drop_prefix(&text, "-");
    long magnitude = 0;
    for (const char *digit = text.start; digit < text.end; digit++) {
        if (!ascii_is_digit(*digit))
            return false;
        magnitude = MIN(magnitude * 10 + (*digit - '0'), MOST_EXPONENT);
    }
    *exponent += negative ? -magnitude : magnitude;
    return !span_is_empty(text);
}

bool fine_count_parse(struct span word, fine_count *count)
{
    fine_count digits = 0;
    long exponent = COUNT_DECIMALS;
    bool has_digit = false;
    bool past_point = false;
    for (; word.start < word.end; word.start++) {
        if (ascii_is_digit(*word.start)) {
            bool fits = digits < FINE_COUNT_LIMIT;
            digits = fits ? digits * 10 + (unsigned)(*word.start - '0') : digits;
            exponent += !fits - past_point;
            has_digit = true;
        } else if (*word.start == '.' && !past_point) {
            past_point = true;
        } else {
            break;
        }
    }
    if (!has_digit || (!span_is_empty(word) && !parse_exponent(word, &exponent)))
        return false;
    for (; exponent > 0 && digits < FINE_COUNT_LIMIT && digits; exponent--)
        digits *= 10;
    for (; exponent < 0 && digits; exponent++)
        digits = (digits + (exponent == -1 ? 5 : 0)) / 10;
    *count = MIN(digits, FINE_COUNT_LIMIT);
    return true;
}

uint32_t fine_count_decimals(fine_count count, uint32_t least)
{
    while (count % powers_of_ten[COUNT_DECIMALS - least])
        least++;
    return least;
}

fine_count fine_count_round(fine_count count, uint32_t decimals)
{
    uint32_t unit = powers_of_ten[COUNT_DECIMALS - decimals];
    return (count + unit / 2) / unit;
}
