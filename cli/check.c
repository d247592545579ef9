/* `cairn check`. */
#include "cli/job.h"

static json_t *report_link(App *app, const char *label, cairn_link link) {
  if (link.bandwidth == 0) return json_null();
  say_line(app, label, "latency %s, bandwidth %s/s", in_time_units(link.latency).text,
           in_byte_units(link.bandwidth).text);
  return json_pack("{s:o,s:o}", "latency", json_finite(link.latency), "bandwidth", json_finite(link.bandwidth));
}

static int report_verdict(App *app, int result, const char *message, const cairn_check_report *report) {
  if (result && result != CAIRN_ERROR_CHECK) return complain(app, "%s", message);
  put(app, "status", json_string(result ? "failed" : "passed"));
  put(app, "message", json_text(message));
  put(app, "tests", json_integer(report->tests));
  put(app, "skipped", json_integer(report->skipped));
  put(app, "fault",
      result ? json_pack("{s:o,s:o,s:s}", "level", json_index(report->level), "rank", json_index(report->rank),
                         "operation", report->operation)
             : json_null());
  if (result)
    say_line(app, "Status", "%s", message);
  else if (report->tests)
    say_line(app, "Status", "passed %d tests", report->tests);
  else
    say_line(app, "Status", "one rank sends no messages; start several, or give a matrix");
  if (report->skipped) say_line(app, "", "the other engine could not run %d more", report->skipped);
  return result ? EXIT_FAULT : EXIT_OK;
}

static int check_messages(App *app) {
  if (start_context(app)) return EXIT_ERROR;
  report_device(app);
  cairn_check_report report;
  const int result = cairn_check_messages(app->context, &report);
  put(app, "host_messages", report_link(app, "Host", report.host));
  put(app, "halo_messages", report_link(app, "Halo", report.halo));
  return report_verdict(app, result, cairn_context_message(app->context), &report);
}

static int check_matrix(Job *job) {
  App *app = job->app;
  report_device(app);
  show_progress(app, true, "Checking");
  cairn_check_report report;
  const int result = cairn_check(job->solver, &report);
  put(app, "level_count", json_integer(report.levels));
  put(app, "symmetry_tested", json_boolean(report.symmetry_tested));
  if (report.levels)
    say_line(app, "Cycle", "%d level%s, %s", report.levels, plural(report.levels),
             report.symmetry_tested ? "which should be symmetric" : "which need not be symmetric");
  return report_verdict(app, result, cairn_message(job->solver), &report);
}

int run_check(App *app) { return app->arguments.operand ? run_job(app, check_matrix) : check_messages(app); }
