// Calls whichever LAPACK it is given.
#include <stddef.h>
#include <stdio.h>

void dpotrf_(const char* uplo, const int* n, double* a, const int* lda, int* info, size_t length);

int main(void) {
  const int n = 2;
  double a[] = {4, 2, 2, 10};
  int info = -1;
  dpotrf_("L", &n, a, &n, &info, 1);
  printf("info %d, l = %g %g %g\n", info, a[0], a[1], a[3]);
}
