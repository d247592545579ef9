#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

static const char usage[] =
    "Cairn solves sparse linear systems A x = b by algebraic multigrid.\n"
    "\n"
    "  cairn solve MATRIX [FLAGS]   solve, and report\n"
    "  cairn info [MATRIX]          describe a matrix, or else this build and its device\n"
    "  cairn options [NAME]         list the methods and parameters, or explain one\n"
    "  cairn options --explain FILE the tree that a configuration means, and its settings with no effect\n"
    "  cairn convert MATRIX OUT     write a system in the format of OUT: .mtx, .bin (AmgX) or .petsc, and .gz\n"
    "  cairn check [MATRIX] [FLAGS] test the arithmetic of each level, or else the messages between ranks\n"
    "  cairn replay DUMP [FLAGS]    repeat a call that CAIRN_DUMP=FOLDER saved, and compare the two runs\n"
    "  cairn --help | --version\n"
    "\n"
    "MATRIX is a Matrix Market, AmgX or PETSc file, plain or gzip, or gallery:NAME[:SIDE].\n"
    "For several ranks, start cairn with mpirun or srun.\n"
    "\n"
    "  --rhs FILE|ones|random|sine  b; by default the one stored with the matrix, else ones\n"
    "  --guess FILE                 the first x; by default the one stored with the matrix, else zero\n"
    "  --config FILE                a configuration, in Cairn's form or AmgX's\n"
    "  --dialect amgx|cairn         how to read it; by default AmgX's if it sets config_version\n"
    "  --set KEY=VALUE              a setting that overrides the file's; may be repeated\n"
    "  --rtol X                     stop at norm(b - A x) <= X norm(b), whatever the file says\n"
    "  --max-iters N                stop after N iterations\n"
    "  --block-size N               the rows interleave N unknowns per node (also for info and convert)\n"
    "  --coords FILE|gallery        a row of 1 to 3 coordinates for each node, for rigid-body modes\n"
    "  --near-nullspace FILE        vectors that A nearly annihilates, one in each column\n"
    "  --nullspace FILE|constant|none  the null space of a singular A; by default a constant one is found\n"
    "  --partition FILE             the rank that owns each row or node\n"
    "  --device auto|cpu|gpu        where to compute (also for info)\n"
    "  --profile                    time, bytes and bandwidth for each phase and level\n"
    "  -o, --output FILE            write x as Matrix Market\n"
    "  --format NAME                for convert: matrix-market, amgx-binary or petsc-binary\n"
    "  --json                       print one JSON object (for every command)\n"
    "\n"
    "Exit status: 0 for success, 1 if the solve did not converge or the check failed, 2 for an error.\n"
    "\n"
    "The gallery:";

enum {
  OPERAND = 1,
  FLAG_OUTPUT = 'o',
  FLAG_RHS = 256,
  FLAG_GUESS,
  FLAG_CONFIG,
  FLAG_DIALECT,
  FLAG_SET,
  FLAG_RTOL,
  FLAG_MAX_ITERS,
  FLAG_PROFILE,
  FLAG_COORDS,
  FLAG_NEAR_NULLSPACE,
  FLAG_NULLSPACE,
  FLAG_PARTITION,
  FLAG_BLOCK_SIZE,
  FLAG_DEVICE,
  FLAG_EXPLAIN,
  FLAG_FORMAT,
  FLAG_JSON,
  FLAG_HELP,
  FLAG_VERSION
};

static const struct option flags[] = {{"output", required_argument, NULL, FLAG_OUTPUT},
                                      {"rhs", required_argument, NULL, FLAG_RHS},
                                      {"guess", required_argument, NULL, FLAG_GUESS},
                                      {"config", required_argument, NULL, FLAG_CONFIG},
                                      {"dialect", required_argument, NULL, FLAG_DIALECT},
                                      {"set", required_argument, NULL, FLAG_SET},
                                      {"rtol", required_argument, NULL, FLAG_RTOL},
                                      {"max-iters", required_argument, NULL, FLAG_MAX_ITERS},
                                      {"profile", no_argument, NULL, FLAG_PROFILE},
                                      {"coords", required_argument, NULL, FLAG_COORDS},
                                      {"near-nullspace", required_argument, NULL, FLAG_NEAR_NULLSPACE},
                                      {"nullspace", required_argument, NULL, FLAG_NULLSPACE},
                                      {"partition", required_argument, NULL, FLAG_PARTITION},
                                      {"block-size", required_argument, NULL, FLAG_BLOCK_SIZE},
                                      {"device", required_argument, NULL, FLAG_DEVICE},
                                      {"explain", required_argument, NULL, FLAG_EXPLAIN},
                                      {"format", required_argument, NULL, FLAG_FORMAT},
                                      {"json", no_argument, NULL, FLAG_JSON},
                                      {"help", no_argument, NULL, FLAG_HELP},
                                      {"version", no_argument, NULL, FLAG_VERSION},
                                      {0}};

/* In the order of their enumerations. */
static const char *const commands[] = {"", "solve", "info", "options", "convert", "replay", "check", NULL};
static const char *const dialects[] = {"auto", "cairn", "amgx", NULL};
static const char *const devices[] = {"auto", "cpu", "gpu", NULL};

static int choose(App *app, const char *word, const char *const *choices, const char *rule) {
  for (int k = 0; choices[k]; k++)
    if (!strcmp(word, choices[k])) return k;
  complain(app, "%s, not '%s'", rule, word);
  return 0;
}

static int whole_number(App *app, const char *flag, const char *word, int least) {
  char *end;
  long number = strtol(word, &end, 10);
  if (end > word && !*end && number >= least && number <= INT_MAX) return (int)number;
  complain(app, "%s takes a whole number from %d to %d, not '%s'", flag, least, INT_MAX, word);
  return least;
}

static void check_tolerance(App *app, const char *word) {
  char *end;
  double number = strtod(word, &end);
  if (end == word || *end || !isfinite(number) || number < 0)
    complain(app, "--rtol takes a number that is not negative, not '%s'", word);
}

static void take_operand(App *app, const char *word) {
  Arguments *a = &app->arguments;
  if (!a->command) {
    a->command = (Command)choose(app, word, commands, "the command is solve, info, options, convert, replay or check");
  } else if (!a->operand) {
    a->operand = word;
  } else if (a->command == COMMAND_CONVERT && !a->target) {
    a->target = word;
  } else {
    complain(app, "one argument too many: '%s'", word);
  }
}

static void take_flag(App *app, int flag, const char *value) {
  Arguments *a = &app->arguments;
  switch (flag) {
    case OPERAND: take_operand(app, value); break;
    case FLAG_OUTPUT: a->output = value; break;
    case FLAG_RHS: a->rhs = value; break;
    case FLAG_GUESS: a->guess = value; break;
    case FLAG_CONFIG: a->configs.items[a->configs.count++] = value; break;
    case FLAG_DIALECT: a->dialect = (cairn_dialect)choose(app, value, dialects, "--dialect is amgx or cairn"); break;
    case FLAG_SET: a->settings.items[a->settings.count++] = value; break;
    case FLAG_RTOL: check_tolerance(app, a->rtol = value); break;
    case FLAG_MAX_ITERS: whole_number(app, "--max-iters", a->max_iters = value, 0); break;
    case FLAG_PROFILE: a->profile = true; break;
    case FLAG_COORDS: a->coords = value; break;
    case FLAG_NEAR_NULLSPACE: a->near_nullspace = value; break;
    case FLAG_NULLSPACE: a->nullspace = value; break;
    case FLAG_PARTITION: a->partition = value; break;
    case FLAG_BLOCK_SIZE: a->block_size = whole_number(app, "--block-size", value, 1); break;
    case FLAG_DEVICE: a->device = (cairn_device)choose(app, value, devices, "--device is auto, cpu or gpu"); break;
    case FLAG_EXPLAIN: a->explain = value; break;
    case FLAG_FORMAT:
      a->format =
          (cairn_format)choose(app, value, format_names, "--format is matrix-market, amgx-binary or petsc-binary");
      a->has_format = true;
      break;
    case FLAG_JSON: a->json = true; break;
    case FLAG_VERSION: a->version = true; break;
    default: a->help = true;
  }
}

static bool takes_flag(Command command, int flag) {
  switch (flag) {
    case FLAG_JSON:
    case FLAG_HELP:
    case FLAG_VERSION: return true;
    case FLAG_EXPLAIN: return command == COMMAND_OPTIONS;
    case FLAG_FORMAT: return command == COMMAND_CONVERT;
    case FLAG_CONFIG:
    case FLAG_SET: return command == COMMAND_SOLVE || command == COMMAND_REPLAY || command == COMMAND_CHECK;
    case FLAG_COORDS:
    case FLAG_NEAR_NULLSPACE:
    case FLAG_NULLSPACE:
    case FLAG_PARTITION: return command == COMMAND_SOLVE || command == COMMAND_CHECK;
    case FLAG_RTOL:
    case FLAG_MAX_ITERS:
    case FLAG_PROFILE: return command == COMMAND_SOLVE || command == COMMAND_REPLAY;
    case FLAG_DIALECT: return takes_flag(command, FLAG_CONFIG) || command == COMMAND_OPTIONS;
    case FLAG_BLOCK_SIZE: return command != COMMAND_OPTIONS && command != COMMAND_REPLAY;
    case FLAG_DEVICE: return command != COMMAND_OPTIONS;
    default: return command == COMMAND_SOLVE;
  }
}

int parse_arguments(App *app, int count, char **words) {
  Arguments *a = &app->arguments;
  a->configs.items = calloc(count, sizeof(char *));
  a->settings.items = calloc(count, sizeof(char *));
  if (!a->configs.items || !a->settings.items) return complain(app, "out of memory");
  bool given[FLAG_VERSION + 1] = {false};
  /* It goes on after an error, since a later --json decides how that is reported. */
  for (int flag, word = optind; (flag = getopt_long(count, words, "-:ho:", flags, NULL)) != -1; word = optind) {
    if (flag == '?') {
      complain(app, "unknown flag '%s'; see 'cairn --help'", words[word]);
    } else if (flag == ':') {
      complain(app, "%s needs a value", words[word]);
    } else {
      take_flag(app, flag, optarg);
      given[flag] = true;
    }
  }
  while (optind < count) take_operand(app, words[optind++]);
  for (const struct option *known = flags; known->name && a->command; known++)
    if (given[known->val] && !takes_flag(a->command, known->val))
      complain(app, "'cairn %s' does not take --%s", commands[a->command], known->name);
  return *app->error ? EXIT_ERROR : EXIT_OK;
}

void free_arguments(Arguments *arguments) {
  free(arguments->configs.items);
  free(arguments->settings.items);
}

int run_help(App *app) {
  char text[sizeof usage + 256];
  int length = snprintf(text, sizeof text, "%s", usage);
  for (int k = 0; cairn_gallery_name(k); k++)
    length += snprintf(text + length, sizeof text - length, " %s", cairn_gallery_name(k));
  put(app, "help", json_string(text));
  say(app, "%s\n", text);
  return EXIT_OK;
}
