#!/bin/bash
# Usage: vibration.sh PROGRAM, where PROGRAM is vibration on the simulated device.
set -u
source "$(dirname "$0")/expect.sh"

banner='%%MatrixMarket matrix coordinate real symmetric\n'

# Three masses in a free chain of unit springs have the squared frequencies 0, 1 and 3.
save "${banner}3 3 5\n1 1 1\n2 2 2\n3 3 1\n2 1 -1\n3 2 -1\n"
for offload in always never; do
  export HYLA_OFFLOAD=$offload
  expect 0 '   1             0             0' "$file"
  expect 0 '   2             1      0.159155' "$file"
  expect 0 '   3       1.73205      0.275664           2' "$file"
done
expect 0 '3 degrees of freedom' - <"$file"

# The lowest mode of a 3 x 3 membrane has 4 - 2 sqrt(2), and peaks in the middle.
expect 0 '   1       1.08239      0.172268           5' --demo 3
save "${banner}2 2 0\n"
expect 0 '   2             0             0' "$file"
save "${banner}1 1 1\n1 1 4e300\n"
expect 0 '   1        2e+150' "$file"

refuses "${banner}2 2 3\n1 1 1\n2 1 2\n2 2 1\n" 'it has a negative eigenvalue'
refuses "${banner}2 2 3\n1 1 1e308\n2 1 1e308\n2 2 1e308\n" 'overflows'
refuses "${banner}1 1 1\n1 1 nan\n" "$file: line 3: 'nan' is not a finite number"
expect 1 'No such file' "$folder/missing.mtx"
expect 1 "not '0'" --demo 0
expect 2 'usage:' --modes

exit $((failures > 0))
