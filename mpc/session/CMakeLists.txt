tercet_library(session
  HEADERS batches.h job.h profile.h session.h
  USES cluster engine party_proto
  LINKS Threads::Threads ${CMAKE_DL_LIBS})
file(RELATIVE_PATH programs ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
set_source_files_properties(local/find_program.cc PROPERTIES
  COMPILE_DEFINITIONS TERCET_PROGRAMS_FROM_LIBRARIES="${programs}")
