/* What -ksp_view shows. */
#include "engine.h"

static PetscBool names_a_method(const char *line) {
  static const char *const endings[] = {"solver", "preconditioner", "smoother", "algorithm"};
  const size_t key = strcspn(line, "=\n");
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(endings); k++) {
    const size_t length = strlen(endings[k]);
    if (key >= length && !strncmp(line + key - length, endings[k], length)) return PETSC_TRUE;
  }
  return PETSC_FALSE;
}

static PetscErrorCode print_lines(PetscViewer viewer, const char *heading, const char *text, PetscBool only_methods) {
  PetscFunctionBegin;
  if (*text) PetscCall(PetscViewerASCIIPrintf(viewer, "  %s:\n", heading));
  while (*text) {
    const int length = (int)strcspn(text, "\n");
    if (!only_methods || names_a_method(text)) PetscCall(PetscViewerASCIIPrintf(viewer, "    %.*s\n", length, text));
    text += length + (text[length] != 0);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode print_levels(PetscViewer viewer, const cairn_solver *solver) {
  int count;
  const cairn_level *levels = cairn_get_levels(solver, &count);
  PetscFunctionBegin;
  if (count)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  %d levels, operator complexity %.2f:\n", count,
                                     cairn_get_result(solver)->operator_complexity));
  for (int l = 0; l < count; l++)
    PetscCall(PetscViewerASCIIPrintf(viewer, "    level %d: rows=%lld, nonzeros=%lld, ranks=%d\n", l,
                                     (long long)levels[l].rows, (long long)levels[l].nonzeros, levels[l].ranks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode engine_view(const Engine *engine, PetscViewer viewer) {
  cairn_solver *solver = engine->solver;
  cairn_context_info info;
  PetscViewerFormat format;
  PetscBool ascii;
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
  if (!ascii || !solver) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscViewerGetFormat(viewer, &format));
  const PetscBool brief = format != PETSC_VIEWER_ASCII_INFO_DETAIL;
  cairn_context_describe(cairn_get_context(solver), &info);
  PetscCall(PetscViewerASCIIPrintf(viewer, "  Cairn " CAIRN_VERSION " on %s, ranks=%d, threads=%d%s\n",
                                   info.device_name, info.ranks, info.threads,
                                   engine->one_cycle ? "; a Krylov method at its root is not run" : ""));
  PetscCall(print_lines(viewer, "file", engine->settings.file, PETSC_FALSE));
  PetscCall(print_lines(viewer, "options", engine->settings.text, PETSC_FALSE));
  PetscCall(print_lines(viewer, brief ? "methods (-ksp_view ::ascii_info_detail shows every setting)" : "settings",
                        cairn_get_config(solver), brief));
  if (!*engine->refusal) PetscCall(print_levels(viewer, solver));
  PetscCall(print_lines(viewer, "notes", cairn_get_notes(solver), PETSC_FALSE));
  PetscCall(print_lines(viewer, "the matrix was refused", engine->refusal, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}
