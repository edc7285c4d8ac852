// This library is here for its dependencies alone: see load_openblas_behind_us in resolve.cpp.
typedef int NotAnEmptyFile;
