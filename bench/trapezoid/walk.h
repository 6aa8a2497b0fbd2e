// A cache-oblivious walk of space and time, after Frigo and Strumpen, with the
// parallel cuts and the coarse base case of Pochoir. The including file defines
// RANK and LEAF_WIDTHS, and the function step(), which updates a box of the
// grid. Dependences have a slope of one.

#ifndef WALK_H
#define WALK_H

#define LEAF_STEPS 8
// Smaller zoids are not worth a task.
#define TASK_POINTS 4000000

// At step t, dimension d spans [low + low_slope * (t - begin), high +
// high_slope * (t - begin)).
struct Zoid {
  int begin, end;
  struct Side {
    int low, low_slope, high, high_slope;
  } sides[RANK];
};

static void step(int t, const struct Side box[RANK]);

static struct Zoid later(struct Zoid z, int steps) {
  z.begin += steps;
  for (int d = 0; d < RANK; d++) {
    z.sides[d].low += z.sides[d].low_slope * steps;
    z.sides[d].high += z.sides[d].high_slope * steps;
  }
  return z;
}

static void walk(struct Zoid z);

static void walk_both(struct Zoid a, struct Zoid b, double points) {
  if (points < TASK_POINTS) {
    walk(a);
    walk(b);
    return;
  }
#pragma omp task
  walk(a);
#pragma omp task
  walk(b);
#pragma omp taskwait
}

// Cuts dimension d into two independent zoids and the triangle between them.
static int cut_space(struct Zoid z, int d, double points) {
  static const int leaf_widths[RANK] = LEAF_WIDTHS;
  int height = z.end - z.begin;
  struct Side base = z.sides[d], top = later(z, height).sides[d];
  int base_width = base.high - base.low, top_width = top.high - top.low;
  int narrow = base_width < top_width ? base_width : top_width;
  if (narrow < 2 * height || base_width + top_width < 2 * leaf_widths[d])
    return 0;

  struct Zoid left = z, right = z, between = z;
  if (base_width >= top_width) {
    int middle = (top.low + top.high) / 2;
    between.sides[d] = (struct Side){middle, -1, middle, 1};
  } else {
    int middle = (base.low + base.high) / 2;
    between.sides[d] = (struct Side){middle - height, 1, middle + height, -1};
    walk(between);
  }
  left.sides[d].high = between.sides[d].low;
  left.sides[d].high_slope = between.sides[d].low_slope;
  right.sides[d].low = between.sides[d].high;
  right.sides[d].low_slope = between.sides[d].high_slope;
  walk_both(left, right, points);
  if (base_width >= top_width)
    walk(between);
  return 1;
}

static void walk(struct Zoid z) {
  int height = z.end - z.begin;
  struct Zoid waist = later(z, height / 2);
  double points = height;
  for (int d = 0; d < RANK; d++)
    points *= waist.sides[d].high - waist.sides[d].low;

  for (int d = 0; d < RANK; d++)
    if (height > 0 && cut_space(z, d, points))
      return;
  if (height > LEAF_STEPS) {
    z.end = waist.begin;
    walk(z);
    walk(waist);
    return;
  }
  for (; z.begin < z.end; z = later(z, 1))
    step(z.begin, z.sides);
}

// Runs the steps on all but the outermost layer of the grid.
static void walk_interior(int steps, const int extents[RANK]) {
  struct Zoid all = {0, steps, {{0}}};
  for (int d = 0; d < RANK; d++)
    all.sides[d] = (struct Side){1, 0, extents[d] - 1, 0};
#pragma omp parallel
#pragma omp single
  walk(all);
}

#endif
