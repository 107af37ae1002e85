#include "wrapper/oom_score.h"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collectors/kernel_text.h"

/* It reads across variables, and so across the gaps that a sanitizer puts between them. */
__attribute__((no_sanitize("address"))) static bool is_blank(const long *word, size_t bytes)
{
    for (const long *end = word + bytes / sizeof *word; word < end; word++) {
        if (*word != 0)
            return false;
    }
    return true;
}

static void shrink_segment(uintptr_t start, const ElfW(Phdr) * segment)
{
    uintptr_t page_bytes = (uintptr_t)getpagesize(), mask = ~(page_bytes - 1);
    uintptr_t file_end = (start + segment->p_filesz + page_bytes - 1) & mask;
    if ((segment->p_flags & PF_W) == 0) {
        madvise((void *)(start & mask), file_end - (start & mask), MADV_DONTNEED);
        return;
    }
    /* Beyond the file, a page that is given back comes back blank. libcgroup alone clears 200. */
    for (uintptr_t page = file_end, end = start + segment->p_memsz; page < end;
         page += page_bytes) {
        uintptr_t first = page;
        while (page < end && is_blank((const long *)page, page_bytes))
            page += page_bytes;
        if (page > first)
            madvise((void *)first, page - first, MADV_DONTNEED);
    }
}

/* Its code then differs from its file. */
static bool has_relocated_code(const struct dl_phdr_info *object)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const ElfW(Dyn) *entry = (const void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag == DT_TEXTREL)
                return true;
        }
    }
    return false;
}

static int shrink_object(struct dl_phdr_info *object, size_t, void *)
{
    if (has_relocated_code(object))
        return 0;
    /* Backwards, since reading these headers brings the first segment in again. */
    for (int i = object->dlpi_phnum - 1; i >= 0; i--) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD)
            shrink_segment(object->dlpi_addr + segment->p_vaddr, segment);
    }
    return 0;
}

void oom_score_lower(void)
{
    malloc_trim(0);
    dl_iterate_phdr(shrink_object, nullptr);
}

void oom_score_raise(void)
{
    kernel_write("/proc/self", "oom_score_adj", "1000");
}
