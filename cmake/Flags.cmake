set(CMAKE_C_STANDARD 11)
set(CMAKE_CUDA_STANDARD 17)
# CMAKE_CXX_STANDARD leaves this flag out where it is the compiler's default, which may not be clang-tidy's.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-std=gnu++17>)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
foreach(language C CXX CUDA)
  set(CMAKE_${language}_VISIBILITY_PRESET hidden)
endforeach()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE CAIRN_CUDA=${Cairn_WITH_CUDA} CAIRN_MPI=${Cairn_WITH_MPI})

# Without contraction the CPU and the GPU round alike. Kernels that want a fused multiply-add call fma.
set(arithmetic_flags -ffp-contract=off -fno-math-errno -fno-trapping-math)
set(host_flags ${arithmetic_flags} -Wall -Wextra -Wno-missing-field-initializers)
list(TRANSFORM arithmetic_flags PREPEND -Xcompiler= OUTPUT_VARIABLE device_flags)
# 177 and 550 are about unused statics, which every kernel file has in one of its two passes.
list(APPEND device_flags --fmad=false -lineinfo --diag-suppress=177,550 -Xfatbin=-compress-all)
if(Cairn_WITH_CUDA AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  list(APPEND device_flags --compress-mode=balance) # the drivers of CUDA 12 cannot all read it
endif()

if(CAIRN_WERROR)
  list(APPEND host_flags -Werror)
  list(APPEND device_flags --Werror=all-warnings)
endif()

if(CAIRN_SANITIZE)
  list(APPEND host_flags -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
else()
  add_link_options(LINKER:--no-undefined)
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${host_flags}>" "$<$<COMPILE_LANGUAGE:CUDA>:${device_flags}>")
