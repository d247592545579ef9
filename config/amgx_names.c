#include "config/amgx_names.h"

#include <string.h>

#include "config/words.h"
#include "core/context.h"

#define PRECONDITIONED "PCG|PCGF|PBICGSTAB|GMRES|FGMRES|IDR|IDRMSYNC|CHEBYSHEV"
#define DAMPED "BLOCK_JACOBI|JACOBI_L1|CF_JACOBI|GS|MULTICOLOR_GS|FIXCOLOR_GS|MULTICOLOR_DILU|MULTICOLOR_ILU"
#define COLOURINGS "FIRST|SYNC_COLORS|LAST"
#define VIEWS "INTERIOR|OWNED|FULL|ALL"

const AmgxName amgx_names[] = {
    /* Any solver */
    {"solver", .init = "AMG", .flags = AMGX_WORD, .readers = ""},
    {"preconditioner", .init = "AMG", .flags = AMGX_WORD, .readers = PRECONDITIONED},
    {"max_iters", .init = "100"},
    {"monitor_residual", .init = "0", .flags = AMGX_NOT_SHARED},
    {"convergence", .init = "ABSOLUTE", .flags = AMGX_WORD},
    {"tolerance", .init = "1e-12"},
    {"alt_rel_tolerance", .init = "1e-12"},
    {"norm", .init = "L2", .flags = AMGX_WORD},
    {"use_scalar_norm", .init = "0"},
    {"scaling", .init = "NONE", .flags = AMGX_WORD | AMGX_TRAVELS},
    {"gmres_n_restart", .init = "20", .readers = "GMRES|FGMRES"},
    {"gmres_krylov_dim", .init = "0", .readers = "FGMRES"},
    {"subspace_dim_s", .init = "8", .readers = "IDR|IDRMSYNC"},

    /* Reporting */
    {"print_solve_stats", .flags = AMGX_REPORTING | AMGX_NOT_SHARED},
    {"store_res_history", .flags = AMGX_REPORTING | AMGX_NOT_SHARED},
    {"print_grid_stats", .flags = AMGX_REPORTING | AMGX_NOT_SHARED},
    {"obtain_timings", .flags = AMGX_REPORTING | AMGX_NOT_SHARED},
    {"verbosity_level", .flags = AMGX_REPORTING},
    {"print_config", .flags = AMGX_REPORTING},
    {"solver_verbose", .flags = AMGX_REPORTING},
    {"print_vis_data", .flags = AMGX_REPORTING | AMGX_NOT_SHARED},
    {"print_aggregation_info", .flags = AMGX_REPORTING},
    {"print_coloring_info", .flags = AMGX_REPORTING},
    {"convergence_analysis", .flags = AMGX_REPORTING},

    /* Smoothers */
    {"relaxation_factor", .init = "0.9", .readers = DAMPED},
    {"symmetric_GS", .init = "0", .readers = "MULTICOLOR_GS|FIXCOLOR_GS"},
    {"ilu_sparsity_level", .init = "0", .readers = "MULTICOLOR_ILU"},
    {"chebyshev_polynomial_order", .init = "5", .readers = "CHEBYSHEV|CHEBYSHEV_POLY"},
    {"chebyshev_lambda_estimate_mode", .init = "0", .readers = "CHEBYSHEV"},
    {"cheby_max_lambda", .init = "1.0", .readers = "CHEBYSHEV"},
    {"cheby_min_lambda", .init = "0.125", .readers = "CHEBYSHEV"},
    {"kpz_order", .init = "3", .readers = "POLYNOMIAL|KPZ_POLYNOMIAL"},
    {"kpz_mu", .init = "4", .readers = "KPZ_POLYNOMIAL"},
    {"cf_smoothing_mode", .init = "0", .readers = "CF_JACOBI"},

    /* Hierarchy and cycle */
    {"algorithm", .init = "CLASSICAL", .flags = AMGX_WORD, .readers = "AMG"},
    {"selector", .init = "PMIS", .flags = AMGX_WORD, .readers = "AMG"},
    {"smoother", .init = "BLOCK_JACOBI", .flags = AMGX_WORD, .readers = "AMG"},
    {"coarse_solver", .init = "DENSE_LU_SOLVER", .flags = AMGX_WORD, .readers = "AMG"},
    {"cycle", .init = "V", .flags = AMGX_WORD, .readers = "AMG"},
    {"cycle_iters", .init = "2", .readers = "AMG"},
    {"presweeps", .init = "1", .readers = "AMG"},
    {"postsweeps", .init = "1", .readers = "AMG"},
    {"finest_sweeps", .init = "-1", .readers = "AMG"},
    {"coarsest_sweeps", .init = "2", .readers = "AMG"},
    {"intensive_smoothing", .init = "0", .readers = "AMG"},
    {"max_levels", .init = "100", .readers = "AMG"},
    {"min_coarse_rows", .init = "2", .readers = "AMG"},
    {"dense_lu_num_rows", .init = "128", .readers = "AMG"},
    {"dense_lu_max_rows", .init = "0", .readers = "AMG"},
    {"coarsen_threshold", .init = "1.0", .readers = "AMG"},
    {"use_sum_stopping_criteria", .flags = AMGX_HARMLESS},
    {"structure_reuse_levels", .init = "0", .readers = "AMG"},
    {"exact_coarse_solve", .flags = AMGX_HARMLESS},

    /* Classical AMG */
    {"strength", .init = "AHAT", .flags = AMGX_WORD, .readers = "AMG"},
    {"strength_threshold", .init = "0.25", .readers = "AMG"},
    {"max_row_sum", .init = "1.1", .readers = "AMG"},
    {"interpolator", .init = "D1", .flags = AMGX_WORD, .readers = "AMG"},
    {"interp_max_elements", .init = "-1", .readers = "AMG"},
    {"aggressive_levels", .init = "0", .readers = "AMG"},
    {"aggressive_selector", .init = "DEFAULT", .flags = AMGX_WORD, .readers = "AMG"},
    {"aggressive_interpolator", .init = "MULTIPASS", .flags = AMGX_WORD, .readers = "AMG"},
    {"affinity_iterations", .init = "4", .readers = "AMG"},
    {"affinity_vectors", .init = "4", .readers = "AMG"},
    {"energymin_selector", .init = "CR", .flags = AMGX_WORD, .readers = "AMG"},
    {"energymin_interpolator", .init = "EM", .flags = AMGX_WORD, .readers = "AMG"},

    /* Aggregation AMG */
    {"weight_formula", .init = "0", .readers = "AMG"},
    {"aggregation_edge_weight_component", .init = "0", .readers = "AMG"},
    {"max_matching_iterations", .init = "15", .readers = "AMG"},
    {"max_unassigned_percentage", .init = "0.05", .readers = "AMG"},
    {"merge_singletons", .init = "1", .readers = "AMG"},
    {"handshaking_phases", .init = "1", .readers = "AMG"},
    {"aggregation_passes", .init = "3", .readers = "AMG"},
    {"filter_weights", .init = "0", .readers = "AMG"},
    {"filter_weights_alpha", .init = "0.5", .readers = "AMG"},
    {"notay_weights", .init = "0", .readers = "AMG"},
    {"full_ghost_level", .init = "0", .readers = "AMG"},
    {"aggregate_size", .init = "2", .readers = "AMG"},
    {"error_scaling", .init = "0", .readers = "AMG"},
    {"scaling_smoother_steps", .init = "2", .readers = "AMG"},
    {"reuse_scale", .init = "0", .readers = "AMG"},

    /* Process-wide */
    {"block_format", .init = "ROW_MAJOR", .flags = AMGX_WORD | AMGX_PROCESS | AMGX_ONLY_DEFAULT,
     .choices = "ROW_MAJOR|COL_MAJOR"},
    {"exception_handling", .flags = AMGX_REPORTING | AMGX_PROCESS},
    {"rhs_from_a", .init = "0", .flags = AMGX_PROCESS},
    {"block_convert", .init = "0", .flags = AMGX_PROCESS},
    {"complex_conversion", .init = "0", .flags = AMGX_PROCESS},
    {"matrix_writer", .flags = AMGX_WORD | AMGX_REPORTING | AMGX_PROCESS},

    /* AmgX's internals, and names that AmgX itself ignores */
    {"rel_div_tolerance", .flags = AMGX_HARMLESS},
    {"kaczmarz_coloring_needed", .flags = AMGX_HARMLESS},
    {"jacobi_iters", .flags = AMGX_HARMLESS},
    {"GS_L1_variant", .flags = AMGX_HARMLESS},
    {"matrix_coloring_scheme", .flags = AMGX_WORD | AMGX_HARMLESS},
    {"coloring_level", .flags = AMGX_HARMLESS},
    {"max_uncolored_percentage", .flags = AMGX_HARMLESS},
    {"reorder_cols_by_color", .flags = AMGX_HARMLESS},
    {"insert_diag_while_reordering", .flags = AMGX_HARMLESS},
    {"num_colors", .flags = AMGX_HARMLESS},
    {"max_num_hash", .flags = AMGX_HARMLESS},
    {"coloring_try_remove_last_colors", .flags = AMGX_HARMLESS},
    {"coloring_custom_arg", .flags = AMGX_WORD | AMGX_HARMLESS},
    {"weakness_bound", .flags = AMGX_HARMLESS},
    {"late_rejection", .flags = AMGX_HARMLESS},
    {"boundary_coloring", .flags = AMGX_WORD | AMGX_HARMLESS, .choices = COLOURINGS},
    {"halo_coloring", .flags = AMGX_WORD | AMGX_HARMLESS, .choices = COLOURINGS},
    {"use_bsrxmv", .flags = AMGX_HARMLESS},
    {"initial_color", .flags = AMGX_HARMLESS},
    {"geometric_dim", .flags = AMGX_HARMLESS},
    {"min_fine_rows", .flags = AMGX_HARMLESS},
    {"amg_host_levels_rows", .flags = AMGX_HARMLESS},
    {"amg_consolidation_flag", .flags = AMGX_HARMLESS},
    {"matrix_consolidation_lower_threshold", .flags = AMGX_HARMLESS},
    {"matrix_consolidation_upper_threshold", .flags = AMGX_HARMLESS},
    {"matrix_halo_exchange", .flags = AMGX_HARMLESS},
    {"fine_smoother", .flags = AMGX_WORD | AMGX_HARMLESS},
    {"coarse_smoother", .flags = AMGX_WORD | AMGX_HARMLESS},
    {"fine_levels", .flags = AMGX_HARMLESS},
    {"max_coarse_iters", .flags = AMGX_HARMLESS},
    {"interp_truncation_factor", .flags = AMGX_HARMLESS},
    {"ghost_offdiag_limit", .flags = AMGX_HARMLESS},
    {"serial_matching", .flags = AMGX_HARMLESS},
    {"modified_handshake", .flags = AMGX_HARMLESS},
    {"coarseAgenerator", .flags = AMGX_WORD | AMGX_HARMLESS},
    {"coarseAgenerator_coarse", .flags = AMGX_WORD | AMGX_HARMLESS},
    {"spmm_gmem_size", .flags = AMGX_HARMLESS},
    {"spmm_no_sort", .flags = AMGX_HARMLESS},
    {"spmm_verbose", .flags = AMGX_HARMLESS},
    {"spmm_max_attempts", .flags = AMGX_HARMLESS},
    {"use_opt_kernels", .flags = AMGX_HARMLESS},
    {"use_cusparse_spgemm", .flags = AMGX_HARMLESS},
    {"cusparse_spgemm_alg", .flags = AMGX_WORD | AMGX_HARMLESS},
    {"cusparse_spgemm_fraction", .flags = AMGX_HARMLESS},
    {"determinism_flag", .flags = AMGX_HARMLESS | AMGX_PROCESS | AMGX_ONLY_DEFAULT},
    {"communicator", .flags = AMGX_WORD | AMGX_HARMLESS | AMGX_PROCESS},
    {"fine_level_consolidation", .flags = AMGX_HARMLESS | AMGX_PROCESS | AMGX_ONLY_DEFAULT},
    {"use_cuda_ipc_consolidation", .flags = AMGX_HARMLESS | AMGX_PROCESS | AMGX_ONLY_DEFAULT},
    {"separation_interior", .flags = AMGX_WORD | AMGX_HARMLESS | AMGX_PROCESS | AMGX_ONLY_DEFAULT, .choices = VIEWS},
    {"separation_exterior", .flags = AMGX_WORD | AMGX_HARMLESS | AMGX_PROCESS | AMGX_ONLY_DEFAULT, .choices = VIEWS},
    {"min_rows_latency_hiding", .flags = AMGX_HARMLESS | AMGX_PROCESS | AMGX_ONLY_DEFAULT},
    {"device_mem_pool_size", .flags = AMGX_HARMLESS | AMGX_PROCESS},
    {"device_mem_pool_size_limit", .flags = AMGX_HARMLESS | AMGX_PROCESS},
    {"device_mem_pool_max_alloc_size", .flags = AMGX_HARMLESS | AMGX_PROCESS},
    {"device_consolidation_pool_size", .flags = AMGX_HARMLESS | AMGX_PROCESS},
    {"device_alloc_scaling_factor", .flags = AMGX_HARMLESS | AMGX_PROCESS},
    {"device_alloc_scaling_threshold", .flags = AMGX_HARMLESS | AMGX_PROCESS},
    {"num_streams", .flags = AMGX_HARMLESS | AMGX_PROCESS},
    {"serialize_threads", .flags = AMGX_HARMLESS | AMGX_PROCESS},
    {"high_priority_stream", .flags = AMGX_HARMLESS | AMGX_PROCESS},
    {0}};

const AmgxName *amgx_name_find(const char *name) {
  for (const AmgxName *known = amgx_names; known->name; known++)
    if (!strcmp(known->name, name)) return known;
  return NULL;
}

bool amgx_name_alters(const AmgxName *name, const char *value) {
  return !amgx_name_has(name, AMGX_HARMLESS | AMGX_REPORTING) && list_find(name->init, value, false) < 0;
}

const char *amgx_stand_in(const char *name, const char *value) {
  static const char SOLVERS[] = "solver|preconditioner|smoother|coarse_solver";
  static const char *const table[][3] = {{SOLVERS, "FIXCOLOR_GS", "MULTICOLOR_GS"},
                                         {SOLVERS, "CF_JACOBI", "BLOCK_JACOBI"},
                                         {SOLVERS, "KACZMARZ", "JACOBI_L1"},
                                         {SOLVERS, "POLYNOMIAL|KPZ_POLYNOMIAL", "CHEBYSHEV_POLY"},
                                         {"algorithm", "ENERGYMIN", "CLASSICAL"},
                                         {"strength", "ALL|AFFINITY", "AHAT"},
                                         {"selector", "CR|DUMMY|AGGRESSIVE_PMIS", "PMIS"},
                                         {"selector", "AGGRESSIVE_HMIS", "HMIS"},
                                         {"selector", "PARALLEL_GREEDY_SELECTOR|GEO", "SIZE_4"},
                                         {"interpolator|aggressive_interpolator", "EM", "D2"}};
  for (size_t k = 0; k < LENGTH(table); k++)
    if (list_find(table[k][0], name, false) >= 0 && list_find(table[k][1], value, false) >= 0) return table[k][2];
  return NULL;
}
