#include "collectors/bpf/file_calls.h"

/* Where struct pt_regs has each argument, in words, from the first at index 1. ARM's first register
 * holds the result by then, but the kernel keeps a copy. */
static const __u8 REGISTERS[ABI_COUNT][5] = {
    [X86_64] = {NO_REGISTER, 14, 13, 12, 7},
    [X86_32] = {NO_REGISTER, 5, 11, 12, 13},
    [ARM_64] = {NO_REGISTER, 34, 1, 2, 3},
    [ARM_32] = {NO_REGISTER, 34, 1, 2, 3},
};

static void describe_abi(Abi abi, struct file_call *by_number)
{
    const __u8 *at = REGISTERS[abi];
    for (int number = 0; number < CALL_NUMBERS; number++) {
        const struct file_call *call = file_call_find(abi, number);
        if (call != nullptr)
            by_number[number] = (struct file_call){call->kind, at[call->old_fd], at[call->old_name],
                                                   at[call->fd], at[call->name]};
    }
}

bool file_calls_describe(struct settings *settings)
{
#if defined __aarch64__
    settings->is_arm = true;
#elif !defined __x86_64__
    return false;
#endif
    describe_abi(settings->is_arm ? ARM_64 : X86_64, settings->calls_64);
    describe_abi(settings->is_arm ? ARM_32 : X86_32, settings->calls_32);
    return true;
}
