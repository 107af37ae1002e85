#include "recording/write/secrets/randomness.h"

#include <math.h>

/* Names are modelled as a Markov chain, whose tables give the surprise of each step in bits, up to
 * 9. They were counted in the identifiers of C headers and of Python and JavaScript libraries. */

/* For each letter from a to z after the row's letter, within a word. */
static const char LETTER_BITS[26][27] = {
    "95448759597343949343667669", /* a */
    "36564778358276469446389759", /* b */
    "37573773594457369453579869", /* c */
    "45642667389567469446577879", /* d */
    "47446559798453756333857469", /* e */
    "47554479399455369444487969", /* f */
    "57572765499354559445578988", /* g */
    "28752788397657379454586969", /* h */
    "55445559899442359543958695", /* i */
    "37562799496757359846388999", /* j */
    "45652676398565669635565979", /* k */
    "37652678397387379754568759", /* l */
    "25652789397557439746579989", /* m */
    "48433538496676479743569989", /* n */
    "65447569696442549354465889", /* o */
    "38563565497467348354578959", /* p */
    "66555667699565757447189899", /* q */
    "37552669396656369544668859", /* r */
    "57473765396567548642477958", /* s */
    "37562694397567469345588759", /* t */
    "54554569599443749433979799", /* u */
    "37562578395547558656868899", /* v */
    "27553775397564457346798899", /* w */
    "57453578495646638652768569", /* x */
    "56565778599533629634787987", /* y */
    "37761787499667479857898765", /* z */
};

typedef enum { LOWER, UPPER, DIGIT, SYMBOL, CLASS_COUNT } CharacterClass;

/* The last character's kind, and its place in its word or number: first, second or later. */
typedef struct {
    CharacterClass kind;
    int place;
} State;

enum { PLACES = 3 };

/* For each kind of character after a state. Names keep to one kind for several characters, and
 * random text does not. The rows for a third digit and for a symbol are set by hand, since dates
 * and code have runs of those, which identifiers lack. */
static const double MIXED_CASE_BITS[CLASS_COUNT][PLACES][CLASS_COUNT] = {
    [LOWER] = {{0.1, 4.3, 5.4, 6.5}, {0.1, 4.3, 8.7, 5.4}, {0.4, 2.4, 7.5, 5.2}},
    [UPPER] = {{0.3, 2.4, 6.1, 7.6}, {3.2, 0.4, 4.8, 3.2}, {2.7, 0.8, 4.9, 2.0}},
    [DIGIT] = {{3.6, 3.3, 0.8, 2.0}, {3.9, 1.8, 1.6, 1.7}, {3.9, 3.0, 0.5, 1.7}},
    [SYMBOL] = {{1.1, 1.3, 3.5, 3.0}},
};
/* The same for text in one case, which is read as lower case. */
static const double ONE_CASE_BITS[CLASS_COUNT][PLACES][CLASS_COUNT] = {
    [LOWER] = {{0.1, 0, 5.5, 4.9}, {0.1, 0, 7.6, 3.7}, {0.4, 0, 6.1, 2.1}},
    [DIGIT] = {{2.7, 0, 1.0, 1.5}, {3.4, 0, 1.1, 1.2}, {3.4, 0, 0.5, 1.7}},
    [SYMBOL] = {{0.3, 0, 3.0, 3.0}},
};

constexpr double FIRST_LETTER_BITS = 4.4;
constexpr double DIGIT_BITS = 3.3;
/* What a symbol says beyond its place. Separators abound in the names most like tokens, such as
 * those of boards and ciphers, and the alphabets of one case have none. */
constexpr double MIXED_CASE_SEPARATOR_BITS = -2.0;
constexpr double ONE_CASE_SEPARATOR_BITS = -6.0;
constexpr double PUNCTUATION_BITS = 4.0;
enum { PRINTABLE_CHARACTERS = 94 };

CharacterCounts count_characters(Span text)
{
    CharacterCounts counts = {};
    for (const char *at = text.start; at < text.end; at++) {
        counts.lower += g_ascii_islower(*at);
        counts.upper += g_ascii_isupper(*at);
        counts.digits += g_ascii_isdigit(*at);
    }
    counts.others = span_length(text) - counts.lower - counts.upper - counts.digits;
    return counts;
}

static State state_after(State last, char c, bool mixed_case)
{
    CharacterClass kind = g_ascii_isdigit(c)                 ? DIGIT
                          : !g_ascii_isalpha(c)              ? SYMBOL
                          : mixed_case && g_ascii_isupper(c) ? UPPER
                                                             : LOWER;
    if (kind == LOWER && last.kind == UPPER)
        return (State){LOWER, 1};
    return (State){kind, kind == last.kind && kind != SYMBOL ? MIN(last.place + 1, PLACES - 1) : 0};
}

static double letter_bits(const char *at, State state)
{
    if (state.place == 0)
        return FIRST_LETTER_BITS;
    return LETTER_BITS[g_ascii_tolower(at[-1]) - 'a'][g_ascii_tolower(*at) - 'a'] - '0';
}

double randomness_bits(Span text)
{
    CharacterCounts has = count_characters(text);
    bool mixed_case = has.lower > 0 && has.upper > 0, punctuated = false;
    double named_bits = 0;
    State last = {SYMBOL, 0};
    for (const char *at = text.start; at < text.end; at++) {
        State state = state_after(last, *at, mixed_case);
        named_bits +=
            (mixed_case ? MIXED_CASE_BITS : ONE_CASE_BITS)[last.kind][last.place][state.kind];
        if (state.kind == DIGIT) {
            named_bits += DIGIT_BITS;
        } else if (state.kind != SYMBOL) {
            named_bits += letter_bits(at, state);
        } else if (strchr("-_./+~%", *at) != nullptr) {
            named_bits += mixed_case ? MIXED_CASE_SEPARATOR_BITS : ONE_CASE_SEPARATOR_BITS;
        } else {
            named_bits += PUNCTUATION_BITS;
            punctuated = true;
        }
        last = state;
    }
    /* The smallest usual alphabet that could have given the text. */
    int alphabet =
        punctuated ? PRINTABLE_CHARACTERS : (mixed_case ? 52 : 26) + (has.digits ? 10 : 0);
    return named_bits - (double)span_length(text) * log2(alphabet);
}
