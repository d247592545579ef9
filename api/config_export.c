/* What a solver's configuration says, beyond the text of cairn_get_config. */
#include "api/api.h"
#include "cairn_io.h"

char *cairn_explain_config(const cairn_solver *s) {
  return s && s->asked ? node_explain(s->tree ? s->tree : s->asked) : NULL;
}
