# What users link: one shared library, so that they need none of our dependencies' headers. They see
# include/ alone, so no header of ours shadows one of theirs.
set(parts core io network cluster protocols graph ops passes planner engine session client layers
          onnx tables analytics federated)
list(TRANSFORM parts PREPEND tercet_)
list(TRANSFORM parts REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>" OUTPUT_VARIABLE objects)
add_library(tercet SHARED ${objects})
add_library(tercet::tercet ALIAS tercet)
target_include_directories(tercet INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(tercet INTERFACE cxx_std_20)
target_link_libraries(tercet PRIVATE ${parts})
target_link_options(tercet PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)

# It lies as it will when installed, which is how Session::local finds the program.
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
cmake_path(SET libraries NORMALIZE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${libraries})
set_target_properties(tercet PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${libraries}
  LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(NOT PROJECT_IS_TOP_LEVEL)
  add_dependencies(tercet tercet_cli)
endif()
