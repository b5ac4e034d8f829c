# ONNX's own schema, in a package of ours, so that a program may also link ONNX itself.
file(READ ${TERCET_ONNX_SCHEMA} schema)
string(REPLACE "\npackage onnx;" "\npackage tercet.onnx;" schema "${schema}")
set(out ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(WRITE ${out}/edited.txt "${schema}")
configure_file(${out}/edited.txt ${out}/tercet_onnx.proto COPYONLY)
add_custom_command(OUTPUT ${out}/tercet_onnx.pb.cc ${out}/tercet_onnx.pb.h
                   DEPENDS ${out}/tercet_onnx.proto VERBATIM
                   COMMAND protobuf::protoc -I${out} --cpp_out=${out} ${out}/tercet_onnx.proto)
add_library(tercet_onnx_proto STATIC ${out}/tercet_onnx.pb.cc ${out}/tercet_onnx.pb.h)
set_target_properties(tercet_onnx_proto PROPERTIES UNITY_BUILD OFF)
target_compile_options(tercet_onnx_proto PRIVATE -w)
target_include_directories(tercet_onnx_proto SYSTEM PUBLIC ${out})
target_link_libraries(tercet_onnx_proto PUBLIC protobuf::libprotobuf)

tercet_library(onnx
  SOURCES arithmetic.cc call.cc folding.cc indexing.cc model.cc neural.cc operators.cc
          publishing.cc reader.cc reductions.cc rewriting.cc secrecy.cc shapes.cc spatial.cc
  HEADERS onnx.h
  USES layers
  LINKS nlohmann_json::nlohmann_json tercet_onnx_proto)
