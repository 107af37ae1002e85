/* Make does not tell a job which target it is for. So a job is matched to the line of a recipe
 * whose known words it has: the one with the most, and none where two are as good. */
#include "toolchains/declared/make_jobs.h"

#include "base/hash.h"
#include "base/paths.h"
#include "toolchains/declared/make_targets.h"
#include "toolchains/declared/make_triggers.h"

/* A line that has no rarer word than one in so many lines is not looked for. */
constexpr guint MOST_LINES_OF_A_WORD = 256;
/* A job may have these before its line, as in `sh -e -c`. */
constexpr guint MOST_LEADING_WORDS = 3;
/* Bounds the rows and the time where many jobs each need many others. */
constexpr size_t FIRST_VISITS = 100'000;
constexpr size_t VISITS_PER_JOB = 64;

typedef struct Line {
    MakeRecipe *recipe;
    guint index;        /* within that */
    GPtrArray *words;   /* the hashes of those that are known */
    bool is_whole;      /* which are all */
    bool may_be_shared; /* with a target whose name is unknown */
    struct Line *next;  /* with the same rarest word */
} Line;

typedef struct {
    const Driver *driver;
    MakeTargets targets;
    GPtrArray *lines;
    GHashTable *by_rarest_word;
    bool has_other_order;
    bool missed_job; /* one has run that matched no line */
    uint32_t search_count;
    size_t visits_left;
    MakeTriggers *triggers;
} MakeJobs;

/* Quoting is left out, since make itself removes it from a simple command. */
static void add_words(GPtrArray *words, const char *text)
{
    uint64_t hash = HASH_START;
    bool is_known = true;
    do {
        if (*text == ' ' || *text == '\t' || *text == '\n' || *text == '\0') {
            if (is_known && hash != HASH_START)
                g_ptr_array_add(words, GSIZE_TO_POINTER(hash));
            hash = HASH_START;
            is_known = true;
        } else if (*text != '\'' && *text != '"' && *text != '\\') {
            is_known &= *text != *UNKNOWN_TEXT;
            hash = hash_number(hash, (unsigned char)*text);
        }
    } while (*text++ != '\0');
}

static guint count_of(GHashTable *counts, void *word)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, word));
}

/* A line of a pattern rule, such as its mkdir, may be the same for each of its targets. */
static bool is_same_for_any_target(const MakeRecipe *recipe, const char *line)
{
    const MakeTarget *first =
        recipe->prerequisites->len > 0 ? recipe->prerequisites->pdata[0] : recipe->target;
    return recipe->is_from_pattern && strstr(line, recipe->target->name) == nullptr &&
           strstr(line, first->name) == nullptr;
}

static void add_lines(MakeJobs *jobs, MakeRecipe *recipe, GHashTable *counts)
{
    for (guint i = 0; i < recipe->lines->len; i++) {
        const char *text = recipe->lines->pdata[i];
        Line line = {recipe, i, g_ptr_array_new(), .is_whole = is_known_text(text)};
        line.may_be_shared = jobs->targets.has_unknown_name && is_same_for_any_target(recipe, text);
        add_words(line.words, text);
        for (guint n = 0; n < line.words->len; n++) {
            void *word = line.words->pdata[n];
            g_hash_table_insert(counts, word, GUINT_TO_POINTER(count_of(counts, word) + 1));
        }
        g_ptr_array_add(jobs->lines, g_memdup2(&line, sizeof line));
    }
}

static void index_lines(MakeJobs *jobs)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < jobs->targets.recipes->len; i++)
        add_lines(jobs, jobs->targets.recipes->pdata[i], counts);
    for (guint i = 0; i < jobs->lines->len; i++) {
        Line *line = jobs->lines->pdata[i];
        void *rarest = nullptr;
        for (guint n = 0, fewest = MOST_LINES_OF_A_WORD; n < line->words->len; n++) {
            guint count = count_of(counts, line->words->pdata[n]);
            rarest = count < fewest ? line->words->pdata[n] : rarest;
            fewest = MIN(fewest, count);
        }
        line->next = g_hash_table_lookup(jobs->by_rarest_word, rarest);
        g_hash_table_insert(jobs->by_rarest_word, rarest, line);
    }
}

/* 0 where it is not the job's. Of lines that are alike, that of a recipe under way comes first. */
static guint rate(const Line *line, GHashTable *job_words, guint job_word_count)
{
    const GPtrArray *words = line->words;
    if (line->index < line->recipe->next_line || words->len > job_word_count ||
        (line->is_whole && job_word_count > words->len + MOST_LEADING_WORDS))
        return 0;
    for (guint i = 0; i < words->len; i++) {
        if (!g_hash_table_contains(job_words, words->pdata[i]))
            return 0;
    }
    return 2 * words->len + (line->index == line->recipe->next_line);
}

static GHashTable *set_of(const GPtrArray *words)
{
    GHashTable *set = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < words->len; i++)
        g_hash_table_add(set, words->pdata[i]);
    return set;
}

static const Line *find_line(const MakeJobs *jobs, char *const *argv)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (char *const *word = argv; *word != nullptr; word++)
        add_words(words, *word);
    guint word_count = words->len;
    /* The kernel puts a script's whole path after its interpreter's, and perhaps an option. */
    for (guint i = 0; i < MOST_LEADING_WORDS && argv[i] != nullptr; i++) {
        if (argv[i][0] == '/')
            add_words(words, path_name(argv[i]));
    }
    /* In a makefile that is mostly functions, no line has any word of most jobs. */
    guint unindexed = 0;
    while (unindexed < words->len &&
           !g_hash_table_contains(jobs->by_rarest_word, words->pdata[unindexed]))
        unindexed++;
    if (unindexed == words->len)
        return nullptr;
    g_autoptr(GHashTable) set = set_of(words);
    const Line *best = nullptr;
    guint best_rating = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, set);
    for (void *word; g_hash_table_iter_next(&each, &word, nullptr);) {
        for (const Line *line = g_hash_table_lookup(jobs->by_rarest_word, word); line != nullptr;
             line = line->next) {
            guint rating = rate(line, set, word_count);
            if (rating >= best_rating)
                best = rating > best_rating ? line : nullptr;
            best_rating = MAX(best_rating, rating);
        }
    }
    return best != nullptr && best->may_be_shared && best->recipe->next_line == 0 ? nullptr : best;
}

/* Whether all that was done for the target is known. */
static bool is_accounted_for(const MakeJobs *jobs, const MakeTarget *target)
{
    return target->has_run || (!target->is_uncertain && !(target->has_recipe && jobs->missed_job));
}

/* Records the nearest recipes upstream that have run. Returns whether that is all of them. */
static bool record_prerequisites(MakeJobs *jobs, const MakeRecipe *recipe, const Launch *job)
{
    g_autoptr(GPtrArray) lists = g_ptr_array_new();
    g_ptr_array_add(lists, recipe->prerequisites);
    g_ptr_array_add(lists, recipe->target->prerequisites);
    bool is_complete = !recipe->target->is_uncertain;
    jobs->search_count++;
    for (guint i = 0; i < lists->len; i++) {
        const GPtrArray *list = lists->pdata[i];
        for (guint n = 0; n < list->len; n++) {
            MakeTarget *target = list->pdata[n];
            if (jobs->visits_left == 0)
                return false;
            jobs->visits_left--;
            if (target->visit == jobs->search_count)
                continue;
            target->visit = jobs->search_count;
            is_complete &= is_accounted_for(jobs, target);
            if (target->last_process != 0)
                jobs->driver->ops->add_order(jobs->driver, job, ORDERED_AFTER_RECIPE,
                                             target->last_process);
            else
                g_ptr_array_add(lists, target->prerequisites);
        }
    }
    return is_complete;
}

/* A rule that was not read, such as a built-in one, may make any target that its job names. */
static void doubt_named_targets(const MakeJobs *jobs, char *const *argv)
{
    for (char *const *word = argv + 1; *word != nullptr; word++) {
        g_autofree char *names = g_strdup(*word);
        for (char *rest = names, *name; (name = strtok_r(rest, " \t\n;>", &rest)) != nullptr;) {
            MakeTarget *target = g_hash_table_lookup(jobs->targets.by_name, name);
            if (target != nullptr && !target->has_recipe)
                target->is_uncertain = true;
        }
    }
}

static void add_job(void *data, const Launch *job)
{
    MakeJobs *jobs = data;
    const Driver *driver = jobs->driver;
    const Line *line = find_line(jobs, job->argv);
    make_triggers_look(jobs->triggers, job, line != nullptr ? line->recipe->target->name : nullptr);
    jobs->visits_left += VISITS_PER_JOB;
    jobs->missed_job |= line == nullptr || job->is_sampled;
    if (line == nullptr) {
        if (!jobs->has_other_order)
            doubt_named_targets(jobs, job->argv);
        return;
    }
    MakeRecipe *recipe = line->recipe;
    MakeTarget *target = recipe->target;
    if (target->last_process != 0)
        driver->ops->add_order(driver, job, ORDERED_AFTER_LINE, target->last_process);
    else if (record_prerequisites(jobs, recipe, job) && line->index == 0 && !jobs->has_other_order)
        driver->ops->add_order(driver, job, ORDERED_AFTER_NO_MORE, job->process);
    recipe->next_line = line->index + 1;
    target->last_process = job->process;
    target->has_run = recipe->next_line == recipe->lines->len;
}

static void line_free(void *line)
{
    g_ptr_array_unref(((Line *)line)->words);
    g_free(line);
}

static void *open_jobs(const Driver *driver)
{
    g_autoptr(Makefiles) makefiles = makefiles_read(driver);
    if (makefiles->is_serial)
        driver->ops->add_limit(driver, &driver->launch, 1, SERIAL_TARGET, nullptr);
    MakeJobs *jobs = g_new(MakeJobs, 1);
    *jobs = (MakeJobs){driver, make_targets_find(driver, makefiles),
                       g_ptr_array_new_with_free_func(line_free),
                       g_hash_table_new(nullptr, nullptr), .visits_left = FIRST_VISITS};
    jobs->has_other_order = makefiles->has_other_order;
    jobs->triggers = make_triggers_new(driver, g_steal_pointer(&makefiles));
    index_lines(jobs);
    return jobs;
}

static void close_jobs(void *data)
{
    MakeJobs *jobs = data;
    make_triggers_free(jobs->triggers);
    make_targets_clear(&jobs->targets);
    g_ptr_array_unref(jobs->lines);
    g_hash_table_unref(jobs->by_rarest_word);
    g_free(jobs);
}

const JobReader MAKE_JOBS = {open_jobs, add_job, .close = close_jobs};
