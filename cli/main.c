#include "cli/cli.h"

static int run(App *app) {
  if (app->arguments.help) return run_help(app);
  if (app->arguments.version) {
    put(app, "version", json_string(CAIRN_VERSION));
    say(app, "cairn %s\n", CAIRN_VERSION);
    return EXIT_OK;
  }
  switch (app->arguments.command) {
    case COMMAND_SOLVE: return run_solve(app);
    case COMMAND_INFO: return run_info(app);
    case COMMAND_OPTIONS: return run_options(app);
    case COMMAND_CONVERT: return run_convert(app);
    case COMMAND_REPLAY: return run_replay(app);
    case COMMAND_CHECK: return run_check(app);
    default: return complain(app, "no command given; try 'cairn solve gallery:poisson7' or 'cairn --help'");
  }
}

int main(int count, char **words) {
  App app = {.rank = ranks_start(&count, &words), .report = json_pack("{s:i}", "schema", 1)};
  int status = parse_arguments(&app, count, words);
  if (!status) status = run(&app);
  status = (int)ranks_max(finish_output(&app, status));
  cairn_context_release(app.context);
  json_decref(app.report);
  free_arguments(&app.arguments);
  ranks_stop();
  return status;
}
