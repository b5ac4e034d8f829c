# tercet_library(NAME [SOURCES ...] [HEADERS ...] [USES ...] [LINKS ...])
#
# Makes the current folder the static library tercet_NAME, of SOURCES or else of every source
# in and below it. HEADERS are its files in include/tercet, USES the Tercet libraries it builds on,
# which must come before it, and LINKS the outside libraries that only its sources see.
#
# The source root is on nobody's include path. Each library exports a folder of symbolic links to
# its own headers, so including a folder that is not under USES fails to compile.
function(tercet_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;HEADERS;USES;LINKS")
  set(view ${PROJECT_BINARY_DIR}/view/${name})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  get_filename_component(parent ${view}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent} ${view}/tercet)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${folder} SYMBOLIC)
  foreach(header IN LISTS arg_HEADERS)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/tercet/${header} ${view}/tercet/${header}
         SYMBOLIC)
  endforeach()

  list(TRANSFORM arg_USES PREPEND tercet_)
  foreach(used IN LISTS arg_USES)
    if(NOT TARGET ${used})
      message(FATAL_ERROR "${folder} cannot use ${used}, which does not come before it")
    endif()
  endforeach()
  if(NOT arg_SOURCES)
    file(GLOB_RECURSE arg_SOURCES CONFIGURE_DEPENDS *.cc)
  endif()
  add_library(tercet_${name} STATIC ${arg_SOURCES})
  target_include_directories(tercet_${name} PUBLIC ${view})
  target_link_libraries(tercet_${name} PUBLIC ${arg_USES} PRIVATE fmt::fmt ${arg_LINKS})
endfunction()
