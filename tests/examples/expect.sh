#!/bin/bash
# What the tests of the programs that read files share. The script's argument is the program.
program=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
failures=0

# expect STATUS PHRASE ARGUMENT...
expect() {
  local output status
  output=$("$program" "${@:3}" 2>&1)
  status=$?
  if [[ $status != "$1" || $output != *"$2"* ]]; then
    echo "line ${BASH_LINENO[-2]}: expected status $1 and '$2', but got $status and: $output"
    failures=$((failures + 1))
  fi
}

file=$folder/matrix.mtx
save() { printf '%b' "$1" >"$file"; }

refuses() { save "$1" && expect 1 "$2" "$file"; }
