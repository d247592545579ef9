/* Settings to a tree. Nodes are filled breadth first, so a travelling setting stops at the nearest that can take it. */
#include <stdlib.h>

#include "config/resolver.h"

/* The settings that name one parameter: the last, the last in AmgX's dialect, and AUTO's. */
typedef struct {
  const Setting *last, *amgx, *automatic;
} Claims;

static void claim(Claims *claims, Entry *entry) {
  entry->placed = true;
  if (entry->anchor) entry->lacking = NULL;
  claims->last = entry->setting;
  if (entry->automatic)
    claims->automatic = entry->setting;
  else if (entry->setting->scope)
    claims->amgx = entry->setting;
}

static Setter setter_of(const Claims *claims) {
  if (claims->last == claims->automatic) return SET_BY_DEFAULT;
  return claims->last == claims->amgx ? SET_IN_AMGX_DIALECT : SET_IN_CAIRN_DIALECT;
}

static const char *value_or(const Setting *setting, const char *otherwise) {
  return setting ? setting->value : otherwise;
}

static const char *default_of(const Param *param, const Place *place) {
  const char *special = node_is_amgx(place->node) ? param->amgx_init : place->parent ? param->nested_init : NULL;
  return special ? special : param->init ? param->init : "";
}

static Token next_step(const Entry *entry) { return (Token){entry->rest, strcspn(entry->rest, ".")}; }

static bool has_path(const Entry *entry) { return strchr(entry->rest, '.') != NULL; }

static bool in_scope(const Resolver *r, const Place *place, const Entry *entry) {
  const Setting *setting = entry->setting;
  if (word_is(setting->scope, place->scope, false)) return true;
  if (place->parent || !is_default_scope(setting->scope)) return false;
  /* A root with a scope of its own still reads from `default` whatever AmgX would not give to a solver there. */
  if (!node_is_amgx(place->node) || has_path(entry)) return true;
  return entry->amgx_name ? amgx_name_has(entry->amgx_name, AMGX_PROCESS)
                          : method_param(r->registry->common, setting->key, false) != NULL;
}

static bool reaches(const Resolver *r, const Place *place, Entry *entry) {
  if (!entry->anchor && entry->setting->scope && in_scope(r, place, entry)) {
    const bool travels =
        amgx_name_has(entry->amgx_name, AMGX_TRAVELS) && amgx_name_alters(entry->amgx_name, entry->setting->value);
    if (node_is_amgx(place->node) && !has_path(entry) && !travels)
      return !amgx_name_has(entry->amgx_name, AMGX_NOT_SHARED) || !is_default_scope(place->scope) ||
             place == r->first_in_default;
    entry->anchor = place;
  }
  if (entry->placed || entry->stranded || (entry->automatic && !place->takes_automatic)) return false;
  while (place && place != entry->anchor) place = place->parent;
  return place != NULL;
}

static bool amgx_would_read(const Node *node, const Entry *entry) {
  if (!entry->amgx_name || has_path(entry)) return false;
  const char *readers = entry->amgx_name->readers;
  if (amgx_name_has(entry->amgx_name, AMGX_PROCESS)) return is_default_scope(entry->setting->scope);
  if (!readers) return true;
  for (Token name; node->method && list_next(&readers, &name);)
    if (token_is(name, node->method->name, false) || token_is(name, node->method->alias, false)) return true;
  return false;
}

/* Reports why a setting's value, or without one a table's default, was refused. */
static void refuse(const Resolver *r, const Setting *setting, const char *name, const Error *cause) {
  if (setting)
    setting_fail(r->error, setting, "%s", cause->text);
  else
    setting_fail(r->error, NULL, "%s is not set, and its default does not work: %s", name, cause->text);
}

static Place *add_place(Resolver *r, Place place, const Method *method, bool amgx, const Claims *claims) {
  if (place.depth > CONFIG_MAX_DEPTH || r->place_count == CONFIG_MAX_SOLVERS) {
    setting_fail(r->error, claims->last,
                 "the tree passes the limit of %d solvers, nested %d deep; does a solver contain itself?",
                 CONFIG_MAX_SOLVERS, CONFIG_MAX_DEPTH);
    return NULL;
  }
  place.node = node_create(method, r->registry->common);
  if (!place.node) {
    config_out_of_memory(r->error);
    return NULL;
  }
  place.node->origin->amgx = amgx;
  place.node->origin->method_setter = setter_of(claims);
  Place *added = &r->places[r->place_count++];
  *added = place;
  if (!r->first_in_default && is_default_scope(place.scope)) r->first_in_default = added;
  return added;
}

static bool read_method(Resolver *r, const Claims *claims, const char *name, const char *init, bool at_root,
                        const Method **method) {
  Error cause = {0};
  Setter setter = setter_of(claims);
  if (setter != SET_BY_DEFAULT && claims->last)
    r->last_method_source = MAX(r->last_method_source, claims->last->source);
  if (registry_read_method(r->registry, value_or(claims->last, init), setter == SET_IN_AMGX_DIALECT, at_root, method,
                           &cause))
    return true;
  refuse(r, claims->last, name, &cause);
  return false;
}

static const char *own_scope(const Claims *claims) {
  return claims->amgx && !is_default_scope(claims->amgx->opens) ? claims->amgx->opens : NULL;
}

static void refuse_shared_scope(const Resolver *r, const Place *parent, const Claims *claims, const char *name,
                                const char *method) {
  if (claims->amgx)
    setting_fail(r->error, claims->amgx, "%s needs a scope of its own here, as in %s(name)=%s", method, name, method);
  else
    setting_fail(r->error, NULL,
                 "%s in scope %s names no %s, and AmgX's default, %s, needs a scope of its own: set %s(name)=%s or "
                 "%s=NOSOLVER there",
                 parent->node->method->name, parent->scope, name, method, name, method, name);
}

static Place *add_child(Resolver *r, const Place *parent, const Param *param, const Claims *claims) {
  const char *init = default_of(param, parent), *amgx_choice = value_or(claims->amgx, init);
  const Method *method = NULL;
  if (!read_method(r, claims, param->name, init, false, &method)) return NULL;
  bool replaced = method != registry_method(r->registry, value_or(claims->automatic, init), true);
  r->automatic_replaced |= replaced;
  if (!method) return NULL;

  /* A method that Cairn's form puts in the place of AmgX's takes Cairn's defaults, which are safe in any role. */
  bool amgx = node_is_amgx(parent->node) && method_is_named(method, amgx_choice, false);
  const char *scope = own_scope(claims);
  if (amgx && !scope && list_find(AMGX_NEEDS_OWN_SCOPE, amgx_choice, false) >= 0) {
    if (setter_of(claims) != SET_IN_CAIRN_DIALECT) {
      refuse_shared_scope(r, parent, claims, param->name, amgx_choice);
      return NULL;
    }
    amgx = false;
  }
  Place place = {.parent = parent,
                 .scope = amgx && !scope ? DEFAULT_SCOPE : scope,
                 .depth = parent->depth + 1,
                 .takes_automatic = parent->takes_automatic && !replaced};
  return add_place(r, place, method, amgx, claims);
}

/* Moves the settings whose path goes through a child on to it. `child` is NULL for NOSOLVER. */
static void send_to_child(const Resolver *r, const Place *parent, const char *name, const Place *child) {
  for (size_t i = 0; i < r->entry_count; i++) {
    Entry *entry = &r->entries[i];
    Token step = next_step(entry);
    if (!has_path(entry) || !token_is(step, name, !entry->setting->scope) || !reaches(r, parent, entry)) continue;
    entry->rest += step.length + 1;
    entry->stranded = !child;
    if (child) entry->anchor = child;
  }
}

static void fill_field(Resolver *r, const Place *place, Field *field, const Claims *claims) {
  const Param *param = field->param;
  field->setter = setter_of(claims);
  if (param->type == PARAM_SOLVER) {
    const Place *child = add_child(r, place, param, claims);
    *(Node **)field->value = child ? child->node : NULL;
    send_to_child(r, place, param->name, child);
    return;
  }
  Error cause = {0};
  const char *text = value_or(claims->last, default_of(param, place));
  if (!param_read(param, text, field->setter == SET_IN_AMGX_DIALECT, field->value, &cause))
    refuse(r, claims->last, param->name, &cause);
}

static void fill_node(Resolver *r, const Place *place) {
  NodeOrigin *origin = place->node->origin;
  Claims *claims = calloc(origin->count + 1, sizeof *claims);
  if (!claims) {
    config_out_of_memory(r->error);
    return;
  }
  for (size_t i = 0; i < r->entry_count; i++) {
    Entry *entry = &r->entries[i];
    if (!reaches(r, place, entry) || has_path(entry)) continue;
    const Field *field = node_field(place->node, token_of(entry->rest), !entry->setting->scope);
    if (field)
      claim(&claims[field - origin->fields], entry);
    else if (amgx_would_read(place->node, entry))
      entry->lacking = place->node;
  }
  for (size_t i = 0; i < origin->count && !r->error->code; i++) fill_field(r, place, &origin->fields[i], &claims[i]);
  free(claims);
}

static void add_root(Resolver *r, bool has_amgx_text, bool has_automatic) {
  Claims claims = {0};
  for (size_t i = 0; i < r->entry_count; i++) {
    const Setting *setting = r->entries[i].setting;
    if ((!setting->scope || is_default_scope(setting->scope)) && word_is(setting->key, "solver", !setting->scope))
      claim(&claims, &r->entries[i]);
  }
  const Setting *automatic = claims.automatic;
  if (claims.last == automatic) claims.last = NULL;
  claims.automatic = NULL;
  const Method *method = NULL;
  if (!read_method(r, &claims, "solver", has_amgx_text ? "AMG" : AUTO_NAME, true, &method)) return;
  r->under_auto = !method;
  bool amgx = method && (claims.amgx ? !word_is(claims.amgx->value, AUTO_NAME, false) : !claims.last);
  if (r->under_auto && has_automatic) {
    method = registry_method(r->registry, value_or(automatic, ""), true);
    if (!method) setting_fail(r->error, automatic, "the automatic choice names no method");
  }
  const char *scope = own_scope(&claims);
  Place root = {.scope = scope ? scope : DEFAULT_SCOPE, .depth = 1, .takes_automatic = r->under_auto};
  add_place(r, root, method, amgx, &claims);
}

static void add_entries(Resolver *r, const Config *config, bool automatic) {
  for (size_t i = 0; i < config->count; i++) {
    const Setting *setting = &config->settings[i];
    r->entries[r->entry_count++] = (Entry){.setting = setting,
                                           .amgx_name = setting->scope ? amgx_name_find(setting_name(setting)) : NULL,
                                           .rest = setting->key,
                                           .anchor = setting->scope ? NULL : &r->places[0],
                                           .automatic = automatic};
  }
}

Node *config_resolve(const Config *config, const char *automatic, const Registry *registry, Error *error) {
  static const Config no_settings = {0};
  if (!config) config = &no_settings;
  Config *chosen = config_parse(NULL, automatic, AUTO_NAME, CAIRN_DIALECT_CAIRN, error);
  if (!chosen) return NULL;
  Entry *entries = calloc(chosen->count + config->count + 1, sizeof *entries);
  Resolver r = {.registry = registry, .error = error, .entries = entries};
  if (entries) {
    add_entries(&r, chosen, true);
    add_entries(&r, config, false);
    add_root(&r, config->has_amgx_text, automatic != NULL);
  } else {
    config_out_of_memory(error);
  }
  for (size_t i = 0; i < r.place_count && !error->code; i++) fill_node(&r, &r.places[i]);
  if (!error->code) judge_leftovers(&r, config);
  free(entries);
  config_free(chosen);
  if (!error->code) return r.places[0].node;
  node_free(r.places[0].node);
  return NULL;
}
