/* Settings that no solver in the tree took: which are errors, and what to say of the others. */
#include <stdio.h>
#include <stdlib.h>

#include "config/resolver.h"

static bool registry_knows(const Registry *registry, const Setting *setting) {
  for (size_t i = 0; registry_table(registry, i); i++)
    if (method_param(registry_table(registry, i), setting_name(setting), !setting->scope)) return true;
  return false;
}

static void refuse_unknown_name(const Registry *registry, const Setting *setting, Error *error) {
  Speller speller = {.word = setting_name(setting)};
  if (amgx_name_find(speller.word)) {
    setting_fail(error, setting, "Cairn does not have this parameter of AmgX's, and accepts it only in AmgX's dialect");
    return;
  }
  speller_offer(&speller, token_of("solver"));
  for (size_t i = 0; registry_table(registry, i); i++)
    for (const Param *param = registry_table(registry, i)->params; param && param->name; param++)
      speller_offer(&speller, token_of(param->name));
  for (const AmgxName *known = amgx_names; setting->scope && known->name; known++)
    speller_offer(&speller, token_of(known->name));
  setting_fail(error, setting, "unknown parameter%s", speller.hint);
}

void config_check_names(const Config *config, const Registry *registry, Error *error) {
  for (size_t i = 0; i < config->count; i++) {
    const Setting *setting = &config->settings[i];
    if (!registry_knows(registry, setting) && !amgx_name_find(setting_name(setting)))
      refuse_unknown_name(registry, setting, error);
  }
}

static void refuse_misplaced(const Resolver *r, const Entry *entry) {
  const char *name = setting_name(entry->setting);
  Writer out = {0};
  if (entry->stranded) {
    writer_add(&out, "its path leads to a child that is NOSOLVER");
  } else {
    int length = (int)strcspn(entry->rest, ".");
    writer_add(&out, "neither %s nor a solver below it has %.*s", entry->anchor->node->method->name, length,
               entry->rest);
    const char *separator = ", which belongs to ";
    for (const Method *const *method = r->registry->methods; *method && !entry->rest[length]; method++) {
      if (!method_param(*method, name, true)) continue;
      writer_add(&out, "%s%s", separator, (*method)->name);
      separator = ", ";
    }
  }
  char *cause = writer_take(&out);
  if (cause)
    setting_fail(r->error, entry->setting, "%s", cause);
  else
    config_out_of_memory(r->error);
  free(cause);
}

/* A value that no method accepts is wrong whichever tree AUTO chooses. */
static void check_against_every_table(const Resolver *r, const Setting *setting) {
  bool amgx = setting->scope != NULL;
  Error cause = {0};
  for (size_t i = 0; registry_table(r->registry, i); i++) {
    const Param *param = method_param(registry_table(r->registry, i), setting_name(setting), !amgx);
    if (!param) continue;
    union {
      int whole;
      double real;
      const Method *method;
    } unused;
    if (param->type == PARAM_SOLVER
            ? registry_read_method(r->registry, setting->value, amgx, false, &unused.method, &cause)
            : param_read(param, setting->value, amgx, &unused, &cause))
      return;
  }
  setting_fail(r->error, setting, "%s", cause.text);
}

/* A setting in the scope of a child that does not exist yet has no path, so it stays as a comment. */
static void write_pending(Writer *out, const Entry *entry) {
  if (entry->anchor) {
    writer_add(out, "%s=%s\n", entry->setting->key, entry->setting->value);
    return;
  }
  writer_add(out, "# ");
  setting_print(out, entry->setting);
  writer_add(out, "\n");
}

static bool is_unimplemented(const Entry *entry) {
  return entry->lacking && amgx_name_alters(entry->amgx_name, entry->setting->value);
}

static void warn_unimplemented(Writer *warnings, const Entry *entry) {
  const Method *method = entry->lacking->method;
  bool general = !method || !entry->amgx_name->readers;
  char cause[256];
  snprintf(cause, sizeof cause,
           "Cairn does not implement %s%s%s; the setting is ignored, so results may differ from AmgX's",
           entry->amgx_name->name, general ? "" : " for ", general ? "" : method->name);
  setting_warn(warnings, entry->setting, cause);
}

typedef struct {
  Writer warnings, harmless, pending;
} Verdicts;

static void judge(const Resolver *r, const Entry *entry, Verdicts *out) {
  const Setting *setting = entry->setting;
  if (entry->automatic && (!r->under_auto || r->automatic_replaced)) return;
  if (entry->placed) {
    if (is_unimplemented(entry)) warn_unimplemented(&out->warnings, entry);
    return;
  }
  bool known = registry_knows(r->registry, setting);
  if (!known && !entry->amgx_name) {
    refuse_unknown_name(r->registry, setting, r->error);
    return;
  }
  /* A setting cannot be withdrawn, so one whose method a later text replaced must not be an error. */
  bool tolerated = setting->scope || r->under_auto || setting->source < r->last_method_source;
  if (entry->automatic || !tolerated) {
    refuse_misplaced(r, entry);
    return;
  }
  if (known && r->under_auto) check_against_every_table(r, setting);
  if (known && !r->places[0].node->method)
    write_pending(&out->pending, entry);
  else if (is_unimplemented(entry))
    warn_unimplemented(&out->warnings, entry);
  else if (amgx_name_has(entry->amgx_name, AMGX_HARMLESS))
    setting_warn(&out->harmless, setting, "has no effect: it tunes AmgX's internals, or AmgX ignores it too");
  else
    setting_warn(&out->warnings, setting,
                 setting->scope && !entry->anchor ? "has no effect: no solver reads it in this scope"
                                                  : "has no effect: no solver in the tree reads it");
}

void judge_leftovers(const Resolver *resolver, const Config *config) {
  Verdicts out = {0};
  if (config->warnings.data) writer_add(&out.warnings, "%s", config->warnings.data);
  for (size_t i = 0; i < resolver->entry_count && !resolver->error->code; i++)
    judge(resolver, &resolver->entries[i], &out);
  NodeOrigin *root = resolver->places[0].node->origin;
  root->warnings = writer_take(&out.warnings);
  root->harmless = writer_take(&out.harmless);
  root->pending = writer_take(&out.pending);
  if (!root->warnings || !root->harmless || !root->pending) config_out_of_memory(resolver->error);
}
