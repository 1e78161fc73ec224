# PyPI's PyTorch under `warpsim exec`. The other scripts here are the programs that the tests run.
file(GLOB pytorch CONFIGURE_DEPENDS ${PROJECT_BINARY_DIR}/torch/torch==*)
if(NOT TARGET torch_calls OR NOT pytorch)
  add_missing_test(pytorch "the drop-in CUDA libraries, and the PyTorch that ./dev test installs")
  return()
endif()

# Compiling PyTorch's Python anew would take most of each program's time.
set(compiled PYTHONDONTWRITEBYTECODE= PYTHONPYCACHEPREFIX=${PROJECT_BINARY_DIR}/pycache)
foreach(part Behaviour Reports SeveralGpus Recorded Odd)
  set(script test_pytorch.py)
  if(part MATCHES "Recorded|Odd")
    set(script test_stand_ins.py)
  endif()
  string(TOLOWER pytorch_${part} name)
  add_test(NAME ${name} COMMAND ${PROJECT_BINARY_DIR}/venv/bin/python ${CMAKE_CURRENT_LIST_DIR}/${script} ${part})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    "WARPSIM=$<TARGET_FILE:warpsim_cli>;PYTHONPATH=${PROJECT_BINARY_DIR}/torch:${PROJECT_SOURCE_DIR}/tests/cli;${compiled}")
endforeach()
