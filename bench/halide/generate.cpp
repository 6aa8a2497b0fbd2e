// Compiles a pipeline with one of Halide's automatic schedules, into a library
// that defines pipeline(in, out).
//
//   generate blur_pipeline|harris SCHEDULER THREADS SIZE OUTPUT_STEM
#include <Halide.h>

#include <iostream>

using namespace Halide;

static Var x("x"), y("y");

static Expr binomial(const Func &f, int dx, int dy) {
  auto at = [&](int step) { return f(x + step * dx, y + step * dy); };
  return (at(0) + 4.0f * at(1) + 6.0f * at(2) + 4.0f * at(3) + at(4)) / 16.0f;
}

static Func blur(const Func &in) {
  Func rows("rows"), out("out");
  rows(x, y) = binomial(in, 1, 0);
  out(x, y) = binomial(rows, 0, 1);
  return out;
}

static Func box_sum(const Expr &term) {
  Func f, sum;
  f(x, y) = term;
  Expr total;
  for (int dy : {-1, 0, 1})
    for (int dx : {-1, 0, 1})
      total = total.defined() ? total + f(x + dx, y + dy) : f(x + dx, y + dy);
  sum(x, y) = total;
  return sum;
}

static Func harris(const Func &in) {
  Func gx("gx"), gy("gy"), out("out");
  gx(x, y) = (in(x + 1, y - 1) - in(x - 1, y - 1)) +
             2.0f * (in(x + 1, y) - in(x - 1, y)) +
             (in(x + 1, y + 1) - in(x - 1, y + 1));
  gy(x, y) = (in(x - 1, y + 1) - in(x - 1, y - 1)) +
             2.0f * (in(x, y + 1) - in(x, y - 1)) +
             (in(x + 1, y + 1) - in(x + 1, y - 1));
  Expr xx = box_sum(gx(x, y) * gx(x, y))(x, y),
       xy = box_sum(gx(x, y) * gy(x, y))(x, y);
  Expr yy = box_sum(gy(x, y) * gy(x, y))(x, y);
  out(x, y) = xx * yy - xy * xy - 0.04f * (xx + yy) * (xx + yy);
  return out;
}

int main(int argc, char **argv) {
  if (argc != 6) {
    std::cerr << "usage: generate blur_pipeline|harris SCHEDULER THREADS SIZE "
                 "OUTPUT_STEM\n";
    return 2;
  }
  const std::string name = argv[1], scheduler = argv[2];
  const int size = std::stoi(argv[4]), margin = name == "harris" ? 2 : 0;
  ImageParam in(Float(32), 2, "in");
  Func out = name == "harris" ? harris(in) : blur(in);
  in.set_estimates({{0, size + 4}, {0, size + 4}});
  out.set_estimates({{margin, size}, {margin, size}});

  std::string plugin = scheduler;
  plugin[0] = char(std::tolower(plugin[0]));
  load_plugin(PLUGIN_FOLDER "/libautoschedule_" + plugin + ".so");
  Target host = get_host_target().with_feature(Target::NoAsserts);
  MachineParams machine = MachineParams::generic();
  machine.parallelism = std::stoi(argv[3]);
  Pipeline whole(out);
  whole.auto_schedule(scheduler, host, machine);
  whole.compile_to_static_library(argv[5], {in}, "pipeline", host);
}
