# Every output of every traced workload must match the real H100's, and the mean error in cycles may not grow by more
# than half a point over the figure. Lower that figure when the model improves.
function(add_accuracy_test name figure)
  execute_process(COMMAND ${Python3_EXECUTABLE} -c "print(${figure} + 0.5, end='')" OUTPUT_VARIABLE most_error
    COMMAND_ERROR_IS_FATAL ANY)
  add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND warpsim_cli compare ${ARGN} --jobs 2 --max-error ${most_error})
  set_tests_properties(${name} PROPERTIES PROCESSORS 2)
endfunction()

# The batches that are or were held out are further off, and would hide a slip in the rest.
set(batches traces/further traces/sundry traces/motley traces/diverse traces/mixed traces/broad traces/held_out)
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/traces/*/*.h100.json)
list(TRANSFORM folders REPLACE "/[^/]*$" "")
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders ${batches})
add_accuracy_test(accuracy 4.4 ${folders})
add_accuracy_test(accuracy_batches 6.0 ${batches})
