// The configuration layer alone, over a registry of mock methods.
#include <gtest/gtest.h>
#include <jansson.h>

#include <algorithm>
#include <chrono>
#include <clocale>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <memory>
#include <random>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support.h"

// Last, because the macro `fail` would break the standard streams.
#include "config/config.h"

namespace {

using std::string;

struct Common {
  int max_iters, monitor_residual, print_solve_stats, norm, profile, kernels;
  double tolerance;
};

// Every mock method fills a part of this one struct.
struct Own {
  const Node *preconditioner, *smoother, *coarse_solver;
  int max_coarse_rows, min_coarse_rows, selector, presweeps, bits;
  double relaxation_factor;
};

constexpr Param param(const char *name, ParamType type, size_t offset, const char *init, const char *range = nullptr,
                      const char *amgx_init = nullptr, const char *nested_init = nullptr, bool live = false) {
  return {name, type, offset, init, nested_init, amgx_init, range, "Some help", live};
}
#define COMMON(name, type, ...) param(#name, PARAM_##type, offsetof(Common, name), __VA_ARGS__)
#define OWN(name, type, ...) param(#name, PARAM_##type, offsetof(Own, name), __VA_ARGS__)

const Param common_params[] = {COMMON(max_iters, INT, "500", "[0,inf)", "100", "1", true),
                               COMMON(tolerance, REAL, "1e-8", "[0,inf)", "1e-12", nullptr, true),
                               COMMON(monitor_residual, INT, "1", "[0,1]", "0", "0", true),
                               COMMON(print_solve_stats, INT, "0", "[0,1]"),
                               COMMON(norm, CHOICE, "L2", "L1|L2|LMAX"),
                               COMMON(profile, INT, "0", "[0,1]"),
                               COMMON(kernels, CHOICE, "CAIRN", "CAIRN|CUSPARSE"),
                               {}};
const Param krylov_params[] = {OWN(preconditioner, SOLVER, "AMG"), {}};
const Param chebyshev_params[] = {OWN(preconditioner, SOLVER, "JACOBI_L1"), {}};
const Param jacobi_params[] = {OWN(relaxation_factor, REAL, "0.7", "[0,2)", "0.9"), {}};
const Param amg_params[] = {OWN(smoother, SOLVER, "JACOBI_L1", nullptr, "BLOCK_JACOBI"),
                            OWN(coarse_solver, SOLVER, "DENSE_LU_SOLVER"),
                            OWN(max_coarse_rows, INT, "400", "[1,inf)"),
                            OWN(min_coarse_rows, INT, "2", "[0,inf)"),
                            OWN(selector, CHOICE, "PMIS", "PMIS|HMIS|SIZE_2|SIZE_4|SIZE_8|MULTI_PAIRWISE"),
                            OWN(presweeps, INT, "1", "[0,100]"),
                            OWN(bits, CHOICE, "64", "16|32|64"),
                            {}};

constexpr Method mock(const char *name, const Param *params, const char *alias = nullptr) {
  return {name, alias, "A mock method", sizeof(Own), params};
}

const Registry *registry() {
  static const Method common = {"common", nullptr, nullptr, sizeof(Common), common_params};
  static const Method methods[] = {mock("AMG", amg_params),
                                   mock("CG", nullptr),
                                   mock("PCG", krylov_params),
                                   mock("PCGF", krylov_params),
                                   mock("GMRES", krylov_params),
                                   mock("FGMRES", krylov_params),
                                   mock("PBICGSTAB", krylov_params),
                                   mock("IDR", krylov_params),
                                   mock("IDRMSYNC", krylov_params),
                                   mock("JACOBI", jacobi_params, "BLOCK_JACOBI"),
                                   mock("JACOBI_L1", jacobi_params),
                                   mock("MULTICOLOR_GS", jacobi_params),
                                   mock("MULTICOLOR_DILU", jacobi_params),
                                   mock("CHEBYSHEV", chebyshev_params),
                                   mock("CHEBYSHEV_POLY", nullptr),
                                   {"DENSE_LU_SOLVER", nullptr, "LU", 0, nullptr}};
  static const Method *list[LENGTH(methods) + 1];
  for (size_t i = 0; i < LENGTH(methods); i++) list[i] = &methods[i];
  static const Registry all = {list, &common};
  return &all;
}

struct Input {
  Input(string text, cairn_dialect dialect = CAIRN_DIALECT_DETECT, const char *path = nullptr)
      : text(std::move(text)), dialect(dialect), path(path) {}
  Input(const char *text) : Input(string(text)) {}
  string text;
  cairn_dialect dialect;
  const char *path;
};

Input amgx(const string &text) { return {text, CAIRN_DIALECT_AMGX}; }
Input file(const string &text) { return {text, CAIRN_DIALECT_DETECT, "my.cfg"}; }
string v2(const string &text) { return "config_version=2," + text; }

string take(char *text) {
  string copy = text ? text : "(null)";
  free(text);
  return copy;
}

struct Tree {
  std::unique_ptr<Node, void (*)(Node *)> root{nullptr, node_free};
  Error error = {};

  string print() const { return root ? take(node_print(root.get())) : error.text; }
  string warnings() const { return root ? node_warnings(root.get()) : error.text; }
  // The value of a full path, or the error.
  string operator[](const string &key) const {
    if (!root) return error.text;
    string text = "\n" + print();
    size_t at = text.find("\n" + key + "=");
    if (at == string::npos) return "(absent)";
    at += key.size() + 2;
    return text.substr(at, text.find('\n', at) - at);
  }
};

Tree resolve_all(const std::vector<Input> &inputs, const char *automatic = nullptr) {
  Tree tree;
  Config *config = nullptr;
  for (const Input &input : inputs) {
    Config *next = config_parse(config, input.text.c_str(), input.path, input.dialect, &tree.error);
    config_free(config);
    config = next;
    if (!config) return tree;
  }
  tree.root.reset(config_resolve(config, automatic, registry(), &tree.error));
  config_free(config);
  EXPECT_EQ(!tree.root, tree.error.code != 0);
  return tree;
}

Tree resolve(const Input &input, const char *automatic = nullptr) { return resolve_all({input}, automatic); }

testing::AssertionResult has(const string &text, const string &part) {
  if (text.find(part) != string::npos) return testing::AssertionSuccess() << '"' << part << "\" is in: " << text;
  return testing::AssertionFailure() << '"' << part << "\" is not in: " << text;
}

testing::AssertionResult refused(const Input &input, const string &part) {
  Tree tree = resolve(input);
  if (tree.error.code != CAIRN_ERROR_CONFIG) return testing::AssertionFailure() << "code " << tree.error.code;
  return has(tree.error.text, part);
}

long count_lines(const string &text) { return std::count(text.begin(), text.end(), '\n'); }
const Own &own(const Node *node) { return *static_cast<const Own *>(node->own); }
const Common &common(const Node *node) { return *static_cast<const Common *>(node->common); }

void expect_round_trip(const Tree &tree) {
  ASSERT_TRUE(tree.root) << tree.error.text;
  Tree again = resolve(tree.print());
  ASSERT_TRUE(again.root) << again.error.text;
  EXPECT_EQ(again.print(), tree.print());
  EXPECT_TRUE(node_same_setup(again.root.get(), tree.root.get()));
  EXPECT_EQ(again.warnings(), "");
}

const char *const kAutomatic =
    "solver=PCG, max_iters=300, preconditioner=AMG, preconditioner.presweeps=2, preconditioner.smoother=CHEBYSHEV,"
    "preconditioner.smoother.max_iters=3, preconditioner.smoother.preconditioner.relaxation_factor=1";

TEST(ConfigCairn, FillsTheStructsWithSafeDefaults) {
  Tree tree = resolve("solver=PCG");
  const Node *root = tree.root.get(), *amg = own(root).preconditioner;
  EXPECT_STREQ(amg->method->name, "AMG");
  EXPECT_EQ(common(root).max_iters, 500);
  EXPECT_EQ(common(root).tolerance, 1e-8);
  EXPECT_EQ(common(root).norm, 1);
  EXPECT_EQ(common(amg).max_iters, 1);
  EXPECT_EQ(own(own(amg).smoother).relaxation_factor, 0.7);
  EXPECT_FALSE(node_is_amgx(root));
  EXPECT_EQ(own(resolve("solver=PCG,preconditioner=NOSOLVER").root.get()).preconditioner, nullptr);
}

TEST(ConfigCairn, NamesGoToTheNearestSolverThatHasThem) {
  Tree tree =
      resolve("smoother.relaxation_factor=0.6; max_coarse_rows=100; smoother=CHEBYSHEV; max_iters=7; solver=PCG");
  EXPECT_EQ(tree["preconditioner.max_coarse_rows"], "100");
  EXPECT_EQ(tree["preconditioner.smoother.preconditioner.relaxation_factor"], "0.6");
  EXPECT_EQ(tree["max_iters"], "7");
  EXPECT_EQ(tree["preconditioner.max_iters"], "1");

  tree = resolve("solver=AMG, smoother=CHEBYSHEV, coarse_solver=JACOBI, relaxation_factor=0.5");
  EXPECT_EQ(tree["coarse_solver.relaxation_factor"], "0.5");
  EXPECT_EQ(tree["smoother.preconditioner.relaxation_factor"], "0.7");
  tree = resolve("solver=AMG, coarse_solver=JACOBI, relaxation_factor=0.5");
  EXPECT_EQ(tree["smoother.relaxation_factor"], "0.5");
  EXPECT_EQ(tree["coarse_solver.relaxation_factor"], "0.7");
}

TEST(ConfigCairn, LastAssignmentWinsHoweverItIsSpelt) {
  EXPECT_EQ(resolve("solver=PCG,presweeps=2,preconditioner.presweeps=3")["preconditioner.presweeps"], "3");
  EXPECT_EQ(resolve("solver=PCG,presweeps=1,preconditioner.presweeps=3,presweeps=2")["preconditioner.presweeps"], "2");
  EXPECT_EQ(resolve("solver=PCG,preconditioner=CG,preconditioner.solver=JACOBI")["preconditioner"], "JACOBI");
}

TEST(ConfigCairn, IgnoresCaseAndTakesBooleans) {
  Tree tree = resolve(
      "Solver=amg, selector=hmis, Smoother=block_jacobi, coarse_solver=nosolver, PROFILE=True, monitor_residual=false");
  EXPECT_EQ(tree["selector"], "HMIS");
  EXPECT_EQ(tree["smoother"], "JACOBI");
  EXPECT_EQ(tree["coarse_solver"], "NOSOLVER");
  EXPECT_EQ(tree["profile"], "1");
  EXPECT_EQ(tree["monitor_residual"], "0");
}

TEST(ConfigCairn, JsonIsTheSameTree) {
  Tree json = resolve(R"({"solver": "PCG", "profile": true, "tolerance": 1e-6, "preconditioner":
      {"smoother": {"solver": "JACOBI", "relaxation_factor": 0.8}, "solver": "AMG", "bits": 32}})");
  Tree text = resolve("solver=PCG,profile=1,tolerance=1e-6,smoother=JACOBI,relaxation_factor=0.8,bits=32");
  ASSERT_TRUE(json.root) << json.error.text;
  EXPECT_EQ(json.print(), text.print());
  EXPECT_EQ(resolve(R"({"solver": {"solver": "CG", "max_iters": 4}})")["max_iters"], "4");
  EXPECT_TRUE(refused(R"({"max_iters": [1]})", "max_iters: null and arrays"));
}

TEST(ConfigCairn, AnyMethodCanBeAnyChild) {
  expect_round_trip(resolve("solver=AMG, smoother=PCG, smoother.preconditioner=AMG, coarse_solver=FGMRES"));
}

TEST(ConfigCairn, SettingsOfAReplacedMethodOnlyWarn) {
  Tree tree = resolve_all({resolve("solver=PCG").print(), "preconditioner=JACOBI"});
  EXPECT_EQ(tree["preconditioner"], "JACOBI");
  EXPECT_TRUE(has(tree.warnings(), "preconditioner.presweeps=1: has no effect"));
  EXPECT_FALSE(resolve_all({"solver=CG", "presweeps=1"}).root);
}

TEST(ConfigErrors, NameTheItemAndTheCause) {
  const std::pair<Input, string> cases[] = {
      {file("solver=PCG\n\n# note\ntolerence=1"), "my.cfg:4: tolerence=1: unknown parameter (did you mean tolerance?)"},
      {file("{\"solver\": \"PCG\",\n\"preconditioner\": {\n\"max_iters\": 1},\n\"max_iters\": -1}"),
       "my.cfg:4: max_iters=-1"},
      {file("{\n\"solver\": \"PCG\",\n}"), "my.cfg:3: invalid JSON"},
      {"solver=PGC", "no method PGC (did you mean PCG?); it has AMG|CG|"},
      {"solver=AMG,selector=HIMS", "(did you mean HMIS?); it has PMIS|HMIS"},
      {"smother.max_iters=1", "did you mean smoother?"},
      {"smoother..max_iters=1", "a name is missing"},
      {"solver=JACOBI,relaxation_factor=2", "relaxation_factor must lie in [0,2), and 2 does not"},
      {"max_iters=1e10", "must lie in"},
      {"max_iters=2.5", "whole number"},
      {"tolerance=1e999", "must lie in"},
      {"tolerance=nan", "must be a number"},
      {"tolerance=0x10", "must be a number"},
      {"tolerance=true", "must be a number"},
      {"tolerance=0,5", "5: expected name=value"},
      {"tolerance=", "the value is missing"},
      {"=1", "the name is missing"},
      {"solver=CG max_iters=1", "commas, semicolons and line ends separate"},
      {"solver=CG,presweeps=1", "neither CG nor a solver below it has presweeps, which belongs to AMG"},
      {"solver=PCG,preconditioner=NOSOLVER,preconditioner.max_iters=1", "NOSOLVER"},
      {"solver=CG,use_bsrxmv=1", "only in AmgX's dialect"},
      {"solver=NOSOLVER", "cannot be NOSOLVER"},
      {"solver=PCG,preconditioner=AUTO", "only the outermost"},
      {"solver(s)=PCG", "config_version=2"},
      {"solver=PCG,config_version=2", "must be the first"},
      {{"config_version=2", CAIRN_DIALECT_CAIRN}, "AmgX's dialect"},
      {"tolerance=" + string(5000, '1'), "limit of 1000"},
      {"{\"" + string(5000, 'x') + "\": 1}", "limit of 1000"},
      {"\xFF\xFEs", "UTF-16"},
      {file("s"), "UTF-16"},
      {file("solver=CG\n\x1F\x8B"), "my.cfg:2: byte 0x1F is binary"},
      {"tolerance=1e\xE2\x88\x92"
       "8",
       "byte 0xE2 is not ASCII"}};
  for (const auto &[input, message] : cases) EXPECT_TRUE(refused(input, message)) << input.text;
}

TEST(ConfigErrors, LeaveTheEarlierSettingsAlone) {
  Error error = {};
  Config *first = config_parse(nullptr, "max_iters=3", nullptr, CAIRN_DIALECT_DETECT, &error);
  EXPECT_EQ(config_parse(first, "max_iters=4,oops", nullptr, CAIRN_DIALECT_DETECT, &error), nullptr);
  Tree tree;
  tree.root.reset(config_resolve(first, nullptr, registry(), &tree.error));
  config_free(first);
  EXPECT_EQ(tree["max_iters"], "3");
}

TEST(ConfigFiles, ReadAsPeopleSaveThem) {
  const string bom = "\xEF\xBB\xBF";
  EXPECT_EQ(
      resolve(file(bom + "# r\xC3\xA9glage, a=b\r\n\r\n\tsolver\t= CG # why\r\nmax_iters=3\rtolerance=1D-6")).print(),
      resolve("solver=CG,max_iters=3,tolerance=1e-6").print());
  EXPECT_EQ(resolve(file(bom + " # c\r\nconfig_version=2\r\n\r\nsolver(s)=CG\r\n\ts : max_iters = 3"))["max_iters"],
            "3");
  EXPECT_EQ(resolve(file(bom + "\r\n{\r\n\t\"max_iters\": 3\r\n}"))["max_iters"], "3");
  EXPECT_EQ(resolve(file(""))["solver"], "AUTO");
}

TEST(ConfigAmgx, TakesAmgxDefaults) {
  for (const Input &input : {amgx(""), Input("config_version=2"), Input(R"({"config_version": 2})"), amgx("{}")}) {
    Tree tree = resolve(input);
    EXPECT_EQ(tree["solver"], "AMG");
    EXPECT_EQ(tree["tolerance"], "1e-12");
    EXPECT_EQ(tree["smoother.max_iters"], "100");
    EXPECT_EQ(tree["smoother.relaxation_factor"], "0.9");
    EXPECT_TRUE(node_is_amgx(own(tree.root.get()).smoother));
  }
}

TEST(ConfigAmgx, ScopesDoNotInherit) {
  Tree tree =
      resolve(v2("p:relaxation_factor=0.75, p:smoother=JACOBI_L1, s:preconditioner(p)=AMG, solver(s)=PCG, max_iters=9, "
                 "s:presweeps=4"));
  EXPECT_EQ(tree["max_iters"], "100");
  EXPECT_EQ(tree["preconditioner.presweeps"], "1");
  EXPECT_EQ(tree["preconditioner.smoother.relaxation_factor"], "0.9");
  EXPECT_EQ(tree["preconditioner.smoother.max_iters"], "9");
  EXPECT_EQ(tree["preconditioner.coarse_solver.max_iters"], "9");
  EXPECT_EQ(tree.warnings(),
            "p:relaxation_factor=0.75: has no effect: no solver reads it in this scope\n"
            "s:presweeps=4: has no effect: no solver reads it in this scope\n");
}

TEST(ConfigAmgx, OnlyTheFirstSolverInDefaultMonitorsAndPrints) {
  Tree tree = resolve(amgx("solver=PCG,preconditioner=JACOBI,monitor_residual=1,print_solve_stats=1,max_iters=5"));
  EXPECT_EQ(tree["print_solve_stats"], "1");
  EXPECT_EQ(tree["preconditioner.print_solve_stats"], "0");
  EXPECT_EQ(tree["preconditioner.monitor_residual"], "0");
  EXPECT_EQ(tree["preconditioner.max_iters"], "5");
}

TEST(ConfigAmgx, TakesCairnsOwnNames) {
  Tree tree = resolve(
      v2("solver(s)=PCG,s:preconditioner(p)=AMG,p:max_coarse_rows=50,kernels=CUSPARSE,profile=1,smoother.max_iters=2"));
  EXPECT_EQ(tree["kernels"], "CUSPARSE");
  EXPECT_EQ(tree["profile"], "1");
  EXPECT_EQ(tree["preconditioner.max_coarse_rows"], "50");
  EXPECT_EQ(tree["preconditioner.smoother.max_iters"], "2");
  EXPECT_EQ(tree.warnings(), "");
}

TEST(ConfigAmgx, ReadsNumbersAsMeant) {
  Tree tree = resolve(amgx("max_iters=1e4,presweeps=3.000000,min_coarse_rows=2.9,relaxation_factor=0,bits=32.000000"));
  EXPECT_EQ(tree["max_iters"], "10000");
  EXPECT_EQ(tree["presweeps"], "3");
  EXPECT_EQ(tree["min_coarse_rows"], "2");
  EXPECT_EQ(tree["bits"], "32");
  EXPECT_EQ(tree["smoother.relaxation_factor"], "0");
}

TEST(ConfigAmgx, Version1Renames) {
  Tree tree = resolve("config_version=1;smoother_weight=0.5;default:min_block_rows=7;smoother=JACOBI_NO_CUSP;ab");
  EXPECT_EQ(tree["smoother.relaxation_factor"], "0.5");
  EXPECT_EQ(tree["min_coarse_rows"], "7");
  EXPECT_TRUE(has(tree.warnings(), "ab: skipped"));
}

TEST(ConfigAmgx, JsonOpensScopes) {
  Tree tree =
      resolve(R"({"config_version": 2, "relaxation_factor": 0.5, "solver": {"monitor_residual": true, "norm": null,
      "preconditioner": {"smoother": "JACOBI_L1", "solver": "AMG", "max_iters": 1.0, "scope": "amg"}, "solver": "PCG"}})");
  EXPECT_EQ(tree["monitor_residual"], "1");
  EXPECT_EQ(tree["preconditioner.max_iters"], "1");
  EXPECT_EQ(tree["preconditioner.smoother.relaxation_factor"], "0.5");
  EXPECT_TRUE(has(tree.warnings(), "norm: skipped"));
  tree = resolve_all({amgx(R"({"solver": {"solver": "CG"}})"), v2("default_sub_solver:max_iters=6")});
  EXPECT_EQ(tree["max_iters"], "6");
}

TEST(ConfigAmgx, RefusesWhatAmgxRefuses) {
  const std::pair<Input, string> cases[] = {
      {amgx("s:max_iters=1"), "scopes need config_version=2"},
      {"config_version=3", "1 or 2"},
      {v2("smoother_weight=1"), "unknown parameter"},
      {v2("unused:max_level=1"), "did you mean max_levels?"},
      {v2("solver=amg"), "did you mean AMG?"},
      {v2("unused:max_iters=abc"), "must be a number"},
      {v2("halo_coloring=LSAT"), "did you mean LAST?"},
      {v2("solver(default)=CG"), "cannot be opened"},
      {v2("solver(s=CG"), "name(scope)=value"},
      {v2("a:b:max_iters=1"), "cannot contain ':'"},
      {v2("cycle(c)=V"), "can open a scope"},
      {v2("solver(s)=PCG,s:preconditioner(s)=AMG"), "scope s is opened twice"},
      {v2("s:determinism_flag=1"), "only in scope default"},
      {v2("solver(s)=PCG"), "PCG in scope s names no preconditioner"},
      {v2("solver(s)=PCG,s:preconditioner=AMG"), "AMG needs a scope of its own"},
      {amgx(R"({"max_iters": "3"})"), "without quotes"},
      {amgx(R"({"solver": {"scope": "s"}})"), "needs a member \"solver\""},
      {amgx(R"({"solver": {"solver": "CG", "scope": 3}})"), "scope: expected a name"}};
  for (const auto &[input, message] : cases) EXPECT_TRUE(refused(input, message)) << input.text;
}

TEST(ConfigAmgx, LaterTextMayReopenAScope) {
  Tree tree = resolve_all({v2("solver(s)=AMG,s:max_iters=4"), v2("solver(s)=CG")});
  EXPECT_EQ(tree["solver"], "CG");
  EXPECT_EQ(tree["max_iters"], "4");
}

TEST(ConfigAmgx, SaysWhatCairnDoesNotImplement) {
  auto warnings = [](const string &entry) { return resolve(v2("solver(s)=AMG," + entry)).warnings(); };
  EXPECT_TRUE(has(warnings("s:error_scaling=2"), "Cairn does not implement error_scaling for AMG"));
  EXPECT_TRUE(has(warnings("s:scaling=DIAGONAL_SYMMETRIC"), "Cairn does not implement scaling"));
  EXPECT_TRUE(has(warnings("block_convert=2"), "Cairn does not implement block_convert"));
  for (const char *entry : {"s:error_scaling=0.0", "other:error_scaling=2", "s:kpz_mu=2", "s:print_vis_data=1"})
    EXPECT_TRUE(has(warnings(entry), "has no effect"));
  EXPECT_EQ(warnings("determinism_flag=1,s:use_bsrxmv=1,communicator=MPI"), "");
}

TEST(ConfigAmgx, CairnsFormOverridesByPath) {
  const string base =
      v2("solver(s)=PCG,s:tolerance=1e-20,s:preconditioner(p)=AMG,p:smoother(m)=BLOCK_JACOBI,m:relaxation_factor=0.8");
  Tree tree = resolve_all({base, "solver=FGMRES,presweeps=3,smoother=JACOBI_L1,max_iters=5"});
  EXPECT_EQ(tree["solver"], "FGMRES");
  EXPECT_EQ(tree["preconditioner.presweeps"], "3");
  EXPECT_EQ(tree["preconditioner.smoother"], "JACOBI_L1");
  EXPECT_EQ(tree["preconditioner.smoother.relaxation_factor"], "0.8");
  EXPECT_TRUE(node_is_amgx(tree.root.get()));
  EXPECT_EQ(node_setter(tree.root.get(), "tolerance"), SET_IN_AMGX_DIALECT);
  EXPECT_EQ(node_setter(tree.root.get(), "max_iters"), SET_IN_CAIRN_DIALECT);
  EXPECT_EQ(node_setter(tree.root.get(), "norm"), SET_BY_DEFAULT);
  EXPECT_EQ(resolve_all({base, "tolerance=1e-3", v2("s:tolerance=1e-4")})["tolerance"], "0.0001");
  for (const char *named : {"", ",s:preconditioner(p)=NOSOLVER", ",s:preconditioner=KACZMARZ"})
    EXPECT_EQ(resolve_all({v2("solver(s)=PCG") + named, "preconditioner=AMG"})["preconditioner.max_iters"], "1");
}

TEST(ConfigAuto, HasSafeDefaultsInEveryDialect) {
  const string expected = resolve(kAutomatic).print();
  EXPECT_EQ(resolve_all({}, kAutomatic).print(), expected);
  for (const Input &input : {Input("solver=auto"), amgx("solver=AUTO"), Input(v2("solver(s)=AUTO")),
                             Input(R"({"config_version": 2, "solver": {"solver": "AUTO"}})")}) {
    Tree pending = resolve(input), chosen = resolve(input, kAutomatic);
    ASSERT_TRUE(pending.root) << pending.error.text;
    EXPECT_EQ(pending.root->method, nullptr);
    EXPECT_EQ(common(pending.root.get()).tolerance, 1e-8);
    EXPECT_EQ(chosen.print(), expected);
    EXPECT_FALSE(node_is_amgx(chosen.root.get()));
    EXPECT_EQ(node_setter(chosen.root.get(), "max_iters"), SET_BY_DEFAULT);
  }
  EXPECT_EQ(resolve("solver=GMRES", kAutomatic).print(), resolve("solver=GMRES").print());
}

TEST(ConfigAuto, SettingsBesideItOverrideOneChoice) {
  const string beside = "tolerance=1e-6,max_coarse_rows=100,smoother.max_iters=4";
  const string expected = resolve(string(kAutomatic) + "," + beside).print();
  for (const Input &input :
       {Input(beside), amgx("solver=AUTO," + beside), Input(v2("solver(s)=AUTO," + beside)),
        Input(v2("solver(s)=AUTO,s:tolerance=1e-6,s:max_coarse_rows=100,s:smoother(m)=CHEBYSHEV,m:max_iters=4"))}) {
    Tree tree = resolve(input, kAutomatic);
    EXPECT_EQ(tree.print(), expected);
    EXPECT_EQ(tree.warnings() + resolve(input).warnings(), "");
  }
  EXPECT_EQ(node_setter(resolve(v2("solver(s)=AUTO,s:tolerance=1e-6")).root.get(), "tolerance"), SET_IN_AMGX_DIALECT);
}

TEST(ConfigAuto, AnotherMethodDropsWhatWasChosenBelowIt) {
  Tree tree = resolve("smoother=GMRES,smoother.preconditioner=JACOBI_L1", kAutomatic);
  EXPECT_EQ(tree["preconditioner.presweeps"], "2");
  EXPECT_EQ(tree["preconditioner.smoother.max_iters"], "1");
  EXPECT_EQ(tree["preconditioner.smoother.preconditioner.relaxation_factor"], "0.7");
  EXPECT_EQ(tree.warnings(), "");
  EXPECT_EQ(resolve("smoother=chebyshev", kAutomatic)["preconditioner.smoother.max_iters"], "3");
  EXPECT_EQ(resolve("preconditioner=NOSOLVER", kAutomatic).warnings(), "");
}

TEST(ConfigAuto, ChecksSettingsBeforeTheTreeIsKnown) {
  EXPECT_TRUE(refused("presweps=1", "did you mean presweeps?"));
  EXPECT_TRUE(refused("presweeps=-1", "must lie in"));
  EXPECT_TRUE(refused("smoother=CHEBYCHEV", "did you mean CHEBYSHEV?"));
  EXPECT_TRUE(refused("smoother=AUTO", "only the outermost"));
  EXPECT_TRUE(has(resolve("presweeps=1", "solver=CG").warnings(), "presweeps=1: has no effect"));
  EXPECT_FALSE(resolve("", "solver=CG,presweeps=1").root);
  EXPECT_FALSE(resolve("", "max_iters=1").root);
  expect_round_trip(resolve("max_coarse_rows=100,smoother.max_iters=2"));
}

TEST(ConfigNode, SameSetupIgnoresOnlyLiveParameters) {
  auto same = [](const char *a, const char *b) {
    return node_same_setup(resolve(a).root.get(), resolve(b).root.get());
  };
  EXPECT_TRUE(same("solver=PCG", "solver=PCG,tolerance=1e-3,smoother.max_iters=2"));
  EXPECT_FALSE(same("solver=PCG", "solver=PCG,relaxation_factor=1"));
  EXPECT_FALSE(same("solver=PCG", "solver=PCG,coarse_solver=NOSOLVER"));
  EXPECT_FALSE(same("solver=PCG", "solver=PCGF"));
  EXPECT_TRUE(same("presweeps=2", "presweeps=2,tolerance=1e-3"));
  EXPECT_FALSE(same("presweeps=2", "presweeps=3"));
}

TEST(ConfigNode, NumbersPrintShortAndReadBackExactly) {
  for (const string text : {"0.1", "100", "1e-20", "1e300", "0.30000000000000004", "5e-324", "1234567.5"})
    EXPECT_EQ(resolve("tolerance=" + text)["tolerance"], text);
  std::mt19937_64 random(1);
  for (int i = 0; i < 300; i++) {
    double value = std::ldexp(double(random() >> 11), int(random() % 600) - 300);
    std::ostringstream text;
    text.precision(17);
    text << "tolerance=" << value;
    EXPECT_EQ(common(resolve(resolve(text.str()).print()).root.get()).tolerance, value);
  }
}

TEST(ConfigNode, IgnoresTheHostsLocale) {
  const string previous = setlocale(LC_NUMERIC, nullptr);
  if (!setlocale(LC_NUMERIC, "de_DE.UTF-8")) GTEST_SKIP() << "the locale de_DE.UTF-8 is not installed";
  EXPECT_EQ(resolve("tolerance=0.25")["tolerance"], "0.25");
  EXPECT_EQ(resolve(R"({"tolerance": 0.25})")["tolerance"], "0.25");
  EXPECT_STREQ(localeconv()->decimal_point, ",");
  setlocale(LC_NUMERIC, previous.c_str());
}

TEST(ConfigLimits, BoundTheTree) {
  EXPECT_TRUE(refused(amgx("solver=GMRES,preconditioner=GMRES"), "limit"));
  EXPECT_TRUE(
      has(resolve_all({v2("solver(s)=AMG"), v2("s:smoother(s)=AMG"), v2("s:coarse_solver(s)=AMG")}).print(), "limit"));
  string path = "preconditioner", text = "solver=GMRES";
  for (int depth = 2; depth < 32; depth++, path += ".preconditioner") text += "," + path + "=GMRES";
  expect_round_trip(resolve(text + "," + path + "=CG"));
  EXPECT_TRUE(refused(text + "," + path + "=CHEBYSHEV", "limit"));
  string nested;
  for (int i = 0; i < 100; i++) nested += R"({"solver": "AMG", "smoother": )";
  nested += "\"CG\"" + string(100, '}');
  EXPECT_TRUE(refused(nested, "limit of 32"));
  EXPECT_TRUE(refused(amgx(nested), "limit of 32"));
}

TEST(ConfigLimits, LongTextTakesLinearTime) {
  const int count = 50000;
  string legacy = "config_version=2\n", json = "{";
  for (int i = 0; i < count; i++) {
    const string scope = "s" + std::to_string(i);
    legacy.append(scope).append(":smoother(t").append(scope).append(")=CG\n");
    json += "\"" + scope + "\": 1,\n";
  }
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(count_lines(resolve(legacy).warnings()), count);
  EXPECT_TRUE(refused(json + "\"last\": []}", "line 50001: last"));
  EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(30));
}

TEST(ConfigLimits, DamagedTextGivesATreeOrAnError) {
  const string seeds[] = {
      kAutomatic, v2("solver(s)=PCG;s:preconditioner(p)=AMG\np:smoother=JACOBI # c\nprofile=1"),
      R"({"config_version":2,"solver":{"solver":"PCG","preconditioner":{"solver":"AMG","scope":"a"}}})"};
  const string marks = ",;:.=()#{}\"\\\n 0s\xFF";
  std::mt19937 random(1);
  for (int i = 0; i < 3000; i++) {
    string text = seeds[i % LENGTH(seeds)];
    text.replace(random() % text.size(), random() % 12, random() % 2, marks[random() % marks.size()]);
    Tree tree = resolve(text, kAutomatic);
    if (tree.root)
      expect_round_trip(tree);
    else
      EXPECT_EQ(tree.error.code, CAIRN_ERROR_CONFIG) << text;
  }
}

TEST(ConfigDescribe, ListsMethodsAndParameters) {
  const string all = take(registry_describe(registry(), nullptr, false));
  for (const char *part : {"AUTO: ", "JACOBI or BLOCK_JACOBI: A mock method", "selector=PMIS  (PMIS|HMIS|",
                           "max_iters=500  (integer in [0,inf); 1 below the root; 100 in AmgX's dialect", "Some help"})
    EXPECT_TRUE(has(all, part));
  EXPECT_FALSE(has(take(registry_describe(registry(), "amg", false)), "JACOBI or"));
  EXPECT_TRUE(has(take(registry_describe(registry(), "relaxation_factor", false)), "MULTICOLOR_GS"));
  EXPECT_EQ(registry_describe(registry(), "nonsense", false), nullptr);
  EXPECT_EQ(registry_describe(registry(), "nonsense", true), nullptr);
}

TEST(ConfigDescribe, GivesOneJsonObject) {
  json_t *top = json_loads(take(registry_describe(registry(), nullptr, true)).c_str(), 0, nullptr);
  EXPECT_EQ(json_array_size(json_object_get(top, "common")), LENGTH(common_params));
  const json_t *amg = json_array_get(json_object_get(top, "methods"), 1);
  EXPECT_STREQ(json_string_value(json_object_get(amg, "name")), "AMG");
  EXPECT_EQ(json_array_size(json_object_get(json_array_get(json_object_get(amg, "parameters"), 4), "choices")), 6U);
  json_decref(top);
}

class ConfigShared : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(compat)) GTEST_SKIP() << "AmgX's sample files are not in " << compat;
  }
  static string read(const std::filesystem::path &path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
  }
  const std::filesystem::path compat = support::shared_folder() / "compat";
};

TEST_F(ConfigShared, EverySampleFileResolves) {
  int files = 0;
  for (const auto &entry : std::filesystem::recursive_directory_iterator(compat / "configs")) {
    const std::filesystem::path &path = entry.path();
    if (path.extension() != ".json" && path.extension() != ".cfg" && path.filename().string().rfind("AmgX", 0) != 0)
      continue;
    SCOPED_TRACE(path);
    expect_round_trip(resolve({read(path), CAIRN_DIALECT_DETECT, path.c_str()}));
    files++;
  }
  EXPECT_EQ(files, 66);
}

TEST_F(ConfigShared, AcceptsEveryParameterOfAmgx) {
  const std::regex row(R"(\|(\w+)\|([idzse])\|([^|]*)\|([ABC])\|.*)");
  std::istringstream lines(read(compat / "config.md"));
  int names = 0;
  for (string line; std::getline(lines, line);) {
    std::smatch cells;
    if (!std::regex_match(line, cells, row)) continue;
    const string value = cells[4] == "C" && cells[2] != "e" ? "1" : cells.str(3);
    Tree tree = resolve(v2(cells.str(1) + "=" + value));
    EXPECT_TRUE(tree.root) << tree.error.text;
    EXPECT_FALSE(has(tree.warnings(), cells[4] == "C" ? "\n" : "does not implement"));
    names++;
  }
  EXPECT_EQ(names, 146);
}

} // namespace
