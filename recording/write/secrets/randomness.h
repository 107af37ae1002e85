/* Tells text that was drawn at random from text that somebody named. */
#pragma once

#include "recording/write/secrets/span.h"

/* A log-likelihood ratio: with n bits, the text is 2^n times likelier to be random than a name. */
double randomness_bits(Span text);

typedef struct {
    size_t lower, upper, digits, others;
} CharacterCounts;

CharacterCounts count_characters(Span text);
