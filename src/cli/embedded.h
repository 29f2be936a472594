// Texts that the build puts into the program: the version, and files of packaging/.
#pragma once

namespace muster::cli {

extern const char* const kVersion;
extern const char* const kStarterCampaign;
extern const char* const kCampaignSchema;
extern const char* const kManPageFrame;
extern const char* const kBashCompletion;
extern const char* const kFishCompletion;
extern const char* const kZshCompletion;

}  // namespace muster::cli
