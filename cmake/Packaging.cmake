# What `cmake --install` places, and the .deb and tarball that `cpack` makes of it.
install(TARGETS corelanes)
install(DIRECTORY samples DESTINATION ${CMAKE_INSTALL_DATADIR}/corelanes)
install(FILES packaging/corelanes.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/corelanes.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME corelanes)
# Under /usr/local zsh searches the first folder, and Debian's zsh under /usr only the second.
foreach(folder site-functions vendor-completions)
  install(FILES packaging/corelanes.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder} RENAME _corelanes)
endforeach()
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs screenshots TYPE DOC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_VENDOR "The corelanes authors")
set(CPACK_PACKAGE_CONTACT "The corelanes authors")
set(CPACK_PACKAGE_FILE_NAME ${PROJECT_NAME}-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION "Shows what ran on each CPU and when, as recorded or as DynamoRIO's scheduler
would run it on any number of cores, with statistics and exports.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
