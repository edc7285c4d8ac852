add_library(hyla_headers INTERFACE)
target_include_directories(hyla_headers INTERFACE ${PROJECT_SOURCE_DIR}/include .)

hyla_layer(ptx DEVICE)
hyla_layer(runtime DEVICE USES ptx)
hyla_layer(calls USES runtime)
hyla_layer(host USES runtime calls)
hyla_layer(kernels DEVICE USES runtime ptx
  FLOORS common elementwise "blocks|eigen|gemm|small|vector")
hyla_layer(blas USES runtime kernels)
hyla_layer(lapack USES runtime kernels blas host FLOORS common "cholesky|lu|qr" eigen svd)
hyla_layer(offload USES runtime calls kernels blas host lapack
  FLOORS transport "policy|schedules" routines)
hyla_layer(api USES runtime calls kernels blas host lapack offload)

if(HYLA_CUDA)
  target_link_libraries(hyla_runtime PRIVATE CUDA::cudart_static)
  hyla_assemble(hyla_static OBJECTS hyla_runtime hyla_kernels hyla_kernels_sm90
    LINK CUDA::cudart_static)
  hyla_share(hyla hyla_static ${PROJECT_BINARY_DIR}/lib)
  add_library(hyla::hyla ALIAS hyla)
endif()
