# The files of packaging/: built into the program, so that it is whole by itself, and installed.

# pip puts these parts of a wheel in the environment's bin and share.
if(SKBUILD)
  set(CMAKE_INSTALL_BINDIR ${SKBUILD_SCRIPTS_DIR})
  set(CMAKE_INSTALL_DATAROOTDIR ${SKBUILD_DATA_DIR}/share)
endif()
include(GNUInstallDirs)

set(embedded "const char* const kVersion = \"${PROJECT_VERSION}\";\n")
macro(embed constant name)
  file(READ packaging/${name} text)
  string(APPEND embedded "const char* const ${constant} = R\"embedded(${text})embedded\";\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS packaging/${name})
endmacro()
embed(kStarterCampaign starter.yaml)
embed(kCampaignSchema campaign.schema.json)
embed(kManPageFrame muster.1.in)
embed(kBashCompletion completions/muster.bash)
embed(kFishCompletion completions/muster.fish)
embed(kZshCompletion completions/_muster)
file(CONFIGURE OUTPUT generated/embedded.cpp @ONLY CONTENT [[
#include "cli/embedded.h"

namespace muster::cli {
@embedded@
}
]])
target_sources(cli PRIVATE ${CMAKE_BINARY_DIR}/generated/embedded.cpp)

add_custom_command(TARGET muster POST_BUILD COMMAND $<TARGET_FILE:muster> help --man > muster.1
                   BYPRODUCTS muster.1)

set(data ${CMAKE_INSTALL_DATADIR})
install(TARGETS muster)
install(FILES ${CMAKE_BINARY_DIR}/muster.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/campaign.schema.json DESTINATION ${data}/muster)
install(FILES packaging/completions/muster.bash DESTINATION ${data}/bash-completion/completions
        RENAME muster)
install(FILES packaging/completions/muster.fish DESTINATION ${data}/fish/vendor_completions.d)
install(FILES packaging/completions/_muster DESTINATION ${data}/zsh/site-functions)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS
        PATTERN runs EXCLUDE PATTERN __pycache__ EXCLUDE)
