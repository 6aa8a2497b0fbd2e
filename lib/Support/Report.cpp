//===- Report.cpp - What the plugin tells the poly command ----------------===//

#include "poly/Support/Report.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace poly;

/// Calls \p Visit with the name and the value of each field.
static void forFields(Picture &P, auto Visit) {
  Visit("outer", P.Outer);
  Visit("inner", P.Inner);
  Visit("caption", P.Caption);
  Visit("points", P.Points);
  Visit("arrows", P.Arrows);
}

static void forFields(NestReport &N, auto Visit) {
  Visit("function", N.Function);
  Visit("file", N.File);
  Visit("first-line", N.FirstLine);
  Visit("last-line", N.LastLine);
  Visit("optimized", N.IsOptimized);
  Visit("single", N.IsSingle);
  Visit("summary", N.Summary);
  Visit("advice", N.Advice);
  Visit("culprit-line", N.CulpritLine);
  Visit("notes", N.Notes);
  Visit("fallbacks", N.Fallbacks);
  Visit("loops", N.Loops);
  Visit("schedule", N.Schedule);
  Visit("chosen", N.Chosen);
  Visit("pictures", N.Pictures);
}

namespace poly {

template <typename Record>
concept HasFields = is_one_of<Record, Picture, NestReport>::value;

template <HasFields Record> static json::Value toJSON(Record R) {
  json::Object Fields;
  forFields(R, [&]<typename T>(StringLiteral Name, const T &Field) {
    if constexpr (std::is_same_v<T, std::string>)
      Fields[Name] = json::isUTF8(Field) ? Field : json::fixUTF8(Field);
    else
      Fields[Name] = Field;
  });
  return Fields;
}

template <HasFields Record>
static bool fromJSON(const json::Value &Given, Record &R, json::Path Where) {
  json::ObjectMapper Fields(Given, Where);
  bool IsWhole = Fields;
  forFields(R, [&](StringLiteral Name, auto &Field) {
    IsWhole = IsWhole && Fields.map(Name, Field);
  });
  return IsWhole;
}

} // namespace poly

Error poly::writeReports(StringRef Folder, ArrayRef<NestReport> Nests) {
  SmallString<128> Path;
  int File = -1;
  std::error_code Failure = sys::fs::create_directories(Folder);
  if (!Failure)
    Failure =
        sys::fs::createUniqueFile(Folder + "/%%%%%%%%%%%%.json", File, Path);
  if (Failure)
    return createFileError(Folder, Failure);
  raw_fd_ostream OS(File, /*shouldClose=*/true);
  OS << json::Value(Nests.vec());
  OS.close();
  Failure = OS.error();
  OS.clear_error();
  return Failure ? createFileError(Path, Failure) : Error::success();
}

Expected<std::vector<NestReport>> poly::readReports(StringRef Folder) {
  std::vector<NestReport> All;
  std::error_code Failure;
  for (sys::fs::directory_iterator File(Folder, Failure), End;
       File != End && !Failure; File.increment(Failure)) {
    ErrorOr<std::unique_ptr<MemoryBuffer>> Text =
        MemoryBuffer::getFile(File->path());
    if (!Text)
      return createFileError(File->path(), Text.getError());
    auto Nests = json::parse<std::vector<NestReport>>((*Text)->getBuffer());
    if (!Nests)
      return createFileError(File->path(), Nests.takeError());
    append_range(All, *Nests);
  }
  if (Failure)
    return createFileError(Folder, Failure);

  auto Key = [](const NestReport &N) {
    return std::tuple(StringRef(N.File), N.FirstLine, StringRef(N.Function),
                      !N.IsOptimized, StringRef(N.Schedule),
                      StringRef(N.Summary));
  };
  stable_sort(All, [&](auto &A, auto &B) { return Key(A) < Key(B); });
  All.erase(unique(All, [&](auto &A, auto &B) { return Key(A) == Key(B); }),
            All.end());
  return All;
}
