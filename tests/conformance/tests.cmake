# Every instruction form against the real H100's bits.
foreach(mode IN ITEMS functional timing)
  add_test(NAME conformance_${mode} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND Python3::Interpreter tests/tools/score.py --warpsim $<TARGET_FILE:warpsim_cli> --mode ${mode}
            tests/conformance)
endforeach()
