#!/bin/bash
# Usage: solve_spd.sh PROGRAM, where PROGRAM is solve_spd on the simulated device.
set -u
source "$(dirname "$0")/expect.sh"

# Every good file holds [4 2 0; 2 10 3; 0 3 5], whose determinant is 144.
answer='log det          4.969813'
reads() { save "$1" && expect 0 "$answer" "$file"; }

banner='%%MatrixMarket matrix'
symmetric="$banner coordinate real symmetric\n"
general="$banner coordinate real general\n"
diagonal='1 1 4\n2 2 10\n3 3 5\n'
lower='2 1 2\n3 2 3\n'
upper='1 2 2\n2 3 3\n'
plain="${symmetric}3 3 5\n$diagonal$lower"

reads "$plain"
expect 0 'ran on           GPU' "$file"
HYLA_SIM_GPUS=0 expect 0 'ran on           CPU' "$file"
HYLA_OFFLOAD=never expect 0 'ran on           CPU' "$file"
expect 0 "$answer" - <"$file"
# ln det is the sum of ln(4 - 2 cos(i pi/13) - 2 cos(j pi/13)) over the grid.
expect 0 'log det          173.499559' --demo 12
HYLA_SIM_MEMORY=128K expect 0 'log det          173.499559' --demo 12

reads "${symmetric}3 3 5\n$upper$diagonal"
reads "${symmetric}3 3 7\n$upper$diagonal$lower"
reads "${general}3 3 7\n$upper$diagonal$lower"
reads "${general}3 3 7\n$diagonal${lower}1 2 2.0000000000000004\n2 3 3\n"
reads "${symmetric}3 3 7\n1 1 1\n2 2 10\n1 1 3\n3 3 5\n3 1 0\n$lower"
reads "$banner array real symmetric\n3 3\n4\n2\n0\n10\n3\n5\n"
reads "$banner array integer general\n3 3\n4\n2\n0\n2\n10\n3\n0\n3\n5\n"
reads "$banner array real general\n3 3\n4 2 0\n2 10 3\n0 3 5\n"
reads "${plain//\\n/\\r\\n}"
reads "${plain//\\n/\\r}"
reads "\xef\xbb\xbf${plain%\\n}"
reads "${plain// /\\t}"
reads "${plain/symmetric/symmetric (Träger 2)}"
reads "${plain// /,}"
reads "${plain// /;}"
reads "${symmetric%\\n},,\n,,\n3,3,5\n${diagonal// /, }${lower// /,}"
reads "A title\n\n%MATRIXMARKET Matrix Coordinate Real Symmetric\n%\n\n 3 3 5 \n$diagonal\n% x\n$lower\n"
reads "${symmetric}3 3 6\n1.0e+00 1 +4.\n2 2 1.0D+01\n3 3 .5E1 % x\n3 1 1.0-400\n$lower"
printf '%b' "$plain" | iconv -t UTF-16 >"$file"
expect 0 "$answer" "$file"

refuses '' 'empty'
refuses "3 3 5\n$diagonal$lower" 'line 1: expected a banner'
refuses '\x1f\x8b\x08' 'compressed'
refuses "$banner coordinate pattern symmetric\n1 1 1\n1 1\n" "line 1: the banner says 'pattern'"
refuses "$banner coordinate complex hermitian\n1 1 1\n1 1 1 0\n" "'complex'"
refuses "$banner coordinate real skew-symmetric\n2 2 1\n2 1 1\n" "'skew-symmetric'"
refuses "$banner coordinate real\n1 1 1\n1 1 1\n" 'line 1: expected'
refuses "$symmetric" "expected 'ROWS COLUMNS ENTRIES'"
refuses "${general}3 2 1\n1 1 1\n" 'line 2: the matrix is 3 x 2'
refuses "${symmetric}4000000000 4000000000 1\n1 1 1\n" 'line 2: the matrix is too large'
refuses "${symmetric}3 3 5\n$diagonal" 'line 5: the file ends after 3 of its 5 entries'
refuses "${symmetric}3 3 4\n$diagonal$lower" 'line 7: there are more entries than the 4'
refuses "${symmetric}3 3 1\n0 0 4\n" 'line 3: entry (0, 0) is outside the matrix'
refuses "${symmetric}3 3 1\n4 1 4\n" 'line 3: entry (4, 1) is outside the matrix'
refuses "${symmetric}3 3 1\n1.5 1 4\n" "line 3: '1.5' is not a size or an index"
refuses "${symmetric}1 1 1\n1 1\n" "line 3: expected 'ROW COLUMN VALUE'"
refuses "${symmetric}1 1 1\n1 1 4,5\n" "line 3: '4,5' is not a finite number"
refuses "$banner array real general\n2 2\n4,1\n1,4\n1,4\n4,1\n" 'line 5: there are more entries'
refuses "$banner array real symmetric\n2 2\n4\n1 4\n" 'line 4: expected one value to a line'
for value in nan inf 1e999 4x 1-2; do
  refuses "${symmetric}1 1 1\n1 1 $value\n" "line 3: '$value' is not a finite number"
done
refuses "${general}3 3 5\n$diagonal$lower" 'entry (2, 1) is 2 but entry (1, 2) is 0'
refuses "${symmetric}3 3 6\n$diagonal${lower}2 3 3.5\n" 'entry (3, 2) is 3 but entry (2, 3) is 3.5'
refuses "${symmetric}2 2 3\n1 1 1\n2 1 2\n2 2 1\n" 'not positive definite: pivot 2 of 2'
expect 1 'No such file' "$folder/missing.mtx"
expect 1 'Is a directory' "$folder"
expect 1 "not 'many'" --demo many
expect 2 'usage:'

exit $((failures > 0))
