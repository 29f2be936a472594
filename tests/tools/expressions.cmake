# The program that tests/e2e/formats/native/test_expressions.py compares with Python.
add_executable(evaluate_expressions ${CMAKE_CURRENT_LIST_DIR}/evaluate_expressions.cpp)
target_link_libraries(evaluate_expressions PRIVATE text_python)
