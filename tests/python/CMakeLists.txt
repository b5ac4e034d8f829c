set(settings PYTHONPATH=${PROJECT_BINARY_DIR}/python TERCET_CXX=${CMAKE_CXX_COMPILER}
             TERCET_LIBRARY=$<TARGET_FILE:tercet>
             TERCET_TABLE_PROGRAMS=$<TARGET_FILE:table_programs>)
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  get_filename_component(name ${file} NAME_WE)
  add_test(NAME Python.${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${file})
  set_tests_properties(Python.${name} PROPERTIES LABELS python COST 20 TIMEOUT ${time_limit}
                       ENVIRONMENT "${settings}")
endforeach()
