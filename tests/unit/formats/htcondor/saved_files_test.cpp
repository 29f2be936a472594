#include <gmock/gmock.h>

#include "formats/htcondor/submitted.h"
#include "os/file.h"
#include "scratch_folder.h"

namespace muster::htcondor {
namespace {

using testing::HasSubstr;

std::string messages_for_items(const std::string& items) {
  const ScratchFolder folder;
  os::write_file(folder.path() + "/items", items);
  return Submitted("executable = x\nqueue a, b from items\n", folder.path()).diagnostics.render();
}

TEST(SavedFiles, ItemsFromASpreadsheetGetAWarning) {
  EXPECT_THAT(messages_for_items("x;0.1\ny;0.2\n"), HasSubstr(":1:1: warning: a semicolon"));
  EXPECT_THAT(messages_for_items("x; 0.1\n"), HasSubstr("a semicolon"));
  EXPECT_THAT(messages_for_items("# From May\nx,1\n"), HasSubstr("not a comment"));
  EXPECT_THAT(messages_for_items("\"x y\",1\n"), HasSubstr("quotes"));
  EXPECT_THAT(messages_for_items("x,1\ny , 2\n"), HasSubstr(":2:1: warning: the last variable"));
  EXPECT_THAT(messages_for_items("x,1,\n"), HasSubstr("with its commas"));
  EXPECT_EQ(messages_for_items("x, --sizes 1,2; \"y\"\n"), "");
}

TEST(SavedFiles, AListPastedInPlaceOfTheVariablesIsRefused) {
  std::string names;
  for (int i = 0; i <= 1000; ++i) names += fmt::format("v{} ", i);
  EXPECT_THAT(Submitted("queue " + names + "in (a)\n").diagnostics.render(),
              HasSubstr("over 1,000 variables"));
}

TEST(SavedFiles, WhatAPasteLeavesIsNamed) {
  const auto messages = [](const char* text) { return Submitted(text).diagnostics.render(); };
  EXPECT_THAT(messages("queue\u00A02\n"), HasSubstr(":1:6: error: this is a no-break space"));
  EXPECT_THAT(messages("executable\u00A0= x\nqueue\n"), HasSubstr("no-break space"));
  EXPECT_THAT(messages("```\nqueue\n```\n"), HasSubstr("Markdown"));
}

}  // namespace
}  // namespace muster::htcondor
