// Calls a BLAS that it loads itself at the awkward moments of a process's life: across dlclose, and
// from atexit handlers on either side of CUDA's own.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef void Gemm(int, int, int, int, int, int, double, const double*, int, const double*, int,
                  double, double*, int);

static Gemm* gemm;

static void* load(const char* path) {
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library == NULL) {
    fprintf(stderr, "%s\n", dlerror());
    _exit(EXIT_FAILURE);
  }
  *(void**)&gemm = dlsym(library, "cblas_dgemm");
  return library;
}

static void multiply(void) {
  enum { column_major = 102, no_transposition = 111 };
  const double a[] = {1, 2, 3, 4};
  double c[] = {1, 1, 1, 1};
  gemm(column_major, no_transposition, no_transposition, 2, 2, 2, 1, a, 2, a, 2, 1, c, 2);
  printf("%g %g %g %g\n", c[0], c[1], c[2], c[3]);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fputs("Usage: hyla-lifetime LIBRARY\n", stderr);
    return EXIT_FAILURE;
  }
  atexit(multiply);
  void* library = load(argv[1]);
  multiply();
  dlclose(library);
  load(argv[1]);
  multiply();
  atexit(multiply);
  return EXIT_SUCCESS;
}
