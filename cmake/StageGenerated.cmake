# Run while installing: writes the public headers and the JSON Schemas under STAGED.
cmake_policy(VERSION 3.25)
file(REMOVE_RECURSE ${STAGED})

# frontend/api's headers go to the top of include/warpsim, and those that they include keep their paths below it.
file(GLOB waiting RELATIVE ${SOURCE} ${SOURCE}/frontend/api/*.h)
set(done "")
while(waiting)
  list(POP_FRONT waiting header)
  if(header IN_LIST done)
    continue()
  endif()
  list(APPEND done ${header})
  file(READ ${SOURCE}/${header} text)
  string(REGEX MATCHALL "#include \"[^\"]+" included "${text}")
  list(TRANSFORM included REPLACE "#include \"" "")
  list(APPEND waiting ${included})
  string(REGEX REPLACE "#include \"(frontend/api/)?" "#include \"warpsim/" text "${text}")
  string(REPLACE frontend/api/ "" header ${header})
  file(WRITE ${STAGED}/include/warpsim/${header} "${text}")
endwhile()

foreach(kind config workload)
  execute_process(COMMAND ${CLI} schema ${kind} --out ${STAGED}/share/warpsim/schemas/${kind}.schema.json
    COMMAND_ERROR_IS_FATAL ANY)
endforeach()
