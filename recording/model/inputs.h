/* What a recording knows of the contents of compilers' inputs. */
#pragma once

#include "recording/model/recording.h"
#include "toolchains/include_line.h"

/* A new array with the Input of each of the recording's files: the one with its path, size and
 * time. That is null where no compiler read the file, or it had changed before it could be read. */
const Input **inputs_by_file(const Recording *recording);

static inline IncludeLine input_include(const Recording *recording, const Input *input,
                                        uint32_t index)
{
    return include_line_parse(recording->fragments[input->includes.fragments[index]].text);
}
