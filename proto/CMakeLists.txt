# tercet_proto(NAME [SERVICE]) generates tercet/v1/NAME.proto into the library tercet_NAME_proto.
function(tercet_proto name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SERVICE" "" "")
  set(schema ${CMAKE_CURRENT_SOURCE_DIR}/tercet/v1/${name}.proto)
  set(out ${CMAKE_CURRENT_BINARY_DIR})
  set(generated ${out}/tercet/v1/${name}.pb.cc ${out}/tercet/v1/${name}.pb.h)
  set(flags --cpp_out=${out})
  set(libraries protobuf::libprotobuf)
  if(arg_SERVICE)
    list(APPEND generated ${out}/tercet/v1/${name}.grpc.pb.cc ${out}/tercet/v1/${name}.grpc.pb.h)
    list(APPEND flags --grpc_out=${out}
         --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
    list(APPEND libraries gRPC::grpc++)
  endif()
  add_custom_command(OUTPUT ${generated} DEPENDS ${schema} VERBATIM
                     COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} ${flags} ${schema})
  add_library(tercet_${name}_proto STATIC ${generated})
  target_compile_options(tercet_${name}_proto PRIVATE -w)
  target_include_directories(tercet_${name}_proto SYSTEM PUBLIC ${out})
  target_link_libraries(tercet_${name}_proto PUBLIC ${libraries})
endfunction()

tercet_proto(peer)

tercet_proto(graph)
tercet_proto(party)
