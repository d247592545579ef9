// Configurations and solvers on one process.
#include <regex>
#include <utility>

#include "client.h"

namespace {

using Amgx = Client;
IN_BOTH_SPACES(Amgx);

TEST_P(Amgx, SolvesAndKeepsTheHistory) {
  solve();
  expect_solved();
  double first, last, beyond;
  OK(AMGX_solver_get_iteration_residual(solver, 0, 0, &first));
  OK(AMGX_solver_get_iteration_residual(solver, iterations(), 0, &last));
  EXPECT_NEAR(first, system.rhs_norm(), 1e-6 * first);
  EXPECT_LE(last, 1e-9 * first);
  REFUSED(AMGX_solver_get_iteration_residual(solver, iterations() + 1, 0, &beyond), AMGX_RC_BAD_PARAMETERS, "among");
  EXPECT_EQ(beyond, -1);
}

TEST_P(Amgx, StartsFromTheGuessUnlessToldNotTo) {
  use_config("solver=AUTO");
  solve();
  OK(AMGX_solver_solve(solver, b, x));
  EXPECT_EQ(iterations(), 0);

  OK(AMGX_vector_upload(x, system.rows, 1, Values(system.rows, NAN).data()));
  OK(AMGX_solver_solve_with_0_initial_guess(solver, b, x));
  EXPECT_GT(iterations(), 0);
  expect_solved();
}

TEST_P(Amgx, TakesAnotherMatrixWithBlocks) {
  use_config("solver=AUTO");
  solve();
  system = System(12, 2);
  upload();
  int n, width, height, nnz;
  OK(AMGX_matrix_get_size(A, &n, &width, &height));
  OK(AMGX_matrix_get_nnz(A, &nnz));
  EXPECT_EQ((std::vector{n, width, height, nnz}), (std::vector{144, 2, 2, system.nnz()}));
  solve();
  expect_solved();
}

TEST_P(Amgx, SolverOutlivesItsMatrix) {
  solve();
  OK(AMGX_matrix_destroy(A));
  OK(AMGX_matrix_create(&A, resources, GetParam()));
  OK(AMGX_solver_solve_with_0_initial_guess(solver, b, x));
  expect_solved();
}

TEST_P(Amgx, NotConvergingIsAStatus) {
  OK(AMGX_config_add_parameters(&config, "config_version=2, cg:max_iters=2"));
  solve();
  EXPECT_EQ(status(), AMGX_SOLVE_NOT_CONVERGED);
  EXPECT_EQ(iterations(), 2);
}

TEST_P(Amgx, PrintsTablesThroughTheCallback) {
  add("amg:print_grid_stats=1, cg:print_solve_stats=1, cg:obtain_timings=1");
  solve();
  for (const char *line :
       {R"(AMG Grid:\n {9}Number of Levels: \d\n)",
        R"(\n {11}0\((H\) {10}576 {14}2784|D\) {10}576 {14}2784 {6}1) {3}0\.00839 )",
        R"(\n {12}Ini[ \d.e-]{20} {3}1\.69\d{4}e\+01\n)", R"(\n {14}1 {14}0\.\d{4} {3}\d\.\d{6}e.\d\d {9}0\.\d{4}\n)",
        R"(\n {9}Total Iterations: \d+\n)", R"(\nTotal Time: \S+\n {4}setup: \S+ s\n)"})
    EXPECT_TRUE(std::regex_search(printed, std::regex(line))) << line << "\n" << printed;
}

TEST_P(Amgx, PrintsLessAtLowerVerbosity) {
  add("amg:print_grid_stats=1, cg:print_solve_stats=1, cg:obtain_timings=1, cg:max_iters=1");
  for (const auto &[level, pattern] :
       {std::pair("0", ""), {"2", R"(tol\. \S+e-19 \n {3}0 \S+ \n multigrid levels:\n {4}0 {3}576\n[ \d\n]+)"}}) {
    add(std::string("cg:verbosity_level=") + level + ", amg:verbosity_level=" + level);
    solve();
    EXPECT_TRUE(std::regex_match(printed, std::regex(pattern))) << printed;
    OK(AMGX_solver_destroy(std::exchange(solver, nullptr)));
  }
}

TEST_P(Amgx, WarnsOfSettingsWithNoEffect) {
  OK(AMGX_config_add_parameters(&config, "config_version=2, unopened:presweeps=3"));
  printed.clear();
  solve();
  EXPECT_NE(printed.find("presweeps"), std::string::npos) << printed;
}

TEST_P(Amgx, ReadsAFileOnceAndThenTheString) {
  std::ofstream(path) << "# a comment, with a comma\n" << multigrid_cg << "\n  # another\ncg:max_iters=1\n";
  OK(AMGX_config_destroy(config));
  OK(AMGX_config_create_from_file_and_string(&config, path.c_str(), "config_version=2, cg:max_iters=3"));
  std::remove(path.c_str());
  solve();
  EXPECT_EQ(iterations(), 3);

  AMGX_config_handle missing;
  REFUSED(AMGX_config_create_from_file(&missing, path.c_str()), AMGX_RC_IO_ERROR, path);
}

TEST_P(Amgx, TakesJson) {
  use_config(R"({"config_version": 2, "solver": {"solver": "CG", "scope": "cg", "max_iters": 4}})");
  solve();
  EXPECT_EQ(iterations(), 4);
}

TEST_P(Amgx, RefusesBadConfigurations) {
  AMGX_config_handle bad;
  REFUSED(AMGX_config_create(&bad, "no_such_name=1"), AMGX_RC_BAD_CONFIGURATION, "no_such_name");
  REFUSED(AMGX_config_create(&bad, "max_iters=1\nmax_levels=2"), AMGX_RC_BAD_CONFIGURATION, "commas");
  REFUSED(AMGX_config_create(&bad, nullptr), AMGX_RC_BAD_PARAMETERS, "NULL");
  REFUSED(AMGX_config_add_parameters(&config, "no_such_name=1"), AMGX_RC_BAD_CONFIGURATION, "no_such_name");
  solve();
  expect_solved();
}

TEST_P(Amgx, RefusesBadSolves) {
  OK(AMGX_solver_create(&solver, resources, GetParam(), config));
  EXPECT_EQ(status(), AMGX_SOLVE_FAILED);
  REFUSED(AMGX_solver_solve(solver, b, x), AMGX_RC_BAD_CONFIGURATION, "setup");
  solve();
  REFUSED(AMGX_solver_solve(solver, b, nullptr), AMGX_RC_BAD_PARAMETERS, "NULL");
  REFUSED(AMGX_solver_solve(solver, b, b), AMGX_RC_BAD_PARAMETERS, "both");
  OK(AMGX_vector_upload(b, system.rows, 1, Values(system.rows, NAN).data()));
  REFUSED(AMGX_solver_solve(solver, b, x), AMGX_RC_BAD_PARAMETERS, "Cairn error");
  OK(AMGX_vector_set_zero(x, 5, 1));
  REFUSED(AMGX_solver_solve(solver, b, x), AMGX_RC_BAD_PARAMETERS, "has 5");
  EXPECT_EQ(status(), AMGX_SOLVE_FAILED);
}

TEST_P(Amgx, JudgesAConfigurationAsAWholeOnlyWhenASolverIsMade) {
  use_config("config_version=2, solver(cg)=PCG, cg:max_iters=3");
  REFUSED(AMGX_solver_create(&solver, resources, GetParam(), config), AMGX_RC_BAD_CONFIGURATION, "preconditioner");
  add("cg:preconditioner=NOSOLVER, exception_handling=1, rhs_from_a=1");
  printed.clear();
  solve();
  solve();
  EXPECT_EQ(iterations(), 3);
  EXPECT_EQ(printed, "With monitor_residual=0, success means only that the residual did not grow.\n");
}

TEST_P(Amgx, SolvesWithNewCoefficientsWithOrWithoutResetup) {
  solve();
  for (bool resetup : {true, false}) {
    for (int row = 0; row < system.rows; row++) system.entries[system.start[row]] += row % 3;
    OK(AMGX_matrix_replace_coefficients(A, system.rows, system.nnz(), system.entries.data(), nullptr));
    OK(resetup ? AMGX_solver_resetup(solver, A) : AMGX_RC_OK);
    OK(AMGX_solver_solve_with_0_initial_guess(solver, b, x));
    expect_solved();
  }
  OK(AMGX_matrix_destroy(A));
  OK(AMGX_matrix_create(&A, resources, GetParam()));
  REFUSED(AMGX_solver_resetup(solver, A), AMGX_RC_UNKNOWN, "last setup");
}

TEST_P(Amgx, FollowsOnlyTheToleranceOfItsConfiguration) {
  add("cg:tolerance=1e-2");
  solve();
  EXPECT_GT(system.residual(download(x)), 1e-6 * system.rhs_norm());
  add("cg:tolerance=1e-9, cg:max_iters=1");
  OK(AMGX_solver_solve_with_0_initial_guess(solver, b, x));
  expect_solved();
  add("cg:tolerance=1e-21");
  OK(AMGX_solver_solve_with_0_initial_guess(solver, b, x));
  expect_solved();
}

TEST_P(Amgx, MeasuresEachComponentBeforeSetup) {
  system = System(2, 2);
  system.b = {1, -2, 0, 2, 0, 4, 0, -1};
  upload();
  const std::pair<const char *, Values> cases[] = {
      {"cg:norm=L2", {1, 5}}, {"cg:norm=LMAX", {1, 4}}, {"cg:norm=L1", {1, 9}}, {"cg:use_scalar_norm=1", {10, -1}}};
  for (const auto &[setting, expected] : cases) {
    Values norms(2, -1);
    add(setting);
    OK(AMGX_solver_create(&solver, resources, GetParam(), config));
    OK(AMGX_solver_calculate_residual_norm(solver, A, b, x, norms.data()));
    EXPECT_EQ(norms, expected);
    OK(AMGX_solver_destroy(std::exchange(solver, nullptr)));
  }
}

TEST_P(Amgx, CountsRings) {
  const std::pair<const char *, int> cases[] = {
      {"", 2},
      {"algorithm=AGGREGATION", 1},
      {"solver=PCG", 2},
      {"solver=PCG, preconditioner=NOSOLVER", 1},
      {R"({"solver": {"solver": "PCG", "preconditioner": {"solver": "AMG", "algorithm": "AGGREGATION"}}})", 1}};
  for (const auto &[text, expected] : cases) {
    int rings = 0;
    use_config(text);
    OK(AMGX_config_get_default_number_of_rings(config, &rings));
    EXPECT_EQ(rings, expected) << text;
  }
}

} // namespace
