/* The variables of a Ninja manifest: their scopes, and their expansion within bounds. */
#pragma once

#include "toolchains/declared/driver.h"
#include "toolchains/declared/ninja_edge.h"

typedef struct NinjaScope {
    const struct NinjaScope *parent;
    GHashTable *variables;
    GHashTable *rules; /* each a table of unexpanded text */
} NinjaScope;

typedef struct {
    const char *name;
    const char *value;
} NinjaBinding;

/* What an edge's command is made from. It is expanded only at the end, because it takes the last
 * values of the files' variables. */
typedef struct {
    NinjaEdge *edge;
    const NinjaScope *scope;
    GHashTable *rule; /* null for phony */
    guint first_binding, binding_count;
    guint explicit_outputs, explicit_inputs;
} NinjaRecipe;

typedef struct {
    const Driver *driver;
    GPtrArray *scopes;
    GArray *bindings;   /* of all the recipes */
    NinjaRecipe within; /* where variables are looked up; has only a scope outside an edge */
    GString *text;      /* the result of the latest expansion */
    size_t read_bytes;  /* of the manifest so far, which sets the bounds */
    size_t kept_bytes, expanded_bytes, checked_bytes;
    GStringChunk *texts; /* names and values, each once */
    GHashTable *known_texts;
    GString *name;
    int nesting; /* of a rule's variables */
} NinjaExpander;

NinjaExpander expander_new(const Driver *driver);
void expander_clear(NinjaExpander *expander);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NinjaExpander, expander_clear)

/* The results of these two live as long as the expander. */
NinjaScope *expander_add_scope(NinjaExpander *expander, const NinjaScope *parent);
char *expander_keep(NinjaExpander *expander, const char *start, size_t length);

/* As ninja_expand, into expander->text. Also null once there has been too much work. */
const char *expand_text(NinjaExpander *expander, const char *at, bool is_path);
bool expand_variable(NinjaExpander *expander, const char *name);
