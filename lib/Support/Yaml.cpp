//===- Yaml.cpp - A YAML document as a tree with line numbers -------------===//

#include "poly/Support/Yaml.h"
#include "poly/Support/ScheduleFile.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"

using namespace llvm;
using namespace poly;

namespace {

struct TreeBuilder {
  YamlNode build(yaml::Node *Node, unsigned Depth);
  void addItems(yaml::MappingNode &Map, unsigned Depth, YamlNode &Tree);
  void fail(unsigned Line, const Twine &Why) {
    if (!Fault)
      Fault.emplace(Line, Why.str());
  }

  SourceMgr Sources;
  std::optional<std::pair<unsigned, std::string>> Fault;
};

} // namespace

void TreeBuilder::addItems(yaml::MappingNode &Map, unsigned Depth,
                           YamlNode &Tree) {
  for (yaml::KeyValueNode &Pair : Map) {
    YamlNode Key = build(Pair.getKey(), Depth);
    YamlNode Item = build(Pair.getValue(), Depth);
    Item.Key = StringRef(Key.Text).lower();
    Item.Line = Key.Line;
    if (any_of(Tree.Items,
               [&](const YamlNode &Old) { return Old.Key == Item.Key; }))
      fail(Key.Line, "'" + Key.Text + "' is given twice");
    Tree.Items.push_back(std::move(Item));
  }
  if (!Tree.Items.empty())
    Tree.Line = Tree.Items.front().Line;
}

YamlNode TreeBuilder::build(yaml::Node *Node, unsigned Depth) {
  constexpr unsigned MaxDepth = 32;
  YamlNode Tree;
  if (!Node)
    return Tree;
  if (SMLoc Start = Node->getSourceRange().Start; Start.isValid())
    Tree.Line = Sources.FindLineNumber(Start);
  SmallString<64> Storage;
  if (Depth > MaxDepth) {
    fail(Tree.Line, "lists and maps are nested too deeply");
  } else if (auto *Scalar = dyn_cast<yaml::ScalarNode>(Node)) {
    Tree.Text = Scalar->getValue(Storage).trim();
  } else if (auto *Block = dyn_cast<yaml::BlockScalarNode>(Node)) {
    Tree.Text = Block->getValue().trim();
  } else if (auto *List = dyn_cast<yaml::SequenceNode>(Node)) {
    Tree.K = YamlNode::Kind::List;
    for (yaml::Node &Item : *List)
      Tree.Items.push_back(build(&Item, Depth + 1));
  } else if (auto *Map = dyn_cast<yaml::MappingNode>(Node)) {
    Tree.K = YamlNode::Kind::Map;
    addItems(*Map, Depth + 1, Tree);
  } else if (isa<yaml::AliasNode>(Node)) {
    fail(Tree.Line, "a value that begins with * needs quotes");
  }
  return Tree;
}

/// These look like spaces, and the parser's messages would not name them.
static Error checkSpaces(StringRef Text) {
  for (unsigned Line = 1; !Text.empty(); ++Line) {
    StringRef First;
    std::tie(First, Text) = Text.split('\n');
    First = First.split('#').first.rtrim();
    if (First.take_while(isSpace).contains('\t'))
      return badSchedule(Line,
                         "YAML is indented with spaces, and not with tabs");
    if (First.contains("\u00A0"))
      return badSchedule(Line,
                         "this line has a no-break space; use a plain one");
  }
  return Error::success();
}

Expected<YamlNode> poly::parseYaml(StringRef Bytes) {
  std::string Text;
  ArrayRef<char> Raw(Bytes.data(), Bytes.size());
  if (!hasUTF16ByteOrderMark(Raw) || !convertUTF16ToUTF8String(Raw, Text))
    Text = Bytes.str();
  if (Error Fault = checkSpaces(Text))
    return Fault;

  TreeBuilder Builder;
  Builder.Sources.setDiagHandler(
      [](const SMDiagnostic &Problem, void *Context) {
        static_cast<TreeBuilder *>(Context)->fail(
            Problem.getLineNo(), "this is not YAML: " + Problem.getMessage());
      },
      &Builder);
  yaml::Stream Documents(Text, Builder.Sources);
  YamlNode Root;
  for (yaml::Document &Document : Documents) {
    YamlNode Next = Builder.build(Document.getRoot(), 0);
    if (Root.Items.empty())
      Root = std::move(Next);
    else if (!Next.Items.empty())
      Builder.fail(Next.Line, "a second document begins here; move its "
                              "regions into the first");
  }
  if (Builder.Fault)
    return badSchedule(Builder.Fault->first, Builder.Fault->second);
  return Root;
}
