//===- ShowHtml.cpp - Reports as one page ---------------------------------===//

#include "Show.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <map>
#include <set>

using namespace llvm;
using namespace poly;

static constexpr StringLiteral Head = R"html(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'">
<title>What Poly did</title>
<style>
:root { color-scheme: light dark;
  --soft: light-dark(#f4f5f7, #22252a); --line: light-dark(#d5d9e0, #41464f);
  --dim: light-dark(#5b6370, #a0a7b3); --good: light-dark(#11703a, #5fd18b);
  --bad: light-dark(#b3400c, #ff9d6b); }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: auto;
  padding: 1rem 1.5rem 4rem; overflow-wrap: anywhere; }
h2 { font-size: 1.2rem; margin: 0; }
h3 { font-size: .95rem; margin: 1.2rem 0 .3rem; }
section { border-top: 1px solid var(--line); margin-top: 2rem; padding-top: 1rem; }
pre { font: 13px/1.45 ui-monospace, monospace; background: var(--soft); margin: 0;
  padding: .6rem .8rem; border-radius: 6px; overflow-x: auto; tab-size: 4; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: .25rem 1rem .25rem 0;
  border-bottom: 1px solid var(--line); }
ul { margin: 0; padding-left: 1.2rem; }
summary { margin: 1.2rem 0 .3rem; font-weight: bold; cursor: pointer; }
mark { background: #f8803a44; color: inherit; }
figure { display: inline-block; vertical-align: top; margin: 0 2rem .5rem 0;
  max-width: 100%; }
figcaption { width: 0; min-width: 100%; }
svg { max-width: 100%; height: auto; }
svg text { fill: var(--dim); font: 13px ui-monospace, monospace; }
.dim, figcaption { color: var(--dim); font-weight: normal; }
.good { color: var(--good); } .bad { color: var(--bad); }
.down { writing-mode: vertical-rl; text-orientation: upright; }
.near { stroke: currentColor; opacity: .3; }
.own { stroke: var(--bad); stroke-width: 2; }
</style>
<svg width="0" height="0" aria-hidden="true" style="position: absolute">
<marker id="tip" viewBox="0 0 6 6" refX="5" refY="3" markerWidth="4"
  markerHeight="4" orient="auto"><path d="M0 0L6 3L0 6z" fill="context-stroke"/>
</marker></svg>
)html";

static std::string escaped(StringRef Text) {
  std::string Html;
  raw_string_ostream OS(Html);
  printHTMLEscaped(Text, OS);
  return Html;
}

namespace {

/// The outer loop runs down the page, and the inner one across it.
class Drawing {
public:
  explicit Drawing(const Picture &P);

  void print(raw_ostream &OS) const;

private:
  using Point = std::pair<int64_t, int64_t>;
  static constexpr int64_t Cell = 24, Margin = 26;

  int64_t x(Point P) const {
    return Margin + (P.second - Least.second) * Cell + Cell / 2;
  }
  int64_t y(Point P) const {
    return Margin + (P.first - Least.first) * Cell + Cell / 2;
  }
  void printTiles(raw_ostream &OS) const;
  void printArrow(raw_ostream &OS, Point From, Point To, StringRef Class) const;
  void printArrows(raw_ostream &OS) const;

  const Picture &P;
  std::map<Point, int64_t> Tiles;
  Point Least{INT64_MAX, INT64_MAX}, Most{INT64_MIN, INT64_MIN};
};

} // namespace

Drawing::Drawing(const Picture &P) : P(P) {
  for (const std::vector<int64_t> &Each : P.Points) {
    Tiles[{Each[0], Each[1]}] = Each[2];
    Least = {std::min(Least.first, Each[0]), std::min(Least.second, Each[1])};
    Most = {std::max(Most.first, Each[0]), std::max(Most.second, Each[1])};
  }
}

void Drawing::printTiles(raw_ostream &OS) const {
  // Turning by the golden angle keeps neighbours' hues apart.
  constexpr int64_t FirstHue = 210, Turn = 137;
  for (auto [At, Tile] : Tiles)
    OS << formatv(
        R"svg(<rect x="{0}" y="{1}" width="{2}" height="{2}" fill="hsl({3} 70% 55% / .3)"/>)svg"
        R"svg(<circle cx="{4}" cy="{5}" r="2.2" fill="currentColor"/>)svg",
        x(At) - Cell / 2, y(At) - Cell / 2, Cell,
        (FirstHue + Tile * Turn) % 360, x(At), y(At));
}

void Drawing::printArrow(raw_ostream &OS, Point From, Point To,
                         StringRef Class) const {
  constexpr double Gap = 4;
  double Across = double(x(To) - x(From)), Down = double(y(To) - y(From));
  double Cut = Gap / std::hypot(Across, Down);
  OS << formatv(
      R"svg(<line class="{0}" x1="{1}" y1="{2}" x2="{3:f1}" y2="{4:f1}" marker-end="url(#tip)"/>)svg",
      Class, x(From), y(From), double(x(To)) - Across * Cut,
      double(y(To)) - Down * Cut);
}

/// All that one point near the middle waits for, over the short dependences of
/// the others.
void Drawing::printArrows(raw_ostream &OS) const {
  std::set<std::pair<int64_t, Point>> ByDistance;
  for (const std::vector<int64_t> &A : P.Arrows)
    ByDistance.insert({std::abs(2 * A[2] - Least.first - Most.first) +
                           std::abs(2 * A[3] - Least.second - Most.second),
                       {A[2], A[3]}});
  for (bool IsOwn : {false, true})
    for (const std::vector<int64_t> &A : P.Arrows) {
      Point From{A[0], A[1]}, To{A[2], A[3]};
      bool IsShort = std::abs(A[0] - A[2]) <= 1 && std::abs(A[1] - A[3]) <= 1;
      if (IsOwn ? To == ByDistance.begin()->second : IsShort)
        printArrow(OS, From, To, IsOwn ? "own" : "near");
    }
}

void Drawing::print(raw_ostream &OS) const {
  OS << formatv(
      R"svg(<figure><svg role="img" width="{0}" height="{1}" viewBox="0 0 {0} {1}">)svg"
      R"svg(<title>The iterations of {2} and {3}</title>)svg"
      R"svg(<text x="{4}" y="17">{3} &rarr;</text>)svg"
      R"svg(<text class="down" x="14" y="{4}">{2}&darr;</text>)svg",
      x(Most) + Cell / 2, y(Most) + Cell / 2, escaped(P.Outer),
      escaped(P.Inner), Margin);
  printTiles(OS);
  printArrows(OS);
  OS << "</svg><figcaption>" << escaped(P.Caption)
     << (P.Arrows.empty() ? " No dependence runs along them." : "")
     << "</figcaption></figure>\n";
}

static StringRef verdict(const NestReport &Nest) {
  return Nest.IsOptimized ? R"(<b class="good">Optimized:</b> )"
         : Nest.IsSingle  ? R"(<b class="dim">Not optimized:</b> )"
                          : R"(<b class="bad">Not optimized:</b> )";
}

static void printList(raw_ostream &OS, StringRef Title,
                      ArrayRef<std::string> Items) {
  if (Items.empty())
    return;
  OS << "<h3>" << Title << "</h3><ul>";
  for (const std::string &Item : Items)
    OS << "<li>" << escaped(Item) << "</li>";
  OS << "</ul>\n";
}

static void printSource(raw_ostream &OS, const NestReport &Nest) {
  std::vector<SourceLine> Lines = sourceOf(Nest);
  if (Lines.empty())
    return;
  OS << "<h3>The source</h3><pre>";
  for (const SourceLine &Line : Lines) {
    bool IsCulprit = Line.Number && Line.Number == Nest.CulpritLine;
    OS << formatv(R"(<span class="dim">{0,4}</span>  )",
                  Line.Number ? itostr(Line.Number) : "")
       << (IsCulprit ? "<mark>" : "") << escaped(Line.Text)
       << (IsCulprit ? "</mark>\n" : "\n");
  }
  OS << "</pre>\n";
}

static void printLoops(raw_ostream &OS, StringRef Loops) {
  if (Loops.empty())
    return;
  OS << "<h3>The new loops</h3><pre>";
  for (StringRef Line : split(Loops.rtrim(), '\n')) {
    size_t Comment = Line.find("//");
    OS << escaped(Line.take_front(Comment)) << R"(<span class="dim">)"
       << escaped(Line.substr(Comment)) << "</span>\n";
  }
  OS << "</pre>\n";
}

static void printSection(raw_ostream &OS, const NestReport &Nest, size_t Id) {
  OS << formatv(
      R"(<section id="nest{0}"><h2>{1} <span class="dim">{2}</span></h2><p>{3}{4}.</p>)",
      Id, escaped(Nest.Function), escaped(placeOf(Nest)), verdict(Nest),
      escaped(Nest.Summary));
  if (!Nest.Advice.empty())
    OS << "<p><b>Suggestion:</b> " << escaped(Nest.Advice) << ".</p>\n";
  printSource(OS, Nest);
  printLoops(OS, Nest.Loops);
  if (!Nest.Pictures.empty())
    OS << R"(<h3>The iterations <span class="dim">Each colour is a tile. )"
          "Bold arrows show all that one iteration waits for.</span></h3>\n";
  for (const Picture &P : Nest.Pictures)
    if (!P.Points.empty())
      Drawing(P).print(OS);
  printList(OS, "The guard runs the original loops if", Nest.Fallbacks);
  printList(OS, "Notes", Nest.Notes);
  if (!Nest.Schedule.empty())
    OS << "<details><summary>As a schedule file</summary><pre>"
       << escaped(Nest.Schedule) << "</pre></details>";
  OS << "</section>\n";
}

std::string poly::asHtml(ArrayRef<NestReport> Nests) {
  std::string Page = Head.str();
  raw_string_ostream OS(Page);
  OS << "<h1>What Poly did</h1><p>" << tally(Nests)
     << ".</p>\n<table><tr><th>Where<th>Function<th>Verdict\n";
  for (auto [Id, Nest] : enumerate(Nests)) {
    std::string Place = escaped(placeOf(Nest));
    if (!Nest.IsSingle)
      Place = formatv(R"(<a href="#nest{0}">{1}</a>)", Id, Place).str();
    OS << "<tr><td>" << Place << "<td>" << escaped(Nest.Function) << "<td>"
       << verdict(Nest) << escaped(Nest.Summary) << '\n';
  }
  OS << "</table>\n";
  for (auto [Id, Nest] : enumerate(Nests))
    if (!Nest.IsSingle)
      printSection(OS, Nest, Id);
  OS << "</html>\n";
  return Page;
}
