include(CMakePackageConfigHelpers)

# Libraries outside the system's folders, such as conda's, must still be found.
set_target_properties(tercet tercet_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tercet EXPORT tercet)
install(TARGETS tercet_cli)
install(DIRECTORY include/tercet TYPE INCLUDE)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/tercet)
install(EXPORT tercet NAMESPACE tercet:: FILE tercetConfig.cmake DESTINATION ${package})
# A program that was written for one release compiles with every later one.
write_basic_package_version_file(tercetConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tercetConfigVersion.cmake DESTINATION ${package})

set(data ${CMAKE_INSTALL_DATADIR})
install(FILES deploy/tercet.service DESTINATION lib/systemd/system)
install(FILES deploy/completion/tercet.bash DESTINATION ${data}/bash-completion/completions
        RENAME tercet)
install(FILES deploy/completion/tercet.zsh DESTINATION ${data}/zsh/vendor-completions RENAME _tercet)
install(FILES deploy/completion/tercet.fish DESTINATION ${data}/fish/vendor_completions.d)
install(FILES CHANGELOG.md README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY examples/diabetes examples/diabetes_keyed
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Tercet project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
      "The tercet command and daemon, and the C++ library with its headers.")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS passwd)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
      ${PROJECT_SOURCE_DIR}/deploy/debian/postinst ${PROJECT_SOURCE_DIR}/deploy/debian/prerm)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  include(CPack)
endif()
