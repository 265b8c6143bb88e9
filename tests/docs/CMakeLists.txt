# Checks the manual, the man page and the completions against the program and its tables.
foreach(name tables examples completions)
  add_executable(docs.${name} EXCLUDE_FROM_ALL test_${name}.c manual.c)
  target_link_libraries(docs.${name} PRIVATE cli test_support)
  add_dependencies(tests docs.${name})
  add_test(NAME docs.${name} COMMAND docs.${name})
endforeach()

add_executable(print_fields EXCLUDE_FROM_ALL print_fields.c)
target_link_libraries(print_fields PRIVATE model)
add_dependencies(tests print_fields)
add_test(NAME docs.fields COMMAND sh -c "\"$0\" | diff - \"$1\" || ! echo 'run scripts/write-fields'"
         $<TARGET_FILE:print_fields> ${PROJECT_SOURCE_DIR}/docs/fields.md)
