find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_ROOT)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS
  bindings/analytics.cc bindings/blocking.cc bindings/dictionary.cc bindings/federated.cc
  bindings/graph.cc bindings/layers.cc bindings/module.cc bindings/ops.cc
  bindings/session.cc bindings/tables.cc)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF)
target_compile_options(nanobind-static PRIVATE -w)
target_include_directories(_core PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(_core SYSTEM PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(_core PRIVATE TERCET_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE tercet_analytics tercet_federated)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

# The build folder holds the package too, with links to the sources, so that tests need no wheel.
set(package ${CMAKE_CURRENT_BINARY_DIR}/tercet)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package}
                      INSTALL_RPATH_USE_LINK_PATH ON)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tercet tercet/*)
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tercet/${source} ${package}/${source} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tercet ${package}/tercet SYMBOLIC)
nanobind_add_stub(python_stub MODULE _core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package}
                  INCLUDE_PRIVATE DEPENDS _core)

if(SKBUILD)
  set_target_properties(tercet_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS _core tercet_cli DESTINATION tercet)
  install(FILES ${package}/_core.pyi DESTINATION tercet)
endif()
