# Every output of every traced workload must match the real H100's, and the mean error in cycles may not grow by more
# than half a point over the figure in mean_error.txt. Lower that figure when the model improves.
set(figure_file ${CMAKE_CURRENT_LIST_DIR}/mean_error.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${figure_file})
file(STRINGS ${figure_file} figure)
execute_process(COMMAND ${Python3_EXECUTABLE} -c "print(${figure} + 0.5, end='')" OUTPUT_VARIABLE most_error
  COMMAND_ERROR_IS_FATAL ANY)

add_test(NAME accuracy WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND warpsim_cli compare traces --jobs 2 --max-error ${most_error})
set_tests_properties(accuracy PROPERTIES PROCESSORS 2)
